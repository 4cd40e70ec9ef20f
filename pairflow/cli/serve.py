"""pairflow serve"""

from typing import Annotated

import typer

from pairflow.cli.context import ModelOption


def serve(
    context: typer.Context,
    model: ModelOption = "champion",
    faq: Annotated[
        str | None, typer.Option(metavar="FILE", help="The FAQ that /search looks in.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="H", help="Any but loopback needs a token in PAIRFLOW_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")
    ] = 8000,
) -> None:
    """Score, search and rerank over HTTP, following the model and the FAQ as they change."""
    from pairflow.serving import app

    app.serve(model, context.obj or ".", faq, host, port)
