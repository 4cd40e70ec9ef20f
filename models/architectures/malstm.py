"""MaLSTM (Mueller and Thyagarajan, 2016): the Manhattan distance between two LSTM states."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import SimilarityReadOut
from pairflow.models.layers.pooling import last_state
from pairflow.models.network import Network, sides


class MaLstm(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.embed = TokenEmbedding(blueprint)
        self.encode = nn.LSTM(self.embed.size, blueprint.options.width, batch_first=True)
        self.read_out = SimilarityReadOut(blueprint)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        a, b = sides(last_state(self.encode(embedded)[0], mask))  # each [B, width]
        # The mean, since the exponential of a sum over this many units has no gradient left.
        return self.read_out(torch.exp(-4 * (a - b).abs().mean(1, keepdim=True)))
