"""What a run does with each file: score its pairs, match its questions or group them."""

from dataclasses import dataclass, field, replace
from typing import Self
from uuid import UUID, uuid4

from pairflow.scoring.faq_copy import FaqCopy, FaqFile
from pairflow.scoring.manifests import Record
from pairflow.settings.operations import JobName
from pairflow.settings.reading import ReadSettings
from pairflow.workspace import Workspace


@dataclass(frozen=True)
class Job:
    name: JobName
    top: int
    column: str | None
    read: ReadSettings = field(compare=False)
    faq: FaqCopy | None = field(compare=False)
    """The one FAQ of a run, however the file is edited meanwhile."""
    _run: UUID = field(default_factory=uuid4)
    """A worker keeps its index for as long as it gets the same run's job."""

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        settings, read, faq = workspace.settings.nightly, workspace.settings.read, None
        if settings.faq:
            columns = settings.faq_column, settings.faq_entry_column, settings.faq_wording_columns
            copy = FaqFile(workspace.locate(settings.faq), *columns).copy(read)
            faq = replace(copy, name=settings.faq)
        return cls(settings.job, settings.top, settings.column, read, faq)

    def sign(self, record: Record) -> None:
        record.job = self.name
        if self.faq:
            record.faq, record.faq_digest = self.faq.name, self.faq.digest
