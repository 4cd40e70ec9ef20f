"""Comparing the two questions. Nothing here changes when they are swapped."""

import torch
from torch import Tensor, nn

from pairflow.models.layers.pooling import FAR_BELOW
from pairflow.models.network import sides


class Matching(nn.Module):
    """Question vectors [2B, inputs] to [B, size].

    `additive` takes their sum and distance, `multiply` a low-rank bilinear form, and `three_way`
    their sum, distance and product.
    """

    def __init__(self, kind: str, inputs: int) -> None:
        super().__init__()
        self.kind = kind
        self.size = inputs * {"additive": 2, "multiply": 1, "three_way": 3}[kind]
        if kind == "multiply":
            self.left, self.right = nn.Linear(inputs, inputs), nn.Linear(inputs, inputs)

    def forward(self, vectors: Tensor) -> Tensor:
        if self.kind == "multiply":
            (left_a, left_b), (right_a, right_b) = map(
                sides, (self.left(vectors), self.right(vectors))
            )
            return left_a * right_b + left_b * right_a
        a, b = sides(vectors)
        product = [a * b] if self.kind == "three_way" else []
        return torch.cat([a + b, (a - b).abs(), *product], dim=1)


class Alignment(nn.Module):
    """Each token set against what it attends to in the other question.

    A `lean` one takes only their difference and product, for half the arithmetic.
    """

    def __init__(self, inputs: int, size: int, *, lean: bool = False) -> None:
        super().__init__()
        self.lean = lean
        self.sharpness = nn.Parameter(torch.tensor(2 * inputs**-0.5))
        self.compare = nn.Linear((2 if lean else 4) * inputs, size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        others, others_mask = (torch.cat(sides(both)[::-1]) for both in (states, mask))
        affinity = states @ others.transpose(1, 2) * self.sharpness  # [2B, L, L]
        aligned = (affinity + FAR_BELOW * (1 - others_mask.transpose(1, 2))).softmax(dim=2) @ others
        themselves = [] if self.lean else [states, aligned]
        enhanced = torch.cat([*themselves, states - aligned, states * aligned], dim=2)
        return self.compare(enhanced).relu() * mask


class Classifier(nn.Sequential):
    """[B, inputs] to logits [B]."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__(
            nn.Dropout(dropout),
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, 1),
            nn.Flatten(0),
        )
