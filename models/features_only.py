"""A feed-forward network on the hand-made features alone."""

from torch import Tensor

from pairflow.models.layers.inputs import FeatureEmbedding
from pairflow.models.layers.matching import Classifier
from pairflow.models.network import Blueprint, Network


class FeaturesOnly(Network):
    uses_tokens = False
    uses_features = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.describe = FeatureEmbedding(blueprint)
        self.classify = Classifier(self.describe.size, options.width, options.dropout)

    def forward(self, features: Tensor) -> Tensor:
        return self.classify(self.describe(features))
