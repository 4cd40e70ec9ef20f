"""Starting from an earlier model: with its weights, or with the whole of it as a candidate."""

from dataclasses import replace

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array

from pairflow.errors import PairflowError
from pairflow.models.blueprint import Blueprint
from pairflow.models.model import Job, Model
from pairflow.models.network import Network
from pairflow.models.stored.token_batches import FIRST_TOKEN, TokenEncoding
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vocabulary


def borrow_parent(job: Job) -> Model:
    assert job.parent
    if job.parent.task.to_json() != job.task.to_json():
        raise PairflowError("the parent has another task, or other labels. Remove this candidate.")
    return job.parent.whole


def inherit(job: Job, network: Network, encoding: object) -> tuple[Network, TokenEncoding] | None:
    """A network like this one with the parent's weights, if a part of the parent has its shape."""
    if not (job.parent and getattr(job.candidate, "from_parent", False)):
        return None
    assert isinstance(encoding, TokenEncoding)
    for part in job.parent.parts:
        theirs = getattr(part, "encoding", None)
        if isinstance(theirs, TokenEncoding) and (
            ([*theirs.vocabularies], theirs.stand_ins)
            == ([*encoding.vocabularies], encoding.stand_ins)
        ):
            stored = onnx.load_from_string(part.graph.content).graph.initializer  # type: ignore[attr-defined]
            weights = {tensor.name: to_array(tensor) for tensor in stored}
            if weights.keys() >= dict(network.named_parameters()).keys() and (
                heir := _heir(job, network, encoding, weights, theirs)
            ):
                return heir
    return None


def _heir(
    job: Job, network: Network, ours: TokenEncoding, weights: dict, theirs: TokenEncoding
) -> tuple[Network, TokenEncoding] | None:
    """It keeps the parent's lexicon, whose axes the weights have learned."""
    tables = [name for name, _ in network.named_parameters() if ".tables." in name]
    vocabularies = {}
    for table, (style, known) in zip(tables, theirs.vocabularies.items(), strict=True):
        tokens = list(dict.fromkeys(known.tokens + ours.vocabularies[style].tokens))
        vocabularies[style] = Vocabulary(tokens)
        # A new token starts as the parent reads it: as an unknown one.
        rows = theirs.ids(style, Sequences.from_tokens([tokens]))
        old, end = weights[table], FIRST_TOKEN + len(known.tokens)
        weights[table] = np.concatenate([old[:FIRST_TOKEN], old[rows], old[end:]])
    lexicon = next((each for name, each in weights.items() if name.endswith(".lexicon")), None)
    features = job.train.inputs.dense if "features" in network.input_names() else None
    vectors = [weights[table] for table in tables]
    heir = type(network)(Blueprint(job.candidate, job.task, vectors, features, lexicon))
    parameters = dict(heir.named_parameters())
    if any(weights[name].shape != each.shape for name, each in parameters.items()):
        return None
    heir.load_state_dict({name: torch.tensor(weights[name]) for name in parameters}, strict=False)
    return heir, replace(theirs, vocabularies=vocabularies)
