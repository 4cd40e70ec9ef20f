"""Pairwise word interaction (He and Lin, 2016): a CNN over grids of token similarities."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching, affinities, unit_length
from pairflow.models.layers.pooling import masked_softmax, max_min_mean
from pairflow.models.network import Network, partners

_CHANNELS = 16
_DILATIONS = (1, 2)
_GRIDS = 7
_FOCUS_SHARPNESS = 8


class WordInteraction(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.embed = TokenEmbedding(blueprint)
        self.encode = BiLstm(self.embed.size, blueprint.options.width)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, _CHANNELS, 3, padding=dilation, dilation=dilation)
            for inputs, dilation in zip((_GRIDS, _CHANNELS), _DILATIONS, strict=True)
        )
        self.match = Matching(blueprint, 3 * _CHANNELS)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        views = [embedded, *self.encode(embedded, mask).chunk(2, dim=2)]  # own, ahead, behind
        cosines = [affinities(unit_length(view)) for view in views]  # each [2B, L, L]
        products = [affinities(view) * view.shape[2] ** -0.5 for view in views]
        across = partners(mask).transpose(1, 2)
        # The focus is high where two tokens are each other's best match.
        alike = _FOCUS_SHARPNESS * (cosines[1] + cosines[2])
        focus = masked_softmax(alike, across, dim=2) * masked_softmax(alike, mask, dim=1)
        inside = (mask * across)[:, None]
        grids = torch.stack([*cosines, *products, focus], dim=1) * inside
        for convolve in self.convolutions:
            grids = convolve(grids).relu() * inside  # [2B, channels, L, L]
        best = grids.max(dim=3).values.transpose(1, 2)  # each token's best match
        return self.classify(self.match(max_min_mean(best, mask).flatten(1)))
