"""A frozen pretrained encoder that gives each text a vector."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.graph import Batch, Graph
from pairflow.text.subwords import Subwords

_MOST_KNOWN = 60_000  # about 100 MB


@dataclass(frozen=True)
class SentenceEncoder:
    graph: Graph
    subwords: Subwords
    _known: dict[str, np.ndarray] = field(default_factory=dict, init=False, compare=False)

    def encode(self, texts: list[str]) -> np.ndarray:
        """Vectors of unit length. Recent texts are not encoded again."""
        found = {text: self._known.get(text) for text in texts}
        if new := [text for text, vector in found.items() if vector is None]:
            found |= (encoded := dict(zip(new, self._encode(new), strict=True)))
            if len(self._known) > _MOST_KNOWN:
                self._known.clear()
            self._known.update(encoded)
        return np.array([found[text] for text in texts], dtype=np.float64)

    def _encode(self, texts: list[str]) -> np.ndarray:
        def batch(rows: np.ndarray) -> Batch:
            return self.subwords.pad([[texts[row]] for row in rows])

        vectors = self.graph.run_all(batch, self.subwords.lengths(texts))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "encoder.onnx").write_bytes(self.graph.content)
        self.subwords.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Graph((folder / "encoder.onnx").read_bytes()), Subwords.load(folder))
