"""Enhanced sequential inference (Chen et al., 2017), with a symmetric head."""

import torch
from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import build_encoder
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Alignment, Classifier, Matching
from pairflow.models.layers.pooling import Pooling, masked_mean
from pairflow.models.network import Network
from pairflow.models.options import EsimOptions


class Esim(Network):
    def __init__(self, blueprint: Blueprint[EsimOptions]) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.embed = TokenEmbedding(blueprint)
        self.encode = build_encoder(options.encoder, self.embed.size, options.width)
        self.align = Alignment(self.embed.size + self.encode.size, options.width)
        self.compose = build_encoder(options.encoder, options.width, options.width)
        self.pool = Pooling(options.pooling, self.compose.size)
        self.match = Matching(blueprint, self.pool.size + self.compose.size)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)  # [2B, L, size]
        # Attending to a token's own vector as well as its context lets equal tokens align.
        states = torch.cat([embedded, self.encode(embedded, mask)], dim=2)
        composed = self.compose(self.align(states, mask), mask)  # [2B, L, width]
        vectors = torch.cat([self.pool(composed, mask), masked_mean(composed, mask)], dim=1)
        return self.classify(self.match(vectors))
