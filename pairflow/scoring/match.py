"""Matching loose questions, against an FAQ or among themselves."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from pairflow.data.faq import read_faq
from pairflow.data.given import location_of
from pairflow.data.limits import require_excel_room
from pairflow.data.writer import choose_format, open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, unwatched
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.faq import Index, match_faq
from pairflow.scoring.matcher import Matcher, read_asked, require_count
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
    faq_entry_column: str | None = None,
    faq_wording_columns: str | Sequence[str] | None = None,
    one_per_group: bool = False,
    settings: ReadSettings | None = None,
    faq_settings: ReadSettings | None = None,
    keep: str | Sequence[str] | None = None,
    threshold: float | None = None,
    watch: Watch = unwatched,
    require_room: Callable[[int], None] = lambda rows: None,
) -> pd.DataFrame:
    """The questions' best entries in the FAQ, or without one their groups.

    With `screen`, the registry's fast model sifts the candidates of a large job for the champion.
    `require_room` is told before the work how many rows it can give.
    """
    require_count(top, "top")
    require_count(candidates, "candidates")
    if one_per_group and faq is not None:
        raise InputError("One row for each group is for duplicates. Leave it or the FAQ out.")
    scorer, settings = scorer.at_threshold(threshold), scorer.read.overlaid(settings)
    asked = read_asked(questions, column, settings, keep)
    is_large = len(asked) * candidates > _UNSCREENED_CHUNKS * scorer.bundle.chunk_pairs
    matcher = Matcher(scorer, _screener(scorer) if screen and is_large else None, candidates, watch)
    if faq is None:
        require_room(len(asked))
        return group_duplicates(matcher, asked, one_per_group)
    faq_settings = scorer.read.overlaid(faq_settings)
    entries = read_faq(faq, faq_settings, faq_column, faq_entry_column, faq_wording_columns)
    require_room(len(asked) * min(top, len(entries)))
    return match_faq(matcher, asked, entries, top)


def index_faq(
    scorer: Scorer,
    faq: Any,
    *,
    candidates: int = 10,
    faq_column: str | None = None,
    faq_entry_column: str | None = None,
    faq_wording_columns: str | Sequence[str] | None = None,
    faq_settings: ReadSettings | None = None,
) -> Index:
    require_count(candidates, "candidates")
    faq_settings = scorer.read.overlaid(faq_settings)
    entries = read_faq(faq, faq_settings, faq_column, faq_entry_column, faq_wording_columns)
    return Index(Matcher(scorer, None, candidates), entries)


def _screener(scorer: Scorer) -> Scorer | None:
    if scorer.champion_of and not scorer.bundle.is_encoder:  # which has the scores for free
        with suppress(InputError):  # no student was trained
            fast = Scorer.load("fast", scorer.champion_of)
            if fast.version != scorer.version and fast.task.name == scorer.task.name:
                return fast.at_threshold(scorer.chosen_threshold)
    return None
