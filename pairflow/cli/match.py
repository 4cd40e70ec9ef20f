"""pairflow match"""

import sys
from typing import Annotated

import typer

from pairflow.cli.context import ModelOption
from pairflow.cli.read_options import (
    FaqColumnOption,
    FaqEntryColumnOption,
    FaqOption,
    FaqWordingColumnsOption,
    KeepOption,
    OutputArgument,
    ThresholdOption,
    with_question_options,
)
from pairflow.cli.tables import count


@with_question_options
def match(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="QUESTIONS", help="One question a line, or a table of them.")
    ],
    output: OutputArgument,
    faq: FaqOption = None,
    top: Annotated[int, typer.Option(min=1, help="FAQ entries to keep for each question.")] = 3,
    candidates: Annotated[
        int, typer.Option(min=1, max=1000, help="Candidates to retrieve for each question.")
    ] = 10,
    model: ModelOption = "champion",
    screen: Annotated[
        bool, typer.Option(help="In a large job, let the fast model sift for the champion.")
    ] = True,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name or number of the question column.")
    ] = None,
    faq_column: FaqColumnOption = None,
    faq_entry_column: FaqEntryColumnOption = None,
    faq_wording_columns: FaqWordingColumnsOption = None,
    one_per_group: Annotated[
        bool, typer.Option("--one-per-group", help="Write one row for each group of duplicates.")
    ] = False,
    keep: KeepOption = None,
    threshold: ThresholdOption = None,
    *,
    read: dict[str, object],
    faq_read: dict[str, object],
) -> None:
    """Find each question's best matches in an FAQ, or a file's groups of duplicates."""
    from pairflow.progress import Progress
    from pairflow.scoring.match import match_file
    from pairflow.settings.reading import ReadSettings

    advance = Progress(source, "pairs").watch
    rows = match_file(
        source,
        output,
        faq,
        workspace=context.obj or ".",
        model=model,
        screen=screen,
        top=top,
        candidates=candidates,
        column=column,
        faq_column=faq_column,
        faq_entry_column=faq_entry_column,
        faq_wording_columns=faq_wording_columns,
        one_per_group=one_per_group,
        settings=ReadSettings().with_options(read),
        faq_settings=ReadSettings().with_options(faq_read, "faq-"),
        keep=keep,
        threshold=threshold,
        watch=advance,
    )
    if faq:
        best = rows[rows["rank"].fillna(1) == 1]
        if best["label"].dtype.kind == "f":  # grades, which have no threshold
            found = f"{best['score'].count():,} of {len(best):,} questions have graded matches"
        else:
            found = f"{best['label'].sum():,} of {len(best):,} questions have a match"
    else:
        groups = rows["group"]
        inside = rows["group_size"].sum() if one_per_group else groups.count()
        grouped = f"{inside:,} of {inside + groups.isna().sum():,} questions"
        found = f"{grouped} are in {count(groups.nunique(), 'group')}"
    print(f"Wrote {output}: {found}, {count(rows['error'].count(), 'error')}.", file=sys.stderr)
