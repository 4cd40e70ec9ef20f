"""The model and the FAQ in use, which give way to new ones only once those have answered."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pairflow.bundles.manifest import MANIFEST_FILE
from pairflow.errors import PairflowError, describe_unexpected, disk_errors, missing_libraries
from pairflow.progress import say
from pairflow.registry.refs import resolve_ref
from pairflow.scoring.faq import Index
from pairflow.scoring.faq_copy import FaqCopy, FaqFile
from pairflow.scoring.scorer import Scorer
from pairflow.storage.files import fingerprint

_LOOK_SECONDS = 1
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class InUse:
    """Replaced as a whole, so that no request meets one model and another's index."""

    scorer: Scorer
    faq: FaqCopy | None
    index: Index | None

    @classmethod
    def of(cls, scorer: Scorer, faq: FaqCopy | None) -> InUse:
        index = faq.index(scorer) if faq else None
        if index is not None:  # what loads lazily must not hold up a request, nor fail in one
            index.search("怎么还款 how to repay")
        return cls(scorer, faq, index)

    def __str__(self) -> str:
        faq = f" and {len(self.faq.entries):,} entries of {self.faq.name}" if self.faq else ""
        return f"model {self.scorer.version}{faq}"


class _Source:
    """The model's REF or the FAQ's file. `mark` changes whenever what it holds does."""

    def __init__(self, name: str, mark: Callable[[], object], load: Callable[[], InUse]) -> None:
        self.name, self._mark, self._load = name, mark, load
        self.problem: str | None = None
        self._taken = self._seen = mark()
        self._retry_at = 0.0

    def look(self) -> InUse | None:
        """What to use from now on, if that has changed."""
        try:
            with missing_libraries(), disk_errors("a file"):
                return self._load_if_changed()
        except Exception as error:
            cause = str(error) if isinstance(error, PairflowError) else describe_unexpected(error)
            problem = f"The earlier {self.name} stays in use. {cause}"
        if problem != self.problem:
            say(f"warning: {problem}")
        self.problem = problem
        return None

    def _load_if_changed(self) -> InUse | None:
        before, self._seen = self._seen, self._mark()
        if self._seen == self._taken:
            self.problem = None
        elif self._seen != before:  # half a file can be a valid FAQ, so it must first lie still
            self._retry_at = 0
        elif time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            loaded = self._load()
            if self._mark() == self._seen:
                self._taken, self.problem = self._seen, None
                return loaded
            self._retry_at = 0
        return None


class Follower:
    def __init__(self, ref: str, workspace: str | Path, faq: FaqFile | None) -> None:
        def model_mark() -> object:
            folder, version = resolve_ref(ref, workspace)
            return version, fingerprint(str(folder / MANIFEST_FILE))

        def with_new_model() -> InUse:
            return InUse.of(Scorer.load(ref, workspace), self.in_use.faq)

        def with_faq(scorer: Scorer) -> InUse:
            return InUse.of(scorer, faq.copy(scorer.read) if faq else None)

        # The marks come first, so that a change during the first load is not missed.
        self._sources = [_Source("model", model_mark, with_new_model)]
        if faq:
            mark = partial(fingerprint, faq.location)
            self._sources.append(_Source("FAQ", mark, lambda: with_faq(self.in_use.scorer)))
        self.in_use: InUse = with_faq(Scorer.load(ref, workspace))

    @property
    def problems(self) -> list[str]:
        return [problem for source in self._sources if (problem := source.problem)]

    def follow(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            self.look()

    def look(self) -> None:
        for source in self._sources:
            if changed := source.look():
                self.in_use = changed
                say(f"Now serving {changed}.")
