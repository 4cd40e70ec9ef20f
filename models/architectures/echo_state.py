"""word2vec vectors into an echo state network: a fixed random RNN, and a trained read-out."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Matching, ReadOut
from pairflow.models.layers.pooling import masked_max, masked_mean
from pairflow.models.network import Network

_SPECTRAL_RADIUS = 0.5  # under 1, so that old input fades


class EchoState(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.reservoir = nn.RNN(self.embed.size, width, batch_first=True).requires_grad_(False)
        # The eigenvalues of a matrix drawn like this fill a circle of that radius.
        self.reservoir.get_parameter("weight_hh_l0").normal_(std=_SPECTRAL_RADIUS * width**-0.5)
        self.reservoir.get_parameter("weight_ih_l0").normal_(std=2 * self.embed.size**-0.5)
        self.match = Matching(blueprint, 2 * width)
        self.read_out = ReadOut(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.reservoir(embedded)[0]  # [2B, L, width]
        vectors = torch.cat([masked_max(states, mask), masked_mean(states, mask)], dim=1)
        return self.read_out(self.match(vectors))
