"""The small, fast network that learns a teacher's scores."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import Convolutions
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Alignment, Classifier, Matching
from pairflow.models.layers.pooling import masked_max
from pairflow.models.network import Network


class Student(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.encode = Convolutions(self.embed.size, width)
        self.align = Alignment(width, width, lean=True)
        self.compose = Convolutions(width, width)
        self.match = Matching(blueprint, width)
        self.classify = Classifier(blueprint, self.match.size, 2 * width)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        states = self.encode(embedded, mask)  # [2B, L, width]
        composed = self.compose(self.align(states, mask) + states, mask)
        return self.classify(self.match(masked_max(composed, mask)))
