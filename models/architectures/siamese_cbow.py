"""Siamese CBOW (Kenter et al., 2016): the cosine of averaged token vectors."""

from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import SimilarityReadOut, cosine
from pairflow.models.layers.pooling import masked_mean
from pairflow.models.network import Network, sides


class SiameseCbow(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.embed = TokenEmbedding(blueprint)
        self.read_out = SimilarityReadOut(blueprint)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        vectors = masked_mean(*self.embed(tokens, overlap))  # [2B, size]
        return self.read_out(cosine(*sides(vectors)))
