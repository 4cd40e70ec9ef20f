"""The base of every neural architecture."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from pairflow.graph import Batch, by_length
from pairflow.models.blueprint import Blueprint, draw_blueprint
from pairflow.models.model import Examples, Job, Model
from pairflow.models.options import USUAL_BATCH_SIZE, Candidate, GradientOptions
from pairflow.models.stored.batches import Batcher, Encoding
from pairflow.models.stored.network import ExportedNetwork
from pairflow.models.stored.token_batches import TokenEncoding
from pairflow.models.training.export import export_graph, run
from pairflow.pair_tasks.task import Task
from pairflow.text.lexicon import LexiconIndex

_MOST_EPOCHS_WITH_A_LEXICON = 7


class Network(nn.Module):
    """`forward` names the arrays of a batch that it takes, and returns each pair's logits.

    It must ignore padding, and compare the two texts only through layers that are symmetric
    when the task is.
    """

    least_jitter = 0.0
    """How much the lengths in a training batch must be free to differ, as a share."""

    def __init__(self, blueprint: Blueprint[GradientOptions]) -> None:
        super().__init__()

    @classmethod
    def input_names(cls) -> list[str]:
        return list(inspect.signature(cls.forward).parameters)[1:]

    @classmethod
    def examples(cls, job: Job) -> Examples:
        """What it trains on, with the targets that `losses` takes."""
        return job.train

    @classmethod
    def settle(cls, job: Job) -> Candidate:
        """Fills in the options that follow the data: 25 epochs for 500 pairs, 2 for 500,000."""
        usual = int(np.clip(round(190 / len(job.train.inputs) ** (1 / 3)), 2, 25))
        if getattr(job.candidate, "lexicon", False) and LexiconIndex.load(
            job.workspace.artifacts.vectors
        ):
            usual = min(usual, _MOST_EPOCHS_WITH_A_LEXICON)
        return job.candidate.where_null(epochs=usual, batch_size=USUAL_BATCH_SIZE)

    @classmethod
    def build(cls, job: Job) -> tuple[Self, Encoding]:
        blueprint, encoding = draw_blueprint(job, cls.input_names())
        return cls(blueprint), encoding

    def losses(self, task: Task, outputs: Tensor, targets: Tensor) -> Tensor:
        """One for each pair of a batch."""
        return task.losses(outputs, targets)

    def predict(self, batcher: Batcher) -> np.ndarray:
        """Each pair's logits."""
        return self.outputs(batcher)

    @torch.no_grad()
    def outputs(self, batcher: Batcher) -> np.ndarray:
        def of_rows(rows: np.ndarray) -> np.ndarray:
            return run(self, batcher.batch(rows)).float().cpu().numpy()

        with self.eval().precision():
            return by_length(of_rows, batcher.lengths)

    def export(self, encoding: Encoding, batches: list[Batch]) -> Model:
        is_small = isinstance(encoding, TokenEncoding)
        return ExportedNetwork(export_graph(self, batches, trainable=is_small), encoding)

    def rate_share(self, parameter: str) -> float:
        """A parameter's learning rate, as a multiple of the candidate's."""
        return 1.0

    def precision(self) -> AbstractContextManager[object]:
        """What the forward passes of training run under."""
        return nullcontext()


def sides(both: Tensor) -> tuple[Tensor, Tensor]:
    """[2B, ...] to the first questions and the second, each [B, ...]."""
    half = both.shape[0] // 2
    return both[:half], both[half:]


def partners(both: Tensor) -> Tensor:
    """[2B, ...], with the other text of the pair in each text's place."""
    return torch.cat(sides(both)[::-1])
