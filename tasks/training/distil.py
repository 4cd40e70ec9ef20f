"""A student's distillation set: the training pairs and mined ones, with a teacher's scores."""

import json

import numpy as np

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import MODEL_FOLDER
from pairflow.features.inputs import Inputs
from pairflow.features.mining import mine_pairs
from pairflow.models.model import Examples
from pairflow.models.options import StudentOptions
from pairflow.process import usable_cores
from pairflow.progress import Progress
from pairflow.tasks.parts import read_pairs, with_corpus
from pairflow.tasks.stages.source_hash import hash_behaviour
from pairflow.text.pairs import TextPairs
from pairflow.workspace import Workspace

_MINED_FOR_EACH_LABELLED = 10
_MINED_RANGE = (50_000, 400_000)
_MINED_FOR_A_HEAVY_TEACHER = 20_000


def distillation_set(workspace: Workspace, student: StudentOptions, teacher: Bundle) -> Examples:
    threads = usable_cores(workspace.settings.compute.workers)
    labelled = read_pairs(workspace.artifacts, "train", augmented=False)
    texts = with_corpus(workspace, labelled.texts)
    count = student.mined_pairs
    if count is None:
        count = int(np.clip(_MINED_FOR_EACH_LABELLED * len(labelled), *_MINED_RANGE))
        count = _MINED_FOR_A_HEAVY_TEACHER if teacher.is_heavy else count
    unlabelled = np.arange(len(labelled.texts.texts), len(texts.texts))
    roles = np.union1d(labelled.a, unlabelled), np.unique(labelled.b)
    seed, is_symmetric = int(student.seed or 0), teacher.task.symmetric
    mined = mine_pairs(texts.tokens("char"), count, seed, threads, None if is_symmetric else roles)
    pairs = TextPairs(texts, np.append(labelled.a, mined[:, 0]), np.append(labelled.b, mined[:, 1]))
    texts.tokens("pinyin")  # tokenise once, for all the chunks
    progress = Progress(f"{teacher.manifest.name} teaching", "pairs")
    scores = teacher.scores_in_chunks(pairs, threads, progress.watch)
    return Examples(Inputs(pairs), scores)


def teacher_key(teacher: Bundle) -> str:
    """The teacher's weights, but not its threshold, which a student never sees."""
    weights = {k: v for k, v in teacher.manifest.checksums.items() if k.startswith(MODEL_FOLDER)}
    return json.dumps([weights, hash_behaviour(__name__)])
