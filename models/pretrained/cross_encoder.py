"""A pretrained transformer, fine-tuned on both texts as one input."""

import torch
from torch import Tensor, nn

from pairflow.models import network
from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import ReadOut
from pairflow.models.layers.pooling import last_state
from pairflow.models.options import PretrainedOptions
from pairflow.models.pretrained.fine_tuned import FineTuned
from pairflow.models.stored.subword_batches import Arrangement
from pairflow.pair_tasks.task import Task


class CrossEncoder(FineTuned):
    default_models = {  # noqa: RUF012
        "chinese": "google-bert/bert-base-chinese",
        "other": "cross-encoder/ms-marco-MiniLM-L6-v2",
    }

    def __init__(self, blueprint: Blueprint[PretrainedOptions]) -> None:
        super().__init__(blueprint)
        self.flag = nn.Parameter(torch.zeros(self.backbone.embedding_size))
        self.read_out = ReadOut(blueprint, self.backbone.size)
        self.symmetric = blueprint.task.symmetric

    @classmethod
    def arrangement(cls, task: Task) -> Arrangement:
        return "joined in either order" if task.symmetric else "joined"

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor, shared: Tensor) -> Tensor:
        states, mask = self.backbone(pieces, segments, sides, shared[:, :, None] * self.flag)
        # GPT reads from left to right, so only its last state has seen both texts.
        summary = last_state(states, mask) if self.backbone.is_causal else states[:, 0]
        if self.symmetric and not self.training:
            one_order, the_other = network.sides(summary)
            summary = (one_order + the_other) / 2
        return self.read_out(summary)
