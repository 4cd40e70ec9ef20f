"""AdamW over one cycle of the learning rate."""

from collections.abc import Iterable

import torch
from torch import nn

_WARM_UP = 0.1
_LARGEST_GRADIENT = 2.0


class Optimiser:
    def __init__(self, parameters: Iterable[nn.Parameter], peak_rate: float, steps: int) -> None:
        self.steps, self.done = steps, 0
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._peak_rate = peak_rate
        self._adam = torch.optim.AdamW(self._parameters, fused=True)

    def step(self) -> None:
        """Applies the gradients, then clears them."""
        share = self.done / self.steps
        rate = min(0.05 + 0.95 * share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        self._adam.param_groups[0]["lr"] = self._peak_rate * rate
        nn.utils.clip_grad_norm_(self._parameters, _LARGEST_GRADIENT, foreach=True)
        self._adam.step()
        self._adam.zero_grad()
        self.done += 1
