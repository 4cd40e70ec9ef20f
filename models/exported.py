"""A trained network as it is stored and scored with: an ONNX graph, run without PyTorch."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import onnxruntime

from pairflow.features.inputs import Inputs
from pairflow.models.batches import Batcher
from pairflow.text.vectors import Vocabulary


@dataclass(frozen=True)
class ExportedNetwork:
    graph: bytes
    vocabularies: dict[str, Vocabulary]
    kind = "network"

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers use the cores, a batch on each
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        return onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])

    @cached_property
    def _input_names(self) -> list[str]:
        return [node.name for node in self._session.get_inputs()]

    @property
    def uses_features(self) -> bool:
        return "features" in self._input_names

    def logits(self, inputs: Inputs) -> np.ndarray:
        batcher = Batcher(inputs, self.vocabularies, self.uses_features)
        logits = np.empty(len(inputs), dtype=np.float32)
        for rows in batcher.scoring_order():
            batch = batcher.batch(rows)
            (logits[rows],) = self._session.run(None, {n: batch[n] for n in self._input_names})
        return logits

    def save(self, folder: Path) -> None:
        (folder / "network.onnx").write_bytes(self.graph)
        tokens = {style: vocabulary.tokens for style, vocabulary in self.vocabularies.items()}
        (folder / "vocabulary.json").write_bytes(json.dumps(tokens, ensure_ascii=False).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        tokens = json.loads((folder / "vocabulary.json").read_bytes())
        vocabularies = {style: Vocabulary(listed) for style, listed in tokens.items()}
        return cls((folder / "network.onnx").read_bytes(), vocabularies)
