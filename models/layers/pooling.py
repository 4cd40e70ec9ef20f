"""Token states [N, L, inputs] to one vector [N, size] for each text."""

import torch
from torch import Tensor, nn

from pairflow.models.stored.token_batches import MIN_LENGTH

_FAR_BELOW = -1e4
_CHUNKS = 3


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    return (states + _FAR_BELOW * (1 - mask)).max(dim=1).values * mask.max(dim=1).values


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)


def max_min_mean(states: Tensor, mask: Tensor) -> Tensor:
    """[N, 3, inputs]."""
    pooled = [masked_max(states, mask), -masked_max(-states, mask), masked_mean(states, mask)]
    return torch.stack(pooled, dim=1)


def masked_softmax(values: Tensor, mask: Tensor, dim: int) -> Tensor:
    return (values + _FAR_BELOW * (1 - mask)).softmax(dim=dim)


def last_state(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask * (mask.cumsum(dim=1) == mask.sum(dim=1, keepdim=True))).sum(dim=1)


class Pooling(nn.Module):
    def __init__(self, kind: str, inputs: int) -> None:
        super().__init__()
        self.kind = kind
        self.size = inputs * {"max": 1, "k_max": MIN_LENGTH, "chunk_max": _CHUNKS}[kind]

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.kind == "k_max":
            largest = (states + _FAR_BELOW * (1 - mask)).topk(MIN_LENGTH, dim=1).values
            return (largest * mask[:, :MIN_LENGTH]).flatten(1)
        if self.kind == "chunk_max":  # thirds of each text's own length
            steps, lengths = mask.cumsum(dim=1) - 1, mask.sum(dim=1, keepdim=True).clamp(min=1)
            chunks = torch.floor((steps * _CHUNKS + 0.5) / lengths)
            maxima = [masked_max(states, mask * (chunks == chunk)) for chunk in range(_CHUNKS)]
            return torch.cat(maxima, dim=1)
        return masked_max(states, mask)


class Relevance(nn.Sequential):
    """How much each token matters, in each of some views: [N, L, views]."""

    def __init__(self, inputs: int, views: int) -> None:
        super().__init__(nn.Linear(inputs, inputs), nn.Tanh(), nn.Linear(inputs, views, bias=False))


class AttentionPooling(nn.Module):
    """Self-attention: a few learned weightings of the tokens."""

    def __init__(self, inputs: int, views: int = 4) -> None:
        super().__init__()
        self.size = inputs * views
        self.relevance = Relevance(inputs, views)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        weights = masked_softmax(self.relevance(states), mask, dim=1)  # [N, L, views]
        return (weights.transpose(1, 2) @ states).flatten(1)
