"""The connection to MLflow: a server, or SQLite in the workspace."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote

import mlflow.db
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store import db_migrations
from sqlalchemy import NullPool, create_engine, make_url
from sqlalchemy.exc import SQLAlchemyError

from pairflow.errors import InputError, PairflowError, disk_advice
from pairflow.process import environment
from pairflow.progress import say
from pairflow.registry.versions import BUNDLES, DATABASE_FILE
from pairflow.storage.lease import hold_lock
from pairflow.workspace import Workspace

_REFUSED = re.compile(r"error code 40[13]|UNAUTHENTICATED|PERMISSION_DENIED")
_UNANSWERED = re.compile(r"Max retries exceeded|timeout exception")
_DAMAGED = re.compile(r"malformed|not a database|no such table")
_RESTORE = f"Restore {DATABASE_FILE} from a copy."


def connect(workspace: Workspace) -> MlflowClient:
    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # its errors are raised as well
    if address := workspace.settings.registry.tracking_uri:
        # By default MLflow tries for four minutes before it says that a server is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        return MlflowClient(address, address)
    database = workspace.registry / DATABASE_FILE
    _name_stray_database(database)
    if not _is_current(database):
        with hold_lock(workspace.registry / "create.lock"):
            if not _is_current(database):
                _make_current(database)
    return _open(database)


@contextmanager
def store_errors(workspace: Workspace) -> Iterator[None]:
    server = workspace.settings.registry.tracking_uri
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        cause = str(error).partition("\n")[0][:300].rstrip(".")
        if not server:
            advice = _RESTORE if _DAMAGED.search(cause) else disk_advice(workspace.registry)
            raise PairflowError(
                f"The registry in {workspace.registry} failed: {cause}. {advice.strip()}".strip()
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


def _is_current(database: Path) -> bool:
    """Asked before MLflow opens it, which would migrate an older one in place, with no copy."""
    if not database.exists():
        return False
    if not (schema := _schema(database)):
        raise InputError(f"{database} holds no registry. {_RESTORE}")
    if schema not in _known_schemas():
        raise InputError(
            f"{database} was written by a newer MLflow than this one, {mlflow.__version__}. "
            "Upgrade it with `pip install --upgrade mlflow-skinny`."
        )
    return schema == _known_schemas()[0]


def _make_current(database: Path) -> None:
    """Under another name, since a store whose migration was cut short never opens again."""
    for leftover in database.parent.glob(".new-*"):
        leftover.unlink()
    partial = database.with_name(f".new-{os.urandom(4).hex()}.db")
    if database.exists():
        copy = shutil.copy(database, database.with_name(f"mlflow-{_schema(database)}.db"))
        say(f"Upgrading the registry for MLflow {mlflow.__version__}. {copy} keeps it as it was.")
        shutil.copy(database, partial)
        mlflow.db.upgrade.main([_address(partial)], standalone_mode=False)
    _open(partial)
    partial.replace(database)


def _name_stray_database(database: Path) -> None:
    """pairflow 0.1.0 left the path unquoted in the address, so `%20` or `?` led it elsewhere."""
    stray = Path(make_url(f"sqlite:///{database}").database or "")
    if stray == database or not stray.is_file():
        return
    theirs, ours = (path.read_bytes() if path.exists() else b"" for path in (stray, database))
    digests = [folder.name.encode() for folder in database.parent.glob(f"{BUNDLES}/*/")]
    if any(digest in theirs and digest not in ours for digest in digests):
        found = (
            f"An earlier pairflow registered models of this workspace in {stray}. "
            f"Move that file to {database} to use it, or rename it to do without it."
        )
        if not ours:
            raise InputError(found)
        say(f"warning: {found} The file that is there now holds other versions: copy it first.")


def _schema(database: Path) -> str | None:
    with create_engine(_address(database), poolclass=NullPool).connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


@cache
def _known_schemas() -> list[str]:
    """The newest first."""
    return [each.revision for each in ScriptDirectory(db_migrations.__path__[0]).walk_revisions()]


def _open(database: Path) -> MlflowClient:
    # MLflow keeps its connections for good, and they would go on reading a file that was replaced.
    with environment(MLFLOW_SQLALCHEMYSTORE_POOLCLASS="NullPool"):
        client = MlflowClient(_address(database), _address(database))
        client.search_registered_models(max_results=1)
    return client


def _address(database: Path) -> str:
    return f"sqlite:///{quote(str(database))}"
