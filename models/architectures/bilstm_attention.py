"""A Siamese BiLSTM, pooled by self-attention."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching
from pairflow.models.layers.pooling import AttentionPooling
from pairflow.models.network import Network
from pairflow.models.options import MatchingOptions


class BiLstmAttention(Network):
    def __init__(self, blueprint: Blueprint[MatchingOptions]) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.embed = TokenEmbedding(blueprint)
        self.encode = BiLstm(self.embed.size, options.width)
        self.pool = AttentionPooling(self.encode.size)
        self.match = Matching(blueprint, self.pool.size, options.matching)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        states, mask = self.embed(tokens, overlap)
        vectors = self.pool(self.encode(states, mask), mask)  # [2B, views * width]
        return self.classify(self.match(vectors))
