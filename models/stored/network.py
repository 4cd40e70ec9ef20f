"""A trained network as it is stored and scored with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Graph
from pairflow.models.stored.batches import Encoding
from pairflow.models.stored.subword_batches import SubwordEncoding
from pairflow.models.stored.token_batches import TokenEncoding
from pairflow.text.subwords import SUBWORDS_FILE


@dataclass(frozen=True)
class ExportedNetwork:
    graph: Graph
    encoding: Encoding
    kind = "network"

    @property
    def uses_features(self) -> bool:
        return "features" in self.graph.input_names

    @property
    def is_heavy(self) -> bool:
        return isinstance(self.encoding, SubwordEncoding)

    def logits(self, inputs: Inputs) -> np.ndarray:
        batcher = self.encoding.batcher(inputs, self.graph.input_names)
        return self.graph.run_all(batcher.batch, batcher.lengths)

    def save(self, folder: Path) -> None:
        (folder / "network.onnx").write_bytes(self.graph.content)
        self.encoding.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        encoding = SubwordEncoding if (folder / SUBWORDS_FILE).exists() else TokenEncoding
        return cls(Graph((folder / "network.onnx").read_bytes()), encoding.load(folder))
