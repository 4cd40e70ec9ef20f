"""Match-LSTM (Wang and Jiang, 2017), with the gated attention of R-NET."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Attention, Classifier, Matching
from pairflow.models.layers.pooling import masked_max
from pairflow.models.network import Network


class MatchLstm(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.encode = BiLstm(self.embed.size, width)
        self.attend = Attention(width)
        self.gate = nn.Linear(2 * width, 2 * width, bias=False)
        self.read = BiLstm(2 * width, width)
        self.match = Matching(blueprint, width)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.encode(embedded, mask)  # [2B, L, width]
        met = torch.cat([states, self.attend(states, mask)], dim=2)
        matched = self.read(met * self.gate(met).sigmoid(), mask)
        return self.classify(self.match(masked_max(matched, mask)))
