"""One encoder for both questions, then a comparison of the two vectors."""

from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import build_encoder
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Matching
from pairflow.models.layers.pooling import Pooling
from pairflow.models.options import SiameseOptions

_WINDOWS = (1, 3, 5)


class Siamese(nn.Module):
    def __init__(self, blueprint: Blueprint[SiameseOptions]) -> None:
        super().__init__()
        options = blueprint.options
        self.embed = TokenEmbedding(blueprint)
        self.encode = build_encoder(options.encoder, self.embed.size, options.width, _WINDOWS)
        self.pool = Pooling(options.pooling, self.encode.size)
        self.match = Matching(blueprint, self.pool.size, options.matching)
        self.size = self.match.size

    def forward(self, tokens: Tensor, overlap: Tensor) -> Tensor:
        states, mask = self.embed(tokens, overlap)
        return self.match(self.pool(self.encode(states, mask), mask))  # [B, size]
