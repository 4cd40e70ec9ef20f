"""Cross-validation: each labelled pair's logit from a model that never saw its questions."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold

from pairflow.models.model import Job
from pairflow.models.training.fit import fit_once
from pairflow.splitting.groups import cut_into_groups


def out_of_fold_logits(job: Job, sources: np.ndarray, count: int) -> np.ndarray:
    """`sources` gives each training row the labelled row that it is, or was made from."""
    pairs, labelled = job.train.inputs.pairs, np.arange(job.labelled)
    seconds = pairs.a if job.task.held_out_by_question else pairs.b
    ends = np.column_stack([pairs.a[labelled], seconds[labelled]])
    groups = cut_into_groups(ends, ends.max() + 1, len(ends) / (2 * count), job.seed)[ends[:, 0]]
    if len(np.unique(groups)) < count:
        groups = labelled
    rows, logits = [], []
    for number, (_, fold) in enumerate(GroupKFold(count).split(ends, groups=groups), 1):
        job.say(f"cross-validation, fold {number} of {count}")
        rest = job.train.take(np.flatnonzero(~np.isin(sources, fold)))
        model = fit_once(replace(job, train=rest, record=lambda point: None, is_kept=False)).model
        rows.append(fold)
        logits.append(model.logits(job.train.inputs.take(fold)))
    return np.concatenate(logits)[np.argsort(np.concatenate(rows))]
