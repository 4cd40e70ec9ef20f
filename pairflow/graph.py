"""An ONNX graph: the form in which every network is stored, and run without PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

Batch = dict[str, np.ndarray]
# Small enough for a batch's states to stay in the processor's cache.
_BATCH_TOKENS = 1024
WHOLE_PRODUCT = "MatMulIntegerToFloat"


@dataclass(frozen=True)
class Graph:
    content: bytes

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers use the cores, a batch on each
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    @cached_property
    def input_names(self) -> list[str]:
        return [node.name for node in self._session.get_inputs()]

    def run(self, batch: Batch) -> np.ndarray:
        return self._session.run(None, {name: batch[name] for name in self.input_names})[0]

    def run_all(self, batch: Callable[[np.ndarray], Batch], lengths: np.ndarray) -> np.ndarray:
        """`batch` makes the input for some of the rows."""
        return by_length(lambda rows: self.run(batch(rows)), lengths, padded=not self._is_quantised)

    @cached_property
    def _is_quantised(self) -> bool:
        """Then the last digits that padding moves could be rounded to another whole number."""
        return WHOLE_PRODUCT.encode() in self.content


def by_length(
    run: Callable[[np.ndarray], np.ndarray], lengths: np.ndarray, *, padded: bool = True
) -> np.ndarray:
    """`run`'s outputs for all rows. It gets a few of like length at a time, to spare padding."""
    order, outputs, start = np.argsort(-lengths, kind="stable"), [], 0
    while start < len(order):
        longest = lengths[order[start]]
        rows = order[start : start + max(1, _BATCH_TOKENS // max(longest, 1))]
        rows = rows if padded else rows[lengths[rows] == longest]
        outputs.append(run(rows))
        start += len(rows)
    return np.concatenate(outputs)[np.argsort(order)]
