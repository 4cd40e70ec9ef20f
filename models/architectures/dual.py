"""DualTextCNN, DualBiLSTM and DualBiLSTMCNN: one Siamese network with three encoders."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import Classifier
from pairflow.models.layers.siamese import Siamese
from pairflow.models.network import Network


class Dual(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.compare = Siamese(blueprint, options.encoder)
        self.classify = Classifier(blueprint, self.compare.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        return self.classify(self.compare(tokens, overlap))
