"""DualTextCNN, DualBiLSTM and DualBiLSTMCNN: one Siamese network with three encoders."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import Classifier
from pairflow.models.layers.siamese import Siamese
from pairflow.models.network import Network
from pairflow.models.options import SiameseOptions


class Dual(Network):
    def __init__(self, blueprint: Blueprint[SiameseOptions]) -> None:
        super().__init__(blueprint)
        self.compare = Siamese(blueprint)
        self.classify = Classifier(blueprint, self.compare.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        return self.classify(self.compare(tokens, overlap))
