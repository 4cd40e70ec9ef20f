"""Teaching a network's first layers the language of the questions, by guessing hidden tokens."""

from collections.abc import Callable
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from torch import nn

from pairflow.models.stored.batches import Batcher
from pairflow.models.stored.token_batches import PADDING, UNKNOWN
from pairflow.models.training.optimiser import Optimiser

_HIDDEN_SHARE = 0.2
_PEAK_RATE = 5e-3


def pretrain(
    network: Any,
    batcher: Batcher,
    batch_size: int,
    steps: int,
    generator: np.random.Generator,
    progress: Callable[[int], None],
) -> None:
    """Trains the network's `embed` and `encode` layers. No label is used."""
    embed, encode = network.embed, network.encode
    table = embed.tables[0].weight
    guess = nn.Linear(encode.size, embed.size).to(table.device)
    commonness = nn.Parameter(table.new_zeros(len(table)))
    parameters = chain(embed.parameters(), encode.parameters(), guess.parameters(), [commonness])
    optimiser = Optimiser(dict.fromkeys(parameters, 1.0), _PEAK_RATE, steps)
    epochs = (batcher.training_order(batch_size, generator) for _ in count())
    for rows in islice(chain.from_iterable(epochs), steps):
        batch = batcher.batch(rows)
        tokens, overlap = (
            torch.from_numpy(batch[n]).to(table.device) for n in ("tokens", "overlap")
        )
        answers = tokens[:, :, 0]
        hidden = (torch.rand_like(overlap[:, :, 0]) < _HIDDEN_SHARE) & (answers != PADDING)
        cover = hidden[:, :, None]
        states, mask = embed(tokens.masked_fill(cover, UNKNOWN), overlap.masked_fill(cover, 0))
        logits = guess(encode(states, mask)[hidden]) @ table.T + commonness
        nn.functional.cross_entropy(logits, answers[hidden]).backward()
        optimiser.step()
        progress(optimiser.done)
