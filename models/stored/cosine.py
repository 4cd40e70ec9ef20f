"""A sentence encoder as a model: a pair's logit comes from the cosine of its two vectors."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.text.pairs import Texts


def cosine_logits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Stretched towards 1, where the last few hundredths of a cosine say the most."""
    return np.arctanh(np.vecdot(first, second).astype(np.float64).clip(-0.999, 0.999))


@dataclass(frozen=True)
class Cosine:
    encoder: SentenceEncoder
    line: list | None = None
    """For several classes, the slopes and the offsets that give each its logit."""
    kind = "cosine"
    uses_features = False
    is_heavy = True

    def encode(self, texts: Texts) -> np.ndarray:
        return self.encoder.encode(texts.seen()).astype(np.float32)

    def logits(self, inputs: Inputs) -> np.ndarray:
        pairs = inputs.pairs.focused()
        vectors = self.encode(pairs.texts)
        logits = cosine_logits(vectors[pairs.a], vectors[pairs.b])
        return np.polyval(self.line, logits[:, None]) if self.line else logits

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        (folder / "line.json").write_text(json.dumps(self.line))

    @classmethod
    def load(cls, folder: Path) -> Self:
        line = json.loads((folder / "line.json").read_bytes())
        return cls(SentenceEncoder.load(folder / "encoder"), line)
