"""Matching loose questions, against an FAQ or among themselves."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from pairflow.data.given import frame_of_questions, location_of
from pairflow.data.kept import NOTHING, Keep
from pairflow.data.limits import require_excel_room
from pairflow.data.reader import read_questions
from pairflow.data.writer import choose_format, open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, say_passed_over, unwatched
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.faq import Index, match_faq
from pairflow.scoring.matcher import Matcher
from pairflow.scoring.scorer import Scorer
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
    **options: Any,
) -> pd.DataFrame:
    """Writes and returns the rows of `match_questions`, which takes the other options."""
    source, output = location_of(source, "source"), location_of(output, "output")
    if faq is not None and is_same_file(output, location_of(faq, "FAQ")):
        raise InputError(f"The output {output} is the FAQ. Choose another path.")
    if choose_format(output) == "xlsx":
        keep = options.get("keep")
        options |= {"keep": "all" if keep is None else keep, "require_room": require_excel_room}
    with open_table(output, source=source) as table:
        table.write(rows := match_questions(Scorer.load(model, workspace), source, faq, **options))
    return rows


def match_questions(
    scorer: Scorer,
    questions: Any,
    faq: Any = None,
    *,
    screen: bool = True,
    top: int = 3,
    candidates: int = 10,
    column: str | None = None,
    faq_column: str | None = None,
    settings: ReadSettings | None = None,
    faq_settings: ReadSettings | None = None,
    keep: str | Sequence[str] | None = None,
    threshold: float | None = None,
    watch: Watch = unwatched,
    require_room: Callable[[int], None] = lambda rows: None,
) -> pd.DataFrame:
    """The questions' best matches in the FAQ, or without one their groups.

    With `screen`, the registry's fast model sifts the candidates of a large job for the champion.
    `require_room` is told before the work how many rows it can give.
    """
    if not all(isinstance(number, Integral) and number > 0 for number in (top, candidates)):
        raise InputError("top and candidates must be whole numbers from 1 up.")
    scorer, settings = scorer.at_threshold(threshold), scorer.read.overlaid(settings)
    asked = _read(questions, column, settings, Keep.of(keep, settings.argument("keep")))
    is_large = len(asked) * candidates > _UNSCREENED_CHUNKS * scorer.bundle.chunk_pairs
    matcher = Matcher(scorer, _screener(scorer) if screen and is_large else None, candidates, watch)
    if faq is None:
        require_room(len(asked))
        return group_duplicates(matcher, asked)
    entries = _read(faq, faq_column, scorer.read.overlaid(faq_settings))
    # A bad entry has no row in the output to tell of it, and would silently never match.
    for bad in entries[entries["error"].notna()].itertuples():
        place = f"{faq}, line {bad.line}" if "line" in entries else f"The FAQ's entry {bad.id}"
        raise InputError(f"{place}: {bad.error}. Every entry must be usable.")
    require_room(len(asked) * min(top, len(entries)))
    return match_faq(matcher, asked, entries, top)


def index_faq(scorer: Scorer, faq: Any, candidates: int = 10) -> Index:
    return Index(Matcher(scorer, None, candidates), _read(faq, None, scorer.read))


def _read(
    given: Any, column: str | None, settings: ReadSettings, keep: Keep = NOTHING
) -> pd.DataFrame:
    column = None if column is None else str(column)
    if not isinstance(given, str | os.PathLike):
        return frame_of_questions(given, settings, column, keep)
    location = os.fspath(given)
    rows, passed_over = read_questions(location, column, settings, keep)
    say_passed_over(location, passed_over)
    return rows


def _screener(scorer: Scorer) -> Scorer | None:
    if scorer.champion_of:
        with suppress(InputError):  # no student was trained
            fast = Scorer.load("fast", scorer.champion_of)
            if fast.version != scorer.version and fast.task.name == scorer.task.name:
                return fast.at_threshold(scorer.chosen_threshold)
    return None
