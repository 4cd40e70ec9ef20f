"""Giving each token its context: [N, L, inputs] to [N, L, size], with zeros on padding."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pairflow.models.layers.pooling import masked_softmax


class Convolutions(nn.Module):
    """A batch is read as one picture, a row for each text. `Conv1d` would take them one by one."""

    def __init__(
        self,
        inputs: int,
        size: int,
        windows: tuple[int, ...] = (3,),
        activation: Callable[[Tensor], Tensor] = torch.relu,
    ) -> None:
        super().__init__()
        self.activation = activation
        self.size = size * len(windows)
        self.filters = nn.ModuleList(
            nn.Conv2d(inputs, size, (1, window), padding=(0, window // 2)) for window in windows
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        picture = states[None].permute(0, 3, 1, 2)  # [1, inputs, N, L]
        outputs = [convolve(picture).permute(0, 2, 3, 1).squeeze(0) for convolve in self.filters]
        return self.activation(torch.cat(outputs, dim=2) if outputs[1:] else outputs[0]) * mask


class DimensionConvolutions(nn.Module):
    """A filter over three tokens for each dimension by itself."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.filters = nn.Parameter(torch.randn(3, size) * 3**-0.5)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        padded, (before, own, after) = nn.functional.pad(states, (0, 0, 1, 1)), self.filters
        return (padded[:, :-2] * before + states * own + padded[:, 2:] * after).tanh() * mask


class BiLstm(nn.Module):
    """The backward LSTM reads each text reversed in place, so padding always comes last.

    That gives what packed sequences would, on the fast path that they do not take on a CPU.
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.forwards = nn.LSTM(inputs, size // 2, batch_first=True)
        self.backwards = nn.LSTM(inputs, size // 2, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        ahead, _ = self.forwards(states)
        behind, _ = self.backwards(_reverse(states, mask))
        return torch.cat([ahead, _reverse(behind, mask)], dim=2) * mask


def _reverse(states: Tensor, mask: Tensor) -> Tensor:
    count, length, size = states.shape
    steps = torch.arange(length, device=states.device)
    sources = (mask.sum(dim=1).long() - 1 - steps).clamp(min=0)  # [N, L]
    starts = torch.arange(count, device=states.device)[:, None] * length
    flat = states.reshape(-1, size).index_select(0, (sources + starts).reshape(-1))
    return flat.reshape(count, length, size)


class RecurrentMemory(nn.Module):
    """A BiLSTM whose states attend to the tokens just read, through a gate (Tran et al., 2016)."""

    reach = 8

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.read = BiLstm(inputs, size)
        self.keys, self.values = nn.Linear(inputs, size), nn.Linear(inputs, size)
        self.by_distance = nn.Parameter(torch.zeros(self.reach))
        self.gate = nn.Linear(2 * size, size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        hidden, steps = self.read(states, mask), torch.arange(states.shape[1], device=mask.device)
        distances = steps[:, None] - steps  # [L, L]
        held = distances.clamp(0, self.reach - 1)
        affinity = hidden @ self.keys(states).transpose(1, 2) + self.by_distance[held]
        recalled = masked_softmax(affinity, (distances == held).float(), 2) @ self.values(states)
        share = self.gate(torch.cat([hidden, recalled], dim=2)).sigmoid()
        return (hidden + share * (recalled.tanh() - hidden)) * mask


class SideBySide(nn.Module):
    def __init__(self, *encoders: Convolutions | BiLstm) -> None:
        super().__init__()
        self.size = sum(encoder.size for encoder in encoders)
        self.encoders = nn.ModuleList(encoders)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([encoder(states, mask) for encoder in self.encoders], dim=2)


Encoder = Convolutions | BiLstm | RecurrentMemory | SideBySide


def build_encoder(kind: str, inputs: int, size: int, windows: tuple[int, ...] = (3,)) -> Encoder:
    if kind == "memory":
        return RecurrentMemory(inputs, size)
    if kind == "both":
        return SideBySide(Convolutions(inputs, size, windows), BiLstm(inputs, size))
    return Convolutions(inputs, size, windows) if kind == "cnn" else BiLstm(inputs, size)
