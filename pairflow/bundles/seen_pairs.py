"""What a bundle keeps of the pairs that it learned from, so that the gate can judge it fairly."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pairflow.bundles.manifest import CROSS_FITTED_FILE, TRAINED_FILE
from pairflow.metrics.calibration import Calibration
from pairflow.pair_tasks.task import Predictions
from pairflow.text.pairs import TextPairs


def save_trained_pairs(pairs: TextPairs, bundle: Path, parent: Path | None) -> None:
    inherited = _trained_pairs([parent] if parent else [])
    np.save(bundle / TRAINED_FILE, np.union1d(pairs.hashes(), inherited))


def seen_by(bundles: list[Path], pairs: TextPairs) -> np.ndarray:
    """Which pairs any of these bundles trained on."""
    return np.isin(pairs.hashes(), _trained_pairs(bundles))


def _trained_pairs(bundles: list[Path]) -> np.ndarray:
    paths = filter(Path.exists, (bundle / TRAINED_FILE for bundle in bundles))
    return np.concatenate([np.empty(0, np.uint64), *map(np.load, paths)])


def save_cross_fitted(hashes: np.ndarray, logits: np.ndarray, bundle: Path) -> None:
    """For the pairs that a blend was fitted on, the logits of blends that were not."""
    distinct, rows = np.unique(hashes, return_index=True)
    table = np.empty(len(rows), [("pair", "<u8"), ("logits", "<f8", logits.shape[1:])])
    table["pair"], table["logits"] = distinct, logits[rows]
    np.save(bundle / CROSS_FITTED_FILE, table)


def cross_fitted(
    predictions: Predictions, pairs: TextPairs, bundle: Path, calibration: Calibration
) -> Predictions:
    """With no score that an ensemble's blend has learned from the pair's own label."""
    if not (path := bundle / CROSS_FITTED_FILE).exists():
        return predictions
    task, scores = predictions.task, predictions.scores.copy()
    hashes, stored = pairs.hashes(symmetric=task.symmetric), np.load(path)
    known = np.isin(hashes, stored["pair"])
    logits = stored["logits"][np.searchsorted(stored["pair"], hashes[known])]
    scores[known] = task.scores(logits, pairs.identical[known], calibration)
    return replace(predictions, scores=scores)
