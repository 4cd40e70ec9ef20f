"""Shortcut-stacked sentence encoders (Nie and Bansal, 2017)."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching
from pairflow.models.layers.pooling import Pooling
from pairflow.models.network import Network
from pairflow.models.options import StackedOptions

_LAYERS = 3


class ShortcutStacked(Network):
    """Each layer reads the embeddings and all outputs below: side by side, or summed."""

    def __init__(self, blueprint: Blueprint[StackedOptions]) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.residual = options.shortcuts == "residual"
        self.embed = TokenEmbedding(blueprint)
        below = [min(depth, 1) if self.residual else depth for depth in range(_LAYERS)]
        self.layers = nn.ModuleList(
            BiLstm(self.embed.size + count * options.width, options.width) for count in below
        )
        self.pool = Pooling(options.pooling, options.width)
        self.match = Matching(blueprint, self.pool.size)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        below: list[Tensor] = []
        for layer in self.layers:
            states = layer(torch.cat([embedded, *below], dim=2), mask)  # [2B, L, width]
            below = [below[0] + states] if self.residual and below else [*below, states]
        return self.classify(self.match(self.pool(below[-1], mask)))
