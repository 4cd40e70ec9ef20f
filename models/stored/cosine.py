"""A sentence encoder as a model: a pair's logit comes from the cosine of its two vectors."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.graph import Graph
from pairflow.models.stored.token_batches import SingleTexts, TokenEncoding
from pairflow.text.pairs import Texts


def cosine_logits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Stretched towards 1, where the last few hundredths of a cosine say the most."""
    return np.arctanh(np.vecdot(first, second).astype(np.float64).clip(-0.999, 0.999))


class Encoder(ABC):
    """Places texts so that those of one meaning lie close together."""

    uses_features = False

    @abstractmethod
    def encode(self, texts: Texts) -> np.ndarray:
        """A float32 row of unit length for each text. Threads may call it at once."""

    def logits(self, inputs: Inputs) -> np.ndarray:
        pairs = inputs.pairs.focused()
        vectors = self.encode(pairs.texts)
        return cosine_logits(vectors[pairs.a], vectors[pairs.b])


@dataclass(frozen=True)
class TokenCosine(Encoder):
    """A small network over pairflow's own tokens."""

    graph: Graph
    encoding: TokenEncoding
    kind = "token_cosine"
    is_heavy = False

    def encode(self, texts: Texts) -> np.ndarray:
        batcher = SingleTexts(texts, self.encoding)
        return self.graph.run_all(batcher.batch, batcher.lengths)

    def save(self, folder: Path) -> None:
        (folder / "encoder.onnx").write_bytes(self.graph.content)
        self.encoding.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Graph((folder / "encoder.onnx").read_bytes()), TokenEncoding.load(folder))


@dataclass(frozen=True)
class Cosine(Encoder):
    """A pretrained transformer."""

    encoder: SentenceEncoder
    line: list | None = None
    """For several classes, the slopes and the offsets that give each its logit."""
    kind = "cosine"
    is_heavy = True

    def encode(self, texts: Texts) -> np.ndarray:
        return self.encoder.encode(texts.seen()).astype(np.float32)

    def logits(self, inputs: Inputs) -> np.ndarray:
        logits = super().logits(inputs)
        return np.polyval(self.line, logits[:, None]) if self.line else logits

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        (folder / "line.json").write_text(json.dumps(self.line))

    @classmethod
    def load(cls, folder: Path) -> Self:
        line = json.loads((folder / "line.json").read_bytes())
        return cls(SentenceEncoder.load(folder / "encoder"), line)
