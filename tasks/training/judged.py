"""The labelled pairs on which candidates are calibrated, blended and ranked.

They are the validation pairs and, where those are few, the training pairs too: each with its
logit from a model that did not train on it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pairflow.artifacts import Artifacts
from pairflow.evaluation.leaderboard import FEW_PAIRS
from pairflow.metrics.calibration import Calibration
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.settings.candidates import TrainSettings
from pairflow.tasks.parent import share_seen_by_parent
from pairflow.tasks.parts import count_labelled, held_out_texts, read_pairs, read_table, read_task
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace

PARTS = ("valid", "train")
_USUAL_FOLDS = 3
_HARMLESS_SHARE = 0.02
# Beyond these, a short validation part is the user's choice, and folds would take long.
_CROSS_VALIDATED_PAIRS = range(30, 5_001)


def count_folds(workspace: Workspace) -> int:
    if workspace.settings.task == "faq":  # its training pairs are no questions to be answered
        return 0
    if share_seen_by_parent(workspace) > _HARMLESS_SHARE:  # every fold would start from them
        return 0
    if (chosen := workspace.settings.train.folds) is not None:
        return chosen
    labelled = count_labelled(workspace.artifacts)
    are_few = len(read_table(workspace.artifacts, "valid")) < FEW_PAIRS
    return _USUAL_FOLDS if are_few and labelled in _CROSS_VALIDATED_PAIRS else 0


def stack(logits: dict[str, np.ndarray]) -> np.ndarray:
    return np.concatenate([logits[part] for part in PARTS if part in logits])


@dataclass(frozen=True)
class Judged:
    task: Task
    targets: np.ndarray
    identical: np.ndarray
    questions: np.ndarray
    """A number for each pair's question: its first, unless that is a standard question."""
    valid_count: int

    @classmethod
    def read(cls, artifacts: Artifacts, *, cross_validated: bool) -> Self:
        task, held_out, columns = read_task(artifacts), held_out_texts(artifacts), []
        for part in PARTS[: 1 + cross_validated]:
            pairs = read_pairs(artifacts, part, augmented=part != "train")
            hashes = hash_texts(pairs.texts.texts)
            first, second = hashes[pairs.a], hashes[pairs.b]
            is_own = np.isin(first, held_out) | ~np.isin(second, held_out)
            questions = np.where(is_own | task.held_out_by_question, first, second)
            labels = read_table(artifacts, part)["label"][: len(pairs)]
            columns.append((task.targets(labels), pairs.identical, questions))
        targets, identical, questions = map(np.concatenate, zip(*columns, strict=True))
        numbers = np.unique(questions, return_inverse=True)[1]
        return cls(task, targets, identical, numbers, len(columns[0][0]))

    def split(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        """The reverse of `stack`."""
        pieces = zip(PARTS, np.split(logits, [self.valid_count]), strict=True)
        return {part: piece for part, piece in pieces if len(piece)}

    def calibrate(self, logits: np.ndarray, settings: TrainSettings) -> Calibration:
        """With the usual threshold, whatever precision or recall the settings want."""
        rows = self.task.deciding_rows(self.targets, self.questions, logits)
        goal = TrainSettings(select_by=settings.select_by)
        return self.task.calibrate(logits[rows], self.identical[rows], self.targets[rows], goal)

    def predictions(self, scores: np.ndarray, threshold: float | None) -> Predictions:
        return Predictions(self.task, self.targets, self.questions, scores, threshold).deciding()
