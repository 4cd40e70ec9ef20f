"""Comparing the two questions. In a symmetric task, swapping them changes nothing here."""

import torch
from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.pooling import masked_softmax
from pairflow.models.network import partners, sides
from pairflow.models.options import GradientOptions, NetworkOptions

# A similarity spans about 1, and a logit several times that.
_SIMILARITY_SCALE = 8
_USUAL_SIMILARITY = 0.7


def unit_length(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(dim=-1, keepdim=True) + 1e-6).rsqrt()


def cosine(a: Tensor, b: Tensor) -> Tensor:
    """Over the last axis, which stays with a size of 1."""
    return (unit_length(a) * unit_length(b)).sum(dim=-1, keepdim=True)


def affinities(states: Tensor) -> Tensor:
    """[2B, L, L]: the product of each token's state with each of the other question's."""
    return states @ partners(states).transpose(1, 2)


class Matching(nn.Module):
    """Question vectors [2B, inputs] to [B, size].

    `additive` takes their sum and distance, `multiply` a low-rank bilinear form, and `three_way`
    their sum, distance and product. A directional task also gets their signed difference.
    """

    def __init__(
        self, blueprint: Blueprint[GradientOptions], inputs: int, kind: str = "three_way"
    ) -> None:
        super().__init__()
        self.kind, self.directional = kind, not blueprint.task.symmetric
        self.size = inputs * (
            {"additive": 2, "multiply": 1, "three_way": 3}[kind] + self.directional
        )
        if kind == "multiply":
            self.left, self.right = nn.Linear(inputs, inputs), nn.Linear(inputs, inputs)

    def forward(self, vectors: Tensor) -> Tensor:
        a, b = sides(vectors)
        signed = [a - b] if self.directional else []
        if self.kind == "multiply":
            (left_a, left_b), (right_a, right_b) = map(
                sides, (self.left(vectors), self.right(vectors))
            )
            return torch.cat([left_a * right_b + left_b * right_a, *signed], dim=1)
        product = [a * b] if self.kind == "three_way" else []
        return torch.cat([a + b, (a - b).abs(), *product, *signed], dim=1)


class Attention(nn.Module):
    """For each token, a mean of the other question's states, weighted towards those like it."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor(2 * inputs**-0.5))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        affinity = affinities(states) * self.sharpness
        return masked_softmax(affinity, partners(mask).transpose(1, 2), dim=2) @ partners(states)


class Alignment(nn.Module):
    """Each token set against what it attends to in the other question.

    A `lean` one takes only their difference and product, for half the arithmetic.
    """

    def __init__(self, inputs: int, size: int, *, lean: bool = False) -> None:
        super().__init__()
        self.lean = lean
        self.attend = Attention(inputs)
        self.compare = nn.Linear((2 if lean else 4) * inputs, size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        aligned = self.attend(states, mask)
        themselves = [] if self.lean else [states, aligned]
        enhanced = torch.cat([*themselves, states - aligned, states * aligned], dim=2)
        return self.compare(enhanced).relu() * mask


class ReadOut(nn.Linear):
    """[B, inputs] to logits: [B], or [B, classes]."""

    def __init__(self, blueprint: Blueprint[GradientOptions], inputs: int) -> None:
        super().__init__(inputs, blueprint.task.outputs)

    def forward(self, input: Tensor) -> Tensor:
        logits = super().forward(input)
        return logits if self.out_features > 1 else logits.flatten()


class SimilarityReadOut(ReadOut):
    """For inputs that are at most 1, and higher where the texts are alike."""

    def __init__(self, blueprint: Blueprint[GradientOptions], inputs: int = 1) -> None:
        super().__init__(blueprint, inputs)
        nn.init.uniform_(self.weight, 0.5 / inputs, 1 / inputs)  # no wrong sign to unlearn

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(_SIMILARITY_SCALE * (input - _USUAL_SIMILARITY))


class Classifier(nn.Sequential):
    """A read-out behind one hidden layer."""

    def __init__(
        self, blueprint: Blueprint[NetworkOptions], inputs: int, width: int | None = None
    ) -> None:
        width, dropout = width or blueprint.options.width, blueprint.options.dropout
        super().__init__(
            nn.Dropout(dropout),
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            ReadOut(blueprint, width),
        )
