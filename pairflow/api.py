"""The model that `pairflow.load` and `pairflow.train` return."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pairflow.bundles.transfer import export_bundle
from pairflow.data.given import labelled_frame, location_of
from pairflow.data.kept import Keep
from pairflow.errors import InputError
from pairflow.scoring.explain import Effect, explain_pair
from pairflow.scoring.files import evaluate_file, score_whole_file
from pairflow.scoring.scorer import Scorer

if TYPE_CHECKING:
    from pairflow.scoring.faq import Index


@dataclass(frozen=True, repr=False)
class Model(Scorer):
    """Keywords such as `text_columns=` or `encoding=` do what the `read:` settings do."""

    def score(
        self, pairs: Any, *, keep: Any = None, threshold: float | None = None, **read: object
    ) -> pd.DataFrame:
        """A row for each pair of a DataFrame, a list of (text, text) or a file, in order.

        `keep` is "all", or the names of the input's columns to return beside the results.
        """
        settings, kept = self.read.with_keywords(read), Keep.of(keep, "the argument keep")
        scorer = self.at_threshold(threshold)
        if isinstance(pairs, str | os.PathLike):
            return score_whole_file(scorer, os.fspath(pairs), settings, kept)
        return scorer.score_given(pairs, settings, kept)

    def evaluate(
        self, labelled: Any, *, threshold: float | None = None, **read: object
    ) -> dict[str, float]:
        """The metrics on a DataFrame, a list of (text, text, label) or a file."""
        source = labelled if isinstance(labelled, str | os.PathLike) else labelled_frame(labelled)
        return evaluate_file(self.at_threshold(threshold), source, self.read.with_keywords(read))[0]

    def explain(self, text_a: str, text_b: str) -> pd.DataFrame:
        """A row for each word, with how far it moved the pair's score. The largest come first."""
        return pd.DataFrame(explain_pair(self.bundle, text_a, text_b), columns=Effect._fields)

    def search(self, questions: Any, faq: Any, top: int = 3, **options: Any) -> pd.DataFrame:
        """The `top` best entries of the FAQ, for one question or many. A Path names a file."""
        from pairflow.scoring.match import match_questions

        if isinstance(questions, str):
            # People's questions reach this argument, and must never open a file.
            if re.fullmatch(r"\S+\.(txt|[ct]sv|jsonl?|parquet|xlsx?|gz)", questions, re.IGNORECASE):
                raise InputError(
                    "Give a file of questions as a Path, and such a question in a list."
                )
            questions = [questions]
        if faq is None:
            raise InputError("Give the FAQ as a DataFrame, a list of questions or a file.")
        return match_questions(self, questions, faq, top=top, **options)

    def index(self, faq: Any, **options: Any) -> Index:
        """The FAQ, read and prepared once, to be searched many times and from any thread."""
        from pairflow.scoring.match import index_faq

        return index_faq(self, faq, **options)

    def deduplicate(self, questions: Any, **options: Any) -> pd.DataFrame:
        """A row for each question of a DataFrame, a list or a file, with its group."""
        from pairflow.scoring.match import match_questions

        return match_questions(self, questions, **options)

    def save(self, folder: str | Path) -> None:
        """Copies the model's bundle to a new folder or an s3:// prefix."""
        export_bundle(self.folder, location_of(folder, "folder"))
