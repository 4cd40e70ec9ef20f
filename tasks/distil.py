"""A student's lessons: the training pairs and mined ones, with a teacher's scores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pairflow.data.lines import read_lines
from pairflow.features.inputs import Inputs
from pairflow.features.mining import mine_pairs
from pairflow.models.model import Examples
from pairflow.registry.bundle import Bundle
from pairflow.settings.candidates import Candidate
from pairflow.tasks.outputs import say
from pairflow.tasks.parts import read_pairs
from pairflow.text.pairs import TextPairs, Texts, number_texts
from pairflow.workspace import Workspace

_MINED_FOR_EACH_LABELLED = 10
_MOST_MINED = 400_000
_CHUNK_PAIRS = 10_000


def make_lessons(
    workspace: Workspace, student: Candidate, teacher: Bundle, threads: int
) -> Examples:
    labelled = read_pairs(workspace.artifacts, "train", augmented=False)
    texts = labelled.texts
    if corpus := workspace.settings.embed.corpus:
        # The training texts come first, so they keep their numbers.
        everything = number_texts([*texts.texts, *read_lines(workspace.locate(corpus))])[0]
        texts = Texts(everything, texts.tokenizer)
    count = student.mined_pairs
    if count is None:
        count = min(_MINED_FOR_EACH_LABELLED * len(labelled), _MOST_MINED)
    mined = mine_pairs(texts.tokens("char"), count, int(student.seed or 0))
    pairs = TextPairs(texts, np.append(labelled.a, mined[:, 0]), np.append(labelled.b, mined[:, 1]))
    say(f"{teacher.manifest.name} is scoring {len(pairs):,} pairs for its student")
    texts.tokens("pinyin")  # tokenise once, for all the chunks
    chunks = np.array_split(np.arange(len(pairs)), -(-len(pairs) // _CHUNK_PAIRS))
    with ThreadPoolExecutor(threads) as pool:
        scores = pool.map(lambda rows: teacher.scores(pairs.take(rows)), chunks)
        return Examples(Inputs(pairs), np.concatenate(list(scores)))
