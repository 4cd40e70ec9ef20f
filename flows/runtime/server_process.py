"""A Prefect server on a loopback port, for as long as standard input stays open."""

import asyncio
import os
import sys
import threading
from pathlib import Path

import uvicorn

from pairflow.storage.lease import hold_lock

_SHUTDOWN_SECONDS = 10


def serve(port: int, *, lasting: bool) -> None:
    migrated = Path(os.environ["PREFECT_HOME"], "migrated-for")
    server: uvicorn.Server | None = None

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        if server and migrated.exists():  # or else it is still starting, and has nothing to save
            server.should_exit = True
            threading.Event().wait(_SHUTDOWN_SECONDS)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    # Only now, since importing it takes seconds in which the parent may end.
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not lasting, final=True)
    server = uvicorn.Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning"))
    _prepare_database(migrated)
    server.run()


def _prepare_database(migrated: Path) -> None:
    import prefect
    from prefect.server.database import provide_database_interface

    home = migrated.parent
    with hold_lock(home / "start.lock"):  # two servers must not migrate one database
        if not migrated.exists():  # one whose creation was cut short never opens again
            for leftover in home.glob("prefect.db*"):
                leftover.unlink()
        elif migrated.read_text() == prefect.__version__ and (home / "prefect.db").exists():
            return
        if not (home / "prefect.db").exists():
            migrated.unlink(missing_ok=True)
        asyncio.run(provide_database_interface().create_db())
        migrated.write_text(prefect.__version__)


if __name__ == "__main__":
    serve(int(sys.argv[1]), lasting=sys.argv[2] == "lasting")
