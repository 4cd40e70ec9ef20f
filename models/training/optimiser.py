"""AdamW over one cycle of the learning rate."""

import torch
from torch import nn

_WARM_UP = 0.1
_LARGEST_GRADIENT = 2.0


class Optimiser:
    def __init__(
        self, shares: dict[nn.Parameter, float], peak_rate: float, steps: int, prior: float = 0
    ) -> None:
        """`shares` gives each parameter's rate as a multiple of the common one.

        At the peak rate, each step goes the share `prior` of the way back to the first weights.
        """
        self.steps, self.done, self._prior = steps, 0, prior
        self._parameters = [parameter for parameter in shares if parameter.requires_grad]
        self._starts = [(p.data, p.data.clone()) for p in self._parameters if prior]
        groups = [
            {
                "params": [p for p in self._parameters if shares[p] == share],
                "peak": peak_rate * share,
            }
            for share in sorted(set(shares.values()))
        ]
        self._adam = torch.optim.AdamW(groups, fused=True)

    def step(self) -> None:
        """Applies the gradients, then clears them."""
        share = self.done / self.steps
        rate = min(0.05 + 0.95 * share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        for group in self._adam.param_groups:
            group["lr"] = group["peak"] * rate
        nn.utils.clip_grad_norm_(self._parameters, _LARGEST_GRADIENT, foreach=True)
        self._adam.step()
        for weights, start in self._starts:
            weights.lerp_(start, self._prior * rate)
        self._adam.zero_grad()
        self.done += 1
