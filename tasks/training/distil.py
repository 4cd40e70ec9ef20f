"""A student's distillation set: the training pairs and mined ones, with a teacher's scores."""

import json

import numpy as np

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import MODEL_FOLDER
from pairflow.features.inputs import Inputs
from pairflow.features.mining import mine_pairs
from pairflow.models.model import Examples
from pairflow.models.options import StudentOptions
from pairflow.models.stored.subword_batches import ARRANGEMENT_FILE
from pairflow.process import usable_cores
from pairflow.progress import Progress
from pairflow.tasks.parent import effort_left
from pairflow.tasks.parts import read_pairs, read_paraphrases, read_table, with_corpus
from pairflow.tasks.stages.source_hash import hash_behaviour
from pairflow.text.made_up import make_up_pairs
from pairflow.text.pairs import TextPairs
from pairflow.workspace import Workspace

_MINED_FOR_EACH_LABELLED = 10
_MINED_RANGE = (30_000, 400_000)
_MINED_FOR_A_HEAVY_TEACHER = 20_000
_CONTRASTS_SHARE, _MOST_CONTRASTS = 0.2, 40_000
# Short of 0 and 1, which would bend the scores of real pairs that look like them.
_CONTRAST_TARGETS = np.array([0.04, 0.9])


def distillation_set(workspace: Workspace, student: StudentOptions, teacher: Bundle) -> Examples:
    threads = usable_cores(workspace.settings.compute.workers)
    labelled = read_pairs(workspace.artifacts, "train", augmented=False)
    texts = with_corpus(workspace, labelled.texts)
    count = student.mined_pairs
    if count is None:
        count = int(np.clip(_MINED_FOR_EACH_LABELLED * len(labelled), *_MINED_RANGE))
        count = _MINED_FOR_A_HEAVY_TEACHER if _reads_pairs_slowly(teacher) else count
        count = round(count * effort_left(workspace))
    unlabelled = np.arange(len(labelled.texts.texts), len(texts.texts))
    roles = np.union1d(labelled.a, unlabelled), np.unique(labelled.b)
    seed, is_symmetric = int(student.seed or 0), teacher.task.symmetric
    mined = mine_pairs(texts.tokens("char"), count, seed, threads, None if is_symmetric else roles)
    pairs = TextPairs(texts, np.append(labelled.a, mined[:, 0]), np.append(labelled.b, mined[:, 1]))
    if len(written := read_paraphrases(workspace.artifacts)):
        # Each with the question that it rewords, and with that question's partner.
        first = [*written["question"], *written["partner"]]
        pairs = pairs.extended(first, [*written["wording"]] * 2)
    pairs.texts.tokens("pinyin")  # tokenise once, for all the chunks
    progress = Progress(f"{teacher.manifest.name} teaching", "pairs")
    scores = teacher.scores_in_chunks(pairs, threads, progress.watch)
    if teacher.task.name != "match" or workspace.settings.augment.contrasts == 0:
        return Examples(Inputs(pairs), scores)
    table = read_table(workspace.artifacts, "train")[: len(labelled)]
    wanted = min(round(_CONTRASTS_SHARE * len(pairs)), _MOST_CONTRASTS)
    made = make_up_pairs(table, wanted, texts.tokenizer, seed + 1)
    targets = _CONTRAST_TARGETS[made["label"].to_numpy(int)]
    # A reworded pair must get its source's score, or the student would learn to spot the rewording.
    targets = np.where(made["inherits"], scores[made["source"].to_numpy(int)], targets)
    pairs = pairs.extended(made["text_a"].tolist(), made["text_b"].tolist())
    return Examples(Inputs(pairs), np.append(scores, targets))


def _reads_pairs_slowly(teacher: Bundle) -> bool:
    """Unlike a bi-encoder, which scores any number of pairs for one pass over their questions."""
    return any(name.endswith(ARRANGEMENT_FILE) for name in teacher.manifest.checksums)


def teacher_key(workspace: Workspace, teacher: Bundle) -> str:
    """The teacher's weights, but not its threshold, which a student never sees."""
    weights = {k: v for k, v in teacher.manifest.checksums.items() if k.startswith(MODEL_FOLDER)}
    written = read_paraphrases(workspace.artifacts)["wording"].tolist()
    return json.dumps([weights, written, hash_behaviour(__name__)])
