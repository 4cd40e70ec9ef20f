"""An FAQ file as it was at one moment, for work that outlasts an edit of it."""

from dataclasses import dataclass, field

from pairflow.data.faq import Faq, read_faq
from pairflow.errors import PairflowError
from pairflow.scoring.faq import Index
from pairflow.scoring.match import index_faq
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings
from pairflow.storage.files import fingerprint


@dataclass(frozen=True)
class FaqFile:
    location: str
    column: str | None = None
    entry_column: str | None = None
    wording_columns: str | list[str] | None = None

    def copy(self, settings: ReadSettings) -> FaqCopy:
        digest = fingerprint(self.location)
        columns = self.column, self.entry_column, self.wording_columns
        entries = read_faq(self.location, settings, *columns)
        if fingerprint(self.location) != digest:
            raise PairflowError(f"{self.location} changed while it was read. Try again.")
        return FaqCopy(self.location, digest, entries)


@dataclass(frozen=True)
class FaqCopy:
    name: str
    digest: str
    """The file's SHA-256, or on S3 its ETag."""
    entries: Faq = field(repr=False)

    def index(self, scorer: Scorer) -> Index:
        return index_faq(scorer, self.entries)
