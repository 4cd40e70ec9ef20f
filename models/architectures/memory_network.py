"""An end-to-end memory network (Sukhbaatar et al., 2015): each text queries the other's tokens."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching
from pairflow.models.layers.pooling import masked_max, masked_softmax
from pairflow.models.network import Network, partners

_HOPS = 3


class MemoryNetwork(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.keys = Convolutions(self.embed.size, width)
        self.values = Convolutions(self.embed.size, width)
        self.update = nn.Linear(width, width)  # shared by the hops
        self.match = Matching(blueprint, 2 * width)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        keys, values = self.keys(embedded, mask), self.values(embedded, mask)  # [2B, L, width]
        query = first_query = masked_max(keys, mask)
        keys, values, mask = map(partners, (keys, values, mask))
        for _ in range(_HOPS):
            weights = masked_softmax(keys @ query[:, :, None] * keys.shape[2] ** -0.5, mask, dim=1)
            query = self.update(query) + (weights * values).sum(dim=1)
        return self.classify(self.match(torch.cat([first_query, query], dim=1)))
