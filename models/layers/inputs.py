"""The first layers: tokens and features to vectors."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.options import NetworkOptions
from pairflow.models.stored.token_batches import PADDING


class TokenEmbedding(nn.Module):
    """Each channel's vector and overlap flag, added up."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        options = blueprint.options
        self.size = blueprint.vectors[0].shape[1]
        self.tables = nn.ModuleList(
            nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=options.freeze_vectors)
            for vectors in blueprint.vectors
        )
        self.flags = None
        if options.overlap_flags:
            self.flags = nn.Linear(len(self.tables), self.size, bias=False)
            nn.init.normal_(self.flags.weight, std=0.3)
        self.dropout = Dropout(options.dropout)

    def forward(self, tokens: Tensor, overlap: Tensor) -> tuple[Tensor, Tensor]:
        """States [N, L, size], and the mask [N, L, 1] that is 1 on tokens and 0 on padding."""
        mask = (tokens[:, :, :1] != PADDING).float()
        states = self.tables[0](tokens[:, :, 0])
        for channel in range(1, len(self.tables)):
            states = states + self.tables[channel](tokens[:, :, channel])
        if self.flags:
            states = states + self.flags(overlap)
        return self.dropout(states) * mask, mask


class FeatureEmbedding(nn.Module):
    def __init__(self, blueprint: Blueprint[NetworkOptions]) -> None:
        super().__init__()
        features = torch.tensor(blueprint.features)
        self.size = blueprint.options.width
        self.mean = nn.Buffer(features.mean(dim=0))
        self.spread = nn.Buffer(features.std(dim=0).clamp(min=0.05))
        self.project = nn.Linear(features.shape[1], self.size)

    def forward(self, features: Tensor) -> Tensor:
        # Clamped, so that a freak text cannot push the network far outside what it has seen.
        return self.project(((features - self.mean) / self.spread).clamp(-5, 5)).relu()


class Dropout(nn.Module):
    """Drops the same units at every step of a text, which needs far fewer random numbers."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.rate)
