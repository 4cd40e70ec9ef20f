"""Cross-validation: each labelled pair's logit from a model that never saw its questions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold

from pairflow.models.model import Job, Trained
from pairflow.models.training.fit import fit_model, fit_once, settle
from pairflow.splitting.groups import cut_into_groups


def cross_validate(job: Job, sources: np.ndarray, count: int) -> tuple[Trained, np.ndarray]:
    """The model to keep, and the logits.

    `sources` gives each training row the labelled row that it is, or was made from.
    """
    trained = None if getattr(job.candidate, "average_folds", False) else fit_model(job)
    job = replace(job, candidate=(trained or settle(job)).candidate, record=lambda point: None)
    rows, logits, models = [], [], []
    for number, fold in enumerate(_folds(job, count), 1):
        job.say(f"cross-validation, fold {number} of {count}")
        rest = job.train.take(np.flatnonzero(~np.isin(sources, fold)))
        model = fit_once(replace(job, train=rest, is_kept=False)).model
        rows.append(fold)
        logits.append(model.logits(job.train.inputs.take(fold)))
        if not trained:
            models.append(model)
    trained = trained or fit_once(replace(job, averaged=models))
    return trained, np.concatenate(logits)[np.argsort(np.concatenate(rows))]


def _folds(job: Job, count: int) -> Iterator[np.ndarray]:
    """Each one's labelled rows."""
    pairs, labelled = job.train.inputs.pairs, np.arange(job.labelled)
    seconds = pairs.a if job.task.held_out_by_question else pairs.b
    ends = np.column_stack([pairs.a[labelled], seconds[labelled]])
    groups = cut_into_groups(ends, ends.max() + 1, len(ends) / (2 * count), job.seed)[ends[:, 0]]
    if len(np.unique(groups)) < count:
        groups = labelled
    return (fold for _, fold in GroupKFold(count).split(ends, groups=groups))
