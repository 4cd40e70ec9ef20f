"""Choosing an ensemble's members and their weights on the validation pairs."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize

from pairflow.pair_tasks.task import Task

_FOLDS = 5
# A member has to lower the loss by this share to be worth its scoring time.
_LEAST_GAIN = 0.001
_ANCHORS_SHARE = 1 / 3


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    intercept: float
    held_out: np.ndarray
    """Validation logits by which to judge it."""


def blend(
    task: Task,
    given: dict[str, np.ndarray],
    targets: np.ndarray,
    questions: np.ndarray,
    most: int,
    anchor: str | None = None,
) -> Blend:
    """From each candidate's validation logits.

    What is learned from the validation pairs would flatter the ensemble on them. So each fold's
    held-out logits come from a blend that was chosen on the other folds. Pairs with the same
    number in `questions` share a fold.

    The `anchor` is a member whatever it adds, with at least a third of the weight. It is a
    pretrained model, whose worth shows on questions unlike the validation pairs, where the small
    ones fall back on shared words.
    """
    torch.set_num_threads(1)
    logits = np.stack(list(given.values()), axis=-1).astype(np.float64)
    first = [list(given).index(anchor)] if anchor else []
    folds = np.unique(questions, return_inverse=True)[1] % _FOLDS
    if not folds.any():  # a single question leaves no other to fit on
        folds = np.arange(len(folds)) % _FOLDS
    held_out = np.empty(logits.shape[:-1])
    for fold in (folds == number for number in range(_FOLDS)):
        chosen, weights = _choose(task, logits[~fold], targets[~fold], most, first)
        held_out[fold] = logits[fold][..., chosen] @ weights[:-1] + weights[-1]
    chosen, weights = _choose(task, logits, targets, most, first)
    names = [list(given)[column] for column in chosen]
    return Blend(dict(zip(names, weights[:-1].tolist(), strict=True)), float(weights[-1]), held_out)


def _choose(
    task: Task, logits: np.ndarray, targets: np.ndarray, most: int, anchor: list[int]
) -> tuple[list[int], np.ndarray]:
    """Adds the most helpful column again and again. The weights end with the intercept."""
    chosen, least = [*anchor], _ANCHORS_SHARE * len(anchor)
    loss, weights = (
        _weigh(task, logits[..., anchor], targets, 0) if anchor else (np.inf, np.zeros(1))
    )
    while len(chosen) < min(most, logits.shape[-1]):
        others = [column for column in range(logits.shape[-1]) if column not in chosen]
        trials = {c: _weigh(task, logits[..., [*chosen, c]], targets, least) for c in others}
        best = min(trials, key=lambda column: trials[column][0])
        if trials[best][0] > loss * (1 - _LEAST_GAIN):
            break
        chosen.append(best)
        loss, weights = trials[best]
    return chosen, weights


def _weigh(
    task: Task, logits: np.ndarray, targets: np.ndarray, least: float
) -> tuple[float, np.ndarray]:
    """The task's loss at its least, with weights that are not negative and lean towards equal.

    The first column has at least the share `least` of them.
    """
    members = logits.shape[-1]
    design, wanted = torch.tensor(logits), torch.tensor(targets)
    equal = np.append(np.full(members, 1 / members), 0)

    # Each other column's weight brings some to the first, so that plain bounds keep its share.
    mixing = np.eye(members + 1)
    mixing[0, 1:members] = least / (1 - least)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = torch.tensor(mixing @ values, requires_grad=True)
        loss = task.losses(design @ weights[:-1] + weights[-1], wanted).sum()
        loss = loss + (weights - torch.tensor(equal)).square().sum()
        return loss.item(), torch.autograd.grad(loss, weights)[0].numpy() @ mixing

    result = minimize(objective, equal, jac=True, bounds=[(0, None)] * members + [(None, None)])
    return result.fun, mixing @ result.x
