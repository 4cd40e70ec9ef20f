"""A transformer's graph in 8-bit whole numbers: a quarter of the size, and twice as fast.

ONNX Runtime's own tool rounds a whole batch to one scale, which makes a score depend on its
neighbours. Here each token has its own scale.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, numpy_helper
from onnx.helper import make_graph, make_model, make_node, make_opsetid

from pairflow.graph import WHOLE_PRODUCT, Graph
from pairflow.models.model import Job, Model

_COMPARED_PAIRS = 100
_HARMLESS_MOVE = 0.02
_LARGEST_WEIGHT = 63  # 127 would overflow on processors without VNNI
_STEP, _ZERO, _VENDOR = "int8.step", "int8.zero", "com.microsoft"


def quantise_if_harmless(model: Model, job: Job) -> Model:
    """The model as it is, if whole numbers would move its validation scores."""
    sample = job.valid.inputs.take(np.arange(min(len(job.valid.inputs), _COMPARED_PAIRS)))
    quantised = quantise(model)
    before, after = (job.task.link(each.logits(sample)) for each in (model, quantised))
    moved = np.abs(job.task.levels(before) - job.task.levels(after)).mean()
    if moved <= _HARMLESS_MOVE:
        return quantised
    job.say(f"it stays in floating point, since int8 moves its scores by {moved:.3f}")
    return model


def quantise(holder: Any) -> Any:
    """Of a stored network, a sentence encoder or a model that has one."""
    if hasattr(holder, "encoder"):
        return replace(holder, encoder=quantise(holder.encoder))
    return replace(holder, graph=_quantise_graph(holder.graph))


def _quantise_graph(graph: Graph) -> Graph:
    model = onnx.load_from_string(graph.content)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    matrices = {name for name, tensor in stored.items() if _is_float_matrix(tensor)}
    added: dict[str, Any] = {_STEP: np.float32(1 / 127), _ZERO: np.uint8(128)}
    nodes: dict[str, NodeProto] = {}  # by output, since several products may share an input
    for node in model.graph.node:
        replacements = [node]
        if node.op_type == "MatMul" and (name := node.input[1]) in matrices:
            whole, scales = _rounded(stored[name], 0, _LARGEST_WEIGHT)
            added |= {f"{name}.int8": whole, f"{name}.scales": scales.ravel()}
            replacements = _product(node.input[0], name, node.output[0])
        elif node.op_type == "Gather" and (name := node.input[0]) in matrices:
            added[f"{name}.int8"], added[f"{name}.scales"] = _rounded(stored[name], 1, 127)
            replacements = _look_up(name, node.input[1], node.output[0])
        nodes |= {each.output[0]: each for each in replacements}
    stored |= {name: numpy_helper.from_array(np.array(each), name) for name, each in added.items()}
    used = {name for node in nodes.values() for name in node.input}
    kept = [tensor for name, tensor in stored.items() if name in used]
    ends = model.graph.input, model.graph.output
    quantised = make_model(
        make_graph(list(nodes.values()), "int8", *ends, kept),
        opset_imports=[*model.opset_import, make_opsetid(_VENDOR, 1)],
        ir_version=model.ir_version,
    )
    return Graph(quantised.SerializeToString())


def _is_float_matrix(tensor: TensorProto) -> bool:
    return tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 2 and tensor.dims[1] > 1


def _rounded(tensor: TensorProto, axis: int, largest: int) -> tuple[np.ndarray, np.ndarray]:
    matrix = numpy_helper.to_array(tensor)
    scales = np.abs(matrix).max(axis, keepdims=True).clip(min=1e-9) / largest
    return (matrix / scales).round().astype(np.int8), scales


def _product(states: str, weights: str, output: str) -> list[NodeProto]:
    sizes, peaks, scaled, whole = (f"{states}.{n}" for n in ("sizes", "peaks", "scaled", "int8"))
    factors = [whole, f"{weights}.int8", _STEP, f"{weights}.scales", _ZERO]
    return [
        make_node("Abs", [states], [sizes]),
        make_node("ReduceMax", [sizes], [peaks], axes=[-1]),
        make_node("Div", [states, peaks], [scaled]),
        make_node("QuantizeLinear", [scaled, _STEP, _ZERO], [whole]),
        make_node(WHOLE_PRODUCT, factors, [f"{output}.scaled-product"], domain=_VENDOR),
        make_node("Mul", [f"{output}.scaled-product", peaks], [output]),
    ]


def _look_up(table: str, rows: str, output: str) -> list[NodeProto]:
    whole, floats, scales = (f"{output}.{name}" for name in ("rows", "floats", "row-scales"))
    return [
        make_node("Gather", [f"{table}.int8", rows], [whole]),
        make_node("Gather", [f"{table}.scales", rows], [scales]),
        make_node("Cast", [whole], [floats], to=TensorProto.FLOAT),
        make_node("Mul", [floats, scales], [output]),
    ]
