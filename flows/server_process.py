"""A Prefect server on a loopback port, for as long as standard input stays open."""

import os
import sys
import threading

import uvicorn
from prefect.server.api.server import create_app

_SHUTDOWN_SECONDS = 10


def serve(port: int) -> None:
    app = create_app(ephemeral=True, final=True)
    server = uvicorn.Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning"))

    def stop_with_parent() -> None:
        sys.stdin.buffer.read()
        server.should_exit = True
        threading.Event().wait(_SHUTDOWN_SECONDS)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
