"""A network's vocabularies and starting vectors."""

import numpy as np

from pairflow.errors import PairflowError
from pairflow.models.batches import FIRST_TOKEN
from pairflow.models.model import Job
from pairflow.models.network import Blueprint, Network
from pairflow.text.vectors import Vectors, Vocabulary

_SPREAD = 0.4


def draw_blueprint(kind: type[Network], job: Job) -> tuple[Blueprint, dict[str, Vocabulary]]:
    generator = np.random.default_rng(job.seed)
    styles = job.candidate.tokens.split("+") if kind.uses_tokens else []
    channels = {style: _starting_vectors(job, style, generator) for style in styles}
    features = job.train.inputs.dense if kind.uses_features else np.empty((0, 0))
    matrices = [vectors.matrix / np.float32(len(styles) ** 0.5) for vectors in channels.values()]
    vocabularies = {style: vectors.vocabulary for style, vectors in channels.items()}
    return Blueprint(job.candidate, matrices, features), vocabularies


def _starting_vectors(job: Job, style: str, generator: np.random.Generator) -> Vectors:
    """The matrix has rows for padding and the unknown token before those of the vocabulary."""
    source = job.candidate.vectors
    learned = Vectors.load(job.vectors_folder, f"word2vec-{style}")
    given = learned if source == "random" else Vectors.load(job.vectors_folder, f"{source}-{style}")
    if not given.vocabulary.tokens:
        raise PairflowError(
            f"embed.pretrained has a vector for none of the {style} tokens. "
            "Choose other tokens, or another file."
        )
    vocabulary = Vocabulary(
        list(dict.fromkeys(learned.vocabulary.tokens + given.vocabulary.tokens))
    )
    shape = (FIRST_TOKEN + len(vocabulary.tokens), given.matrix.shape[1])
    matrix = generator.normal(size=shape).astype(np.float32)
    if source != "random":
        centred = given.matrix - given.matrix.mean(axis=0)
        rows = FIRST_TOKEN + vocabulary.rows(given.vocabulary.tokens)
        matrix[rows] = centred / max(centred.std(), 1e-6)
    return Vectors(vocabulary, matrix * np.float32(_SPREAD))
