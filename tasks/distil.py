"""A student's lessons: the training pairs and mined ones, with a teacher's scores."""

import numpy as np

from pairflow.cores import usable_cores
from pairflow.features.inputs import Inputs
from pairflow.features.mining import mine_pairs
from pairflow.models.model import Examples
from pairflow.registry.bundle import Bundle
from pairflow.settings.candidates import Candidate
from pairflow.tasks.corpus import with_corpus
from pairflow.tasks.parts import read_pairs
from pairflow.tasks.progress import Progress
from pairflow.text.pairs import TextPairs
from pairflow.workspace import Workspace

_MINED_FOR_EACH_LABELLED = 10
_MINED_RANGE = (50_000, 400_000)


def make_lessons(workspace: Workspace, student: Candidate, teacher: Bundle) -> Examples:
    threads = usable_cores(workspace.settings.compute.workers)
    labelled = read_pairs(workspace.artifacts, "train", augmented=False)
    texts = with_corpus(workspace, labelled.texts)
    count = student.mined_pairs
    if count is None:
        count = int(np.clip(_MINED_FOR_EACH_LABELLED * len(labelled), *_MINED_RANGE))
    mined = mine_pairs(texts.tokens("char"), count, int(student.seed or 0), threads)
    pairs = TextPairs(texts, np.append(labelled.a, mined[:, 0]), np.append(labelled.b, mined[:, 1]))
    texts.tokens("pinyin")  # tokenise once, for all the chunks
    progress, done = Progress(f"{teacher.manifest.name} teaching", "pairs"), 0

    def watch(scored: int) -> None:
        nonlocal done
        done += scored
        progress.step(done, len(pairs))

    return Examples(Inputs(pairs), teacher.scores_in_chunks(pairs, threads, watch))
