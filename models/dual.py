"""DualTextCNN, DualBiLSTM and DualBiLSTMCNN: one Siamese network with three encoders."""

from torch import Tensor

from pairflow.models.layers.matching import Classifier
from pairflow.models.layers.siamese import Siamese
from pairflow.models.network import Blueprint, Network


class Dual(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.compare = Siamese(blueprint, options.encoder)
        self.classify = Classifier(self.compare.size, options.width, options.dropout)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        return self.classify(self.compare(tokens, overlap))
