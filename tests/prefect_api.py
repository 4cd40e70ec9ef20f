"""One Prefect server for all the tests, since each takes seconds to start."""

import os

import pytest

from pairflow.flows.runtime.server import prefect_server
from pairflow.workspace import Workspace


@pytest.fixture(scope="session")
def prefect_variables(tmp_path_factory):
    before = dict(os.environ)
    with prefect_server(Workspace(tmp_path_factory.mktemp("prefect"))):
        variables = dict(os.environ.items() - before.items())
        for name in variables:  # tests that do not ask for the server start their own
            del os.environ[name]
        os.environ.update(before)
        yield variables


@pytest.fixture
def prefect_api(prefect_variables, monkeypatch):
    """The server's address. Flows in this process and in subprocesses use it."""
    for name, value in prefect_variables.items():
        monkeypatch.setenv(name, value)
    return prefect_variables["PREFECT_API_URL"]
