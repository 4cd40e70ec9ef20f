"""Matching a file of loose questions, against an FAQ or among themselves."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from pairflow.data.reader import read_questions
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, unwatched
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.faq import match_faq
from pairflow.scoring.files import location_of, say_passed_over
from pairflow.scoring.matcher import Matcher
from pairflow.scoring.scorer import Scorer, load_scorer
from pairflow.settings.reading import ReadSettings
from pairflow.storage.files import is_same_file

_UNSCREENED_CHUNKS = 10


def match_file(
    source: str,
    output: str,
    faq: str | None = None,
    *,
    workspace: str | Path = ".",
    model: str = "champion",
    screen: bool = True,
    top: int = 3,
    candidates: int = 10,
    column: str | None = None,
    faq_column: str | None = None,
    settings: ReadSettings | None = None,
    faq_settings: ReadSettings | None = None,
    watch: Watch = unwatched,
) -> pd.DataFrame:
    """Writes and returns the questions' best matches in the FAQ, or without one their groups.

    With `screen`, the registry's fast model sifts the candidates of a large job for the champion.
    """
    source, output = location_of(source, "source"), location_of(output, "output")
    faq = None if faq is None else location_of(faq, "FAQ")
    if faq and is_same_file(output, faq):
        raise InputError(f"The output {output} is the FAQ. Choose another path.")
    with open_table(output, source=source) as table:
        scorer = load_scorer(model, workspace)
        questions = _read(source, column, scorer.read.overlaid(settings))
        entries = _read_faq(faq, faq_column, scorer.read.overlaid(faq_settings)) if faq else None
        is_large = len(questions) * candidates > _UNSCREENED_CHUNKS * scorer.bundle.chunk_pairs
        wants_screener = screen and is_large and model == "champion"
        screener = _load_screener(workspace, scorer) if wants_screener else None
        matcher = Matcher(scorer, screener, candidates, watch)
        if entries is None:
            rows = group_duplicates(matcher, questions)
        else:
            rows = match_faq(matcher, questions, entries, top)
        table.write(rows)
    return rows


def _read(location: str, column: str | None, settings: ReadSettings) -> pd.DataFrame:
    rows, passed_over = read_questions(location, None if column is None else str(column), settings)
    say_passed_over(location, passed_over)
    return rows


def _read_faq(location: str, column: str | None, settings: ReadSettings) -> pd.DataFrame:
    """A bad entry has no row in the output to tell of it, and would silently never match."""
    entries = _read(location, column, settings)
    for bad in entries[entries["error"].notna()].itertuples():
        raise InputError(f"{location}, line {bad.line}: {bad.error}. Every entry must be usable.")
    return entries


def _load_screener(workspace: str | Path, champion: Scorer) -> Scorer | None:
    with suppress(InputError):  # no student was trained
        fast = load_scorer("fast", workspace)
        if fast.version != champion.version and fast.task.name == champion.task.name:
            return fast
    return None
