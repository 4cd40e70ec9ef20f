"""A frozen pretrained encoder that gives each text a vector."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.graph import Graph, by_length
from pairflow.text.subwords import Subwords


@dataclass(frozen=True)
class SentenceEncoder:
    graph: Graph
    subwords: Subwords

    def encode(self, texts: list[str]) -> np.ndarray:
        """Vectors of unit length."""

        def run(rows: np.ndarray) -> np.ndarray:
            return self.graph.run(self.subwords.pad([[texts[row]] for row in rows]))

        vectors = by_length(run, self.subwords.lengths(texts)).astype(np.float64)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "encoder.onnx").write_bytes(self.graph.content)
        self.subwords.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Graph((folder / "encoder.onnx").read_bytes()), Subwords.load(folder))
