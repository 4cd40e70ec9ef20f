"""From a PyTorch network to its ONNX graph."""

import inspect
import io
import warnings

import torch

from pairflow.models.batches import Batch
from pairflow.models.network import Network

_TEXT_AXES = {0: "texts", 1: "length"}
_AXES = {"tokens": _TEXT_AXES, "overlap": _TEXT_AXES, "features": {0: "pairs"}}


def export_graph(network: Network, example: Batch) -> bytes:
    names = list(inspect.signature(network.forward).parameters)
    graph = io.BytesIO()
    # The tracing exporter takes a fraction of a second and keeps an LSTM's length free. Its
    # warnings are about what tracing can miss; the trainer checks the result instead.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            tuple(torch.from_numpy(example[name]) for name in names),
            graph,  # type: ignore[arg-type]
            input_names=names,
            output_names=["logits"],
            dynamic_axes={name: _AXES[name] for name in names} | {"logits": {0: "pairs"}},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()
