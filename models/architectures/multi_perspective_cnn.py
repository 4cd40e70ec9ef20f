"""Multi-perspective CNN (He et al., 2015): several filters, poolings and distances at once."""

import torch
from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions, DimensionConvolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching, cosine
from pairflow.models.layers.pooling import max_min_mean
from pairflow.models.network import Network, sides

_WINDOWS = (1, 3, 5)
_POOLINGS = 3


class MultiPerspectiveCnn(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.width = blueprint.options.width // 2
        self.embed = TokenEmbedding(blueprint)
        self.whole = Convolutions(self.embed.size, self.width, _WINDOWS, torch.tanh)
        self.by_dimension = DimensionConvolutions(self.embed.size)
        self.match = Matching(
            blueprint, _POOLINGS * (self.whole.size + self.embed.size), "additive"
        )
        distances = 2 * _POOLINGS * (len(_WINDOWS) + self.width)
        self.classify = Classifier(blueprint, self.match.size + distances)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        whole = max_min_mean(self.whole(embedded, mask), mask)  # [2B, poolings, windows * width]
        by_dimension = max_min_mean(self.by_dimension(embedded, mask), mask)
        regions = whole.reshape(-1, _POOLINGS, len(_WINDOWS), self.width)
        evidence = [
            self.match(torch.cat([whole, by_dimension], dim=2).flatten(1)),
            _distances(regions),  # each window, over the filters
            _distances(regions.transpose(2, 3)),  # each filter, over the windows
        ]
        return self.classify(torch.cat(evidence, dim=1))


def _distances(regions: Tensor) -> Tensor:
    a, b = sides(regions)
    return torch.cat([cosine(a, b), (a - b).square().mean(dim=3, keepdim=True)], dim=3).flatten(1)
