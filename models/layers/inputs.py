"""The first layers: tokens and features to vectors."""

import numpy as np
import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import affinities, unit_length
from pairflow.models.options import NetworkOptions
from pairflow.models.stored.token_batches import PADDING
from pairflow.text.lexicon import CHARACTER_SHARE

_LEXICON_LENGTH = 3.5


class TokenEmbedding(nn.Module):
    """Each channel's vector and overlap flag, and what the lexicon knows, added up."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        options = blueprint.options
        self.size = blueprint.vectors[0].shape[1]
        self.tables = nn.ModuleList(
            nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=options.freeze_vectors)
            for vectors in blueprint.vectors
        )
        self.lexicon: Tensor | None
        self.register_buffer("lexicon", _resized(blueprint.lexicon, self.size))
        self.flags = None
        if options.overlap_flags:
            count = len(self.tables) + 4 * (self.lexicon is not None)
            self.flags = nn.Linear(count, self.size, bias=False)
            nn.init.normal_(self.flags.weight, std=0.3)
        self.dropout = Dropout(options.dropout)

    def forward(self, tokens: Tensor, overlap: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """States [N, L, size], and the mask [N, L, 1] that is 1 on tokens and 0 on padding."""
        mask = (tokens[:, :, :1] != PADDING).float()
        states = self.tables[0](tokens[:, :, 0])
        for channel in range(1, len(self.tables)):
            states = states + self.tables[channel](tokens[:, :, channel])
        if self.lexicon is not None:
            rows = tokens[:, :, len(self.tables)], tokens[:, :, len(self.tables) + 1]
            word, own = (nn.functional.embedding(each, self.lexicon).float() for each in rows)
            meanings = unit_length(word + CHARACTER_SHARE * own) * mask
            states = states + _LEXICON_LENGTH * meanings
            if overlap is not None:
                # Padding's cosine is 0, so the best is held to that, with padding or without.
                closest = affinities(meanings).max(dim=2, keepdim=True).values.relu()
                overlap = torch.cat([overlap, 2 * closest - 1], dim=2)
        if self.flags:
            states = states + self.flags(overlap)
        return self.dropout(states) * mask, mask


def _resized(vectors: np.ndarray | None, size: int) -> Tensor | None:
    """The lexicon's first dimensions are its most telling ones."""
    if vectors is None:
        return None
    return nn.functional.pad(torch.tensor(vectors), (0, size - vectors.shape[1])).contiguous()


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
