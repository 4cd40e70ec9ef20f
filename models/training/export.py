"""From a PyTorch module to its ONNX graph, checked against it."""

import inspect
import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from pairflow.errors import PairflowError
from pairflow.graph import Batch, Graph

_TOLERANCE = 4e-4  # in a logit, which moves a probability by at most a quarter as much


def run(module: torch.nn.Module, batch: Batch) -> torch.Tensor:
    """On the module's device, with those of the batch's arrays that it takes."""
    device = next(module.parameters()).device
    names = inspect.signature(module.forward).parameters
    return module(*(torch.from_numpy(batch[name]).to(device) for name in names))


@torch.no_grad()
def export_graph(
    module: torch.nn.Module, batches: Sequence[Batch], *, trainable: bool = False
) -> Graph:
    """Traced on the first batch. The others, of other shapes, show what tracing missed.

    A `trainable` graph holds each weight as the module does, under its name.
    """
    names = list(inspect.signature(module.cpu().eval().forward).parameters)
    axes = {
        name: {0: name} if name in ("features", "vectors") else {0: "rows", 1: "length"}
        for name in names
    }
    content = io.BytesIO()
    # The tracing exporter takes a fraction of a second and keeps an LSTM's length free.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(torch.from_numpy(batches[0][name]) for name in names),
            content,  # type: ignore[arg-type]
            input_names=names,
            output_names=["outputs"],
            dynamic_axes=axes | {"outputs": {0: "results"}},
            opset_version=17,
            do_constant_folding=not trainable,
            dynamo=False,
        )
    graph = Graph(content.getvalue())
    for batch in batches:
        gap = np.abs(graph.run(batch) - run(module, batch).numpy()).max()
        if not gap <= _TOLERANCE:
            raise PairflowError(
                f"the exported network's outputs are up to {gap:.2g} from PyTorch's"
            )
    return graph


def sample_rows(lengths: np.ndarray) -> list[np.ndarray]:
    """Rows for `export_graph`'s batches: mixed lengths, then the shortest and the longest."""
    order = np.argsort(lengths, kind="stable")
    spread = order[np.linspace(0, len(order) - 1, 24).astype(int)]
    return [spread[[0, 12]], order[:1], spread[:18], spread[18:]]
