"""The connection to MLflow: a server, or SQLite in the workspace."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from pairflow.errors import InputError, PairflowError
from pairflow.registry.refs import DATABASE_FILE
from pairflow.storage.lease import hold_lock
from pairflow.workspace import Workspace

_REFUSED = re.compile(r"error code 40[13]|UNAUTHENTICATED|PERMISSION_DENIED")
_UNANSWERED = re.compile(r"Max retries exceeded|timeout exception")


def connect(workspace: Workspace) -> MlflowClient:
    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # its errors are raised as well
    if address := workspace.settings.registry.tracking_uri:
        # By default MLflow tries for four minutes before it says that a server is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        return MlflowClient(address, address)
    database = workspace.registry / DATABASE_FILE
    with hold_lock(workspace.registry / "create.lock"):
        if not database.exists():
            _create(database)
    return _open(database)


@contextmanager
def store_errors(workspace: Workspace) -> Iterator[None]:
    from sqlalchemy.exc import SQLAlchemyError

    server = workspace.settings.registry.tracking_uri
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        cause = str(error).partition("\n")[0][:300]
        if not server:
            raise PairflowError(
                f"The registry in {workspace.registry} failed: {cause}. "
                f"Check the disk's free space, or restore {DATABASE_FILE} from a copy."
            ) from None
        if _REFUSED.search(str(error)):
            raise InputError(
                f"The MLflow server {server} refused access. Set MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
            ) from None
        problem = "could not be reached" if _UNANSWERED.search(str(error)) else f"failed: {cause}"
        raise PairflowError(
            f"The MLflow server {server} {problem}. Check it and registry.tracking_uri."
        ) from None


def _create(database: Path) -> None:
    """Under another name, since a store whose creation was cut short never opens again."""
    for leftover in database.parent.glob(".new-*"):
        leftover.unlink()
    partial = database.with_name(f".new-{os.urandom(4).hex()}.db")
    _open(partial).search_registered_models(max_results=1)
    partial.rename(database)


def _open(database: Path) -> MlflowClient:
    address = f"sqlite:///{database}"
    return MlflowClient(address, address)
