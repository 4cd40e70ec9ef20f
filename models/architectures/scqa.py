"""SCQA (Das et al., 2016): a Siamese CNN's cosine, blended with BM25."""

import torch
from torch import Tensor, nn

from pairflow.features.featurizer import BM25_COLUMN
from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import SimilarityReadOut, cosine
from pairflow.models.layers.pooling import masked_max
from pairflow.models.network import Network, sides


class Scqa(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.lower = Convolutions(self.embed.size, width)
        self.upper = Convolutions(width, width)
        self.project = nn.Linear(width, width, bias=False)
        self.read_out = SimilarityReadOut(blueprint, 2)

    def forward(self, tokens: Tensor, overlap: Tensor, features: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.upper(self.lower(embedded, mask), mask)  # [2B, L, width]
        learned = cosine(*sides(self.project(masked_max(states, mask))))
        lexical = features[:, BM25_COLUMN : BM25_COLUMN + 1]
        return self.read_out(torch.cat([learned, lexical], dim=1))
