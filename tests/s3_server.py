"""An S3 server on loopback: MinIO if PAIRFLOW_TEST_MINIO holds its path, otherwise moto."""

import os
import uuid
from contextlib import contextmanager

import pytest
from services import minio_server, s3_variables

from pairflow.storage.files import s3_client


@contextmanager
def moto_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    finally:
        server.stop()


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    binary = os.environ.get("PAIRFLOW_TEST_MINIO")
    server = minio_server(binary, tmp_path_factory.mktemp("minio")) if binary else moto_server()
    with server as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The address of a new, empty bucket. Subprocesses reach it too, through AWS_* variables."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_variables(s3_endpoint).items():
        monkeypatch.setenv(name, value)
    name = f"test-{uuid.uuid4().hex[:12]}"
    s3_client().create_bucket(Bucket=name)
    return f"s3://{name}"
