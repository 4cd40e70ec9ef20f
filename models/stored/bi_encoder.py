"""A fine-tuned sentence encoder as it is stored: a vector for each text, then a small head."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.graph import Graph


@dataclass(frozen=True)
class ExportedBiEncoder:
    encoder: SentenceEncoder
    head: Graph
    kind = "bi_encoder"
    uses_features = False
    is_heavy = True

    def logits(self, inputs: Inputs) -> np.ndarray:
        pairs = inputs.pairs.focused()
        pairs = pairs.take(np.arange(len(pairs)))  # without the texts that no pair has
        vectors = self.encoder.encode(pairs.texts.seen()).astype(np.float32)
        return self.head.run({"vectors": vectors[np.append(pairs.a, pairs.b)]})

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        (folder / "head.onnx").write_bytes(self.head.content)

    @classmethod
    def load(cls, folder: Path) -> Self:
        head = Graph((folder / "head.onnx").read_bytes())
        return cls(SentenceEncoder.load(folder / "encoder"), head)
