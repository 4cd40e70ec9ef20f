"""An FAQ file as it was at one moment, for work that outlasts an edit of it."""

import hashlib
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pairflow.errors import InputError
from pairflow.scoring.faq import Index
from pairflow.scoring.match import index_faq
from pairflow.scoring.scorer import Scorer
from pairflow.storage.files import open_binary


@dataclass(frozen=True)
class FaqCopy:
    name: str
    digest: str
    """The file's SHA-256."""
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def take(cls, location: str, name: str | None = None) -> Self:
        with open_binary(location) as file:
            content = file.read()
        return cls(name or location, hashlib.sha256(content).hexdigest(), content)

    def index(self, scorer: Scorer) -> Index:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, Path(self.name).name)).write_bytes(self.content)
            try:
                return index_faq(scorer, str(path))
            except InputError as error:
                error.args = (str(error).replace(str(path), self.name),)
                raise
