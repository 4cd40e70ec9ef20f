"""pairflow serve"""

from typing import Annotated

import typer

from pairflow.cli.context import ModelOption

_ColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="As for `match`.")]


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
    faq_column: _ColumnOption = None,
    faq_entry_column: _ColumnOption = None,
    faq_wording_columns: _ColumnOption = None,
) -> None:
    """Score, search and rerank over HTTP, following the model and the FAQ as they change."""
    from pairflow.scoring.faq_copy import FaqFile
    from pairflow.serving import app

    file = None if faq is None else FaqFile(faq, faq_column, faq_entry_column, faq_wording_columns)
    app.serve(model, context.obj or ".", file, host, port)
