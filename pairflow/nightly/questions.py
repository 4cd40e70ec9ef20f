"""Matching a shard's files of questions against the FAQ, or grouping each file's duplicates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pairflow.data.kept import MARK, Keep, kept_columns
from pairflow.data.reader import BATCH_ROWS, read_questions
from pairflow.nightly.columns import Columns
from pairflow.nightly.job import Job
from pairflow.nightly.shard import Copy, ShardScorer
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.faq import Index
from pairflow.scoring.matcher import Matcher
from pairflow.scoring.scorer import Scorer


@dataclass(frozen=True)
class Finder:
    """The model with the run's FAQ, if it has one."""

    scorer: Scorer
    index: Index | None
    top: int

    @classmethod
    def load(cls, scorer: Scorer, job: Job) -> Self:
        return cls(scorer, job.faq.index(scorer) if job.faq else None, job.top)

    def own_columns(self, job: Job) -> list[str]:
        """The FAQ's. This trial also refuses an unfit model, before any file is blamed for it."""
        results = Columns(job=job.name).results
        return [name for name in self.find(["a"]) if name not in results]

    def find(self, questions: list[str] | pd.DataFrame) -> pd.DataFrame:
        if self.index is None:
            return group_duplicates(Matcher(self.scorer), questions)
        return self.index.search(questions, self.top)


@dataclass(frozen=True, kw_only=True)
class QuestionScorer(ShardScorer):
    finder: Finder

    def score_copies(self, copies: Iterable[Copy]) -> Iterator[Copy]:
        job, keep, columns = self.run.job, self.run.places.keep, self.run.layout.columns
        for copy in copies:
            with copy.failing_alone():
                read = Keep(None) if keep else keep
                rows, passed_over = read_questions(str(copy.path), job.column, job.read, read)
                passed_over = [*passed_over, *columns.lacking(kept_columns(rows), keep)]
                copy.note_fault(rows)
                with self.model_turn:
                    tables = self._tables(columns.keeping(rows, keep), copy)
                    self.run.layout.write(tables, copy.scores, copy.manifest)
                copy.fail_if_mostly_bad()
                copy.manifest.passed_over = passed_over
            yield copy

    def _tables(self, rows: pd.DataFrame, copy: Copy) -> Iterator[pd.DataFrame]:
        columns = self.run.layout.columns
        size = len(rows) if self.finder.index is None else BATCH_ROWS
        for part in (rows[at : at + size] for at in range(0, len(rows), size)):
            # Ids can repeat, so a row's place leads back to its own cells.
            places = np.arange(len(part)).astype(str)
            found = self.finder.find(part[["question", "error"]].assign(id=places))
            own = part[["id", *kept_columns(part)]].iloc[found["id"].astype(int)]
            of_faq = (name for name in found if name not in columns.results)
            found = found.rename(columns={name: columns.faq_name(name) for name in of_faq})
            good = part.loc[part["error"].isna(), "question"].tolist()
            copy.manifest.cut += self.scorer.bundle.prepare(good, good).count_cut() // 2
            self.count_rows(len(part))
            yield found.assign(**{name.removeprefix(MARK): own[name].array for name in own})
