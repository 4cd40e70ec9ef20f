"""A feed-forward network on the hand-made features alone."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.inputs import FeatureEmbedding
from pairflow.models.layers.matching import Classifier
from pairflow.models.network import Network
from pairflow.models.options import NetworkOptions


class FeaturesOnly(Network):
    def __init__(self, blueprint: Blueprint[NetworkOptions]) -> None:
        super().__init__(blueprint)
        self.describe = FeatureEmbedding(blueprint)
        self.classify = Classifier(blueprint, self.describe.size)

    def forward(self, features: Tensor) -> Tensor:
        return self.classify(self.describe(features))
