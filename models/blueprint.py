"""What a network is built from: its options, its task and its starting vectors."""

from dataclasses import dataclass, field, replace

import numpy as np

from pairflow.errors import PairflowError
from pairflow.models.model import Job
from pairflow.models.options import GradientOptions, TextOptions
from pairflow.models.stored.token_batches import FIRST_TOKEN, TokenEncoding
from pairflow.pair_tasks.task import Task
from pairflow.text.lexicon import Lexicon
from pairflow.text.vectors import Vectors, Vocabulary

_SPREAD = 0.4
_PAIRS_FOR_GOOD_VECTORS = 25_000


@dataclass(frozen=True)
class Blueprint[Options: GradientOptions = TextOptions]:
    options: Options
    task: Task
    vectors: list[np.ndarray] = field(default_factory=list)
    """Starting vectors for each channel, a row for each token id."""
    features: np.ndarray | None = None
    """The training pairs' dense features, for scaling."""
    lexicon: np.ndarray | None = None
    """Its vectors, which stay as they are."""


def draw_blueprint(job: Job, input_names: list[str]) -> tuple[Blueprint, TokenEncoding]:
    generator = np.random.default_rng(job.seed)
    styles = job.candidate.tokens.split("+") if "tokens" in input_names else []
    channels = {style: _starting_vectors(job, style, generator) for style in styles}
    features = job.train.inputs.dense if "features" in input_names else None
    matrices = [vectors.matrix / np.float32(len(styles) ** 0.5) for vectors in channels.values()]
    vocabularies = {style: vectors.vocabulary for style, vectors in channels.items()}
    encoding = TokenEncoding(vocabularies, job.candidate.stand_ins if styles else 0)
    blueprint = Blueprint(job.candidate, job.task, matrices, features)
    if (
        styles
        and job.candidate.lexicon
        and (lexicon := Lexicon.load(job.workspace.artifacts.vectors))
    ):
        # Vectors that were learned from little text would drown the lexicon's in noise.
        trust = np.float32(min(job.labelled / _PAIRS_FOR_GOOD_VECTORS, 1) ** 0.5)
        matrices = [matrix * trust for matrix in matrices]
        blueprint = replace(blueprint, vectors=matrices, lexicon=lexicon.vectors)
        encoding = replace(encoding, lexicon=lexicon.index)
    return blueprint, encoding


def _starting_vectors(job: Job[TextOptions], style: str, generator: np.random.Generator) -> Vectors:
    """The rows are padding, the unknown token, the vocabulary and then the stand-ins."""
    source = job.candidate.vectors
    learned = Vectors.load(job.workspace.artifacts.vectors, f"word2vec-{style}")
    given = (
        learned
        if source == "random"
        else Vectors.load(job.workspace.artifacts.vectors, f"{source}-{style}")
    )
    if not given.vocabulary.tokens:
        raise PairflowError(
            f"embed.pretrained has a vector for none of the {style} tokens. "
            "Choose other tokens, or another file."
        )
    vocabulary = Vocabulary(
        list(dict.fromkeys(learned.vocabulary.tokens + given.vocabulary.tokens))
    )
    shape = (FIRST_TOKEN + len(vocabulary.tokens) + job.candidate.stand_ins, given.matrix.shape[1])
    matrix = generator.normal(size=shape).astype(np.float32)
    if source != "random":
        centred = given.matrix - given.matrix.mean(axis=0)
        rows = FIRST_TOKEN + vocabulary.rows(given.vocabulary.tokens)
        matrix[rows] = centred / max(centred.std(), 1e-6)
    if size := job.candidate.vector_size:
        matrix = matrix @ np.linalg.svd(matrix, full_matrices=False).Vh[:size].T
    return Vectors(vocabulary, matrix * np.float32(_SPREAD))
