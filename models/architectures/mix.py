"""Hand-made features beside a Siamese CNN, BiLSTM or both."""

import torch
from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.inputs import FeatureEmbedding
from pairflow.models.layers.matching import Classifier
from pairflow.models.layers.siamese import Siamese
from pairflow.models.network import Network
from pairflow.models.options import SiameseOptions


class Mix(Network):
    def __init__(self, blueprint: Blueprint[SiameseOptions]) -> None:
        super().__init__(blueprint)
        self.compare = Siamese(blueprint)
        self.describe = FeatureEmbedding(blueprint)
        size = self.compare.size + self.describe.size
        self.classify = Classifier(blueprint, size)

    def forward(self, tokens: Tensor, overlap: Tensor, features: Tensor) -> Tensor:
        evidence = [self.compare(tokens, overlap), self.describe(features)]
        return self.classify(torch.cat(evidence, dim=1))
