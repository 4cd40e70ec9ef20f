"""A small network that gives each text a vector, by which its likely matches are found."""

import numpy as np
import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.pooling import masked_max, masked_mean
from pairflow.models.model import Job
from pairflow.models.options import Candidate
from pairflow.models.training.contrastive import SmallContrastive

_PAIRS_TO_SEE = 100_000


class SmallEncoder(SmallContrastive):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.encode = Convolutions(self.embed.size, width)
        self.weigh = nn.Linear(width, 1)
        self.project = nn.Linear(width, width)

    @classmethod
    def settle(cls, job: Job) -> Candidate:
        epochs = int(np.clip(round(_PAIRS_TO_SEE / len(job.train.inputs)), 2, 10))
        return job.candidate.where_null(epochs=epochs, batch_size=128)

    def forward(self, tokens: Tensor) -> Tensor:
        embedded, mask = self.embed(self.thinned(tokens))
        states = self.encode(embedded, mask)
        # The tokens' own vectors carry the lexicon's knowledge of words that training never had.
        plain = masked_mean(embedded * 2 * self.weigh(states).sigmoid(), mask)
        return nn.functional.normalize(
            torch.cat([plain, self.project(masked_max(states, mask))], 1)
        )
