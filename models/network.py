"""The base of every neural architecture."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from pairflow.settings.candidates import Candidate


@dataclass(frozen=True)
class Blueprint:
    """What a network is built from."""

    options: Candidate
    vectors: list[np.ndarray]
    """Starting vectors for each channel, a row for each token id."""
    features: np.ndarray
    """The training pairs' dense features, for scaling. Empty unless the network uses them."""


class Network(nn.Module):
    """`forward` takes what it needs of a batch (see `Batcher`) and returns one logit a pair.

    It must give the same logit when the questions are swapped, and ignore padding.
    """

    uses_tokens: ClassVar[bool] = True
    uses_features: ClassVar[bool] = False

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()


def sides(both: Tensor) -> tuple[Tensor, Tensor]:
    """[2B, ...] to the first questions and the second, each [B, ...]."""
    half = both.shape[0] // 2
    return both[:half], both[half:]
