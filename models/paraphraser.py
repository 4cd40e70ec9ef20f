"""A small sequence-to-sequence model that learns from matching pairs to reword a question."""

import re
from collections.abc import Callable
from itertools import chain, count, islice, takewhile

import numpy as np
import torch
from torch import Tensor, nn

from pairflow.models.layers.decoder import END, Decoder, Writing
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.stored.batches import order_for_training
from pairflow.models.stored.token_batches import FIRST_TOKEN, PADDING, UNKNOWN
from pairflow.models.training.optimiser import Optimiser
from pairflow.text.pairs import TextPairs

_SIZE, _BATCH_SIZE, _RATE = 96, 64, 6e-3
_EPOCHS, _MOST_STEPS = 20, 1_500
_HIDDEN_SHARE = 0.1  # so that it learns to copy a token that it knows nothing of
_SPACE_IN_CHINESE = re.compile(r" (?=[^\x00-\u2fff]|[^\w\s])|(?<=[^\x00-\u2fff]|') ")


class _Paraphraser(nn.Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.write, self.encode = Decoder(tokens, _SIZE), BiLstm(_SIZE, _SIZE)

    def read(self, source: Tensor) -> Writing:
        hidden = torch.rand(source.shape) < _HIDDEN_SHARE * self.training
        embedded = self.write.embed(source.masked_fill(hidden, UNKNOWN))
        return self.write.begin(
            source, self.encode(embedded, (source != PADDING)[:, :, None].float())
        )


def paraphrase(
    matches: TextPairs, rows: np.ndarray, most: int, seed: int, progress: Callable[[int, int], None]
) -> list[list[str]]:
    """Up to `most` wordings for each text at `rows`. Punctuation alone makes none new."""
    torch.manual_seed(seed)
    sequences, generator = matches.texts.tokens("char"), np.random.default_rng(seed)
    ids = torch.tensor(np.append(sequences.codes.astype(int) + FIRST_TOKEN, PADDING))

    def tokens(texts: np.ndarray) -> Tensor:
        return ids[sequences.places(texts, 1)]

    model = _Paraphraser(FIRST_TOKEN + len(sequences.types))
    sources, targets = np.append(matches.a, matches.b), np.append(matches.b, matches.a)
    steps = min(_EPOCHS * -(-len(sources) // _BATCH_SIZE), _MOST_STEPS)
    optimiser = Optimiser(dict.fromkeys(model.parameters(), 1.0), _RATE, steps)
    lengths = sequences.lengths[targets]
    epochs = (order_for_training(lengths, 0.15, _BATCH_SIZE, generator) for _ in count())
    for batch in islice(chain.from_iterable(epochs), steps):
        losses = model.write.losses(model.read(tokens(sources[batch])), tokens(targets[batch]))
        losses.mean().backward()
        optimiser.step()
        progress(optimiser.done, steps)

    names, known = [*[""] * FIRST_TOKEN, *sequences.types], set(map(_letters, matches.texts.seen()))
    wordings: list[list[str]] = [[] for _ in rows]
    for batch in order_for_training(sequences.lengths[rows], 0, _BATCH_SIZE, generator):
        found = model.write.beam_search(model.eval().read(tokens(rows[batch])), most + 2)
        for place, beams in zip(batch, found.tolist(), strict=True):
            texts = (_spell([names[t] for t in takewhile(END.__ne__, beam)]) for beam in beams)
            new = {_letters(text): text for text in [*texts][::-1]}
            wordings[place] = [new[key] for key in reversed(new) if key and key not in known][:most]
    return wordings


def _spell(tokens: list[str]) -> str:
    return _SPACE_IN_CHINESE.sub("", " ".join(tokens)).strip()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
