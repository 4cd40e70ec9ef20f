"""Attention-over-attention (Cui et al., 2017): one attention weighs the columns of another."""

import torch
from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching, affinities
from pairflow.models.layers.pooling import masked_max, masked_mean, masked_softmax
from pairflow.models.network import Network, partners


class AttentionOverAttention(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.embed = TokenEmbedding(blueprint)
        self.encode = BiLstm(self.embed.size, blueprint.options.width)
        self.match = Matching(blueprint, 2 * self.encode.size)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.encode(embedded, mask)  # [2B, L, width]
        grid = affinities(states)  # [2B, own tokens, the other's tokens]
        over_own = masked_softmax(grid, mask, dim=1)
        over_other = masked_mean(masked_softmax(grid, partners(mask).transpose(1, 2), dim=2), mask)
        attended = (over_own @ over_other[:, :, None] * states).sum(dim=1)  # [2B, width]
        return self.classify(self.match(torch.cat([attended, masked_max(states, mask)], dim=1)))
