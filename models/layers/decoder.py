"""Writing a text token by token, with attention, a pointer and coverage (See et al., 2017)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pairflow.models.layers.pooling import masked_mean, masked_softmax
from pairflow.models.stored.token_batches import PADDING

# A text is written after one padding token, and ends with the next.
START = END = PADDING


class Writing(NamedTuple):
    """How far N texts have been written."""

    source: Tensor
    """[N, L], the tokens of the texts that were read."""
    states: Tensor
    """[N, L, size], the encoder's."""
    hidden: Tensor
    context: Tensor
    coverage: Tensor
    """[N, L], how much attention each token has had."""

    def take(self, rows: Tensor) -> Writing:
        return Writing(*(each[rows] for each in self))


class Decoder(nn.Module):
    def __init__(self, tokens: int, size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(tokens, size)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.cell = nn.GRUCell(2 * size, size)
        self.query = nn.Linear(size, size)
        self.weariness = nn.Parameter(torch.tensor(1.0))
        self.mix = nn.Linear(2 * size, size)
        self.copying = nn.Linear(size, 1)

    def begin(self, source: Tensor, states: Tensor) -> Writing:
        summary = masked_mean(states, (source != PADDING)[:, :, None].float())
        return Writing(source, states, summary, summary, torch.zeros_like(states[:, :, 0]))

    def step(self, last: Tensor, at: Writing) -> tuple[Tensor, Writing]:
        """Each next token's probability: [N, tokens]."""
        hidden = self.cell(torch.cat([self.embed(last), at.context], dim=1), at.hidden)
        affinity = (at.states @ self.query(hidden)[:, :, None]).squeeze(2)
        mask = (at.source != PADDING).float()
        attention = masked_softmax(affinity - self.weariness * at.coverage, mask, dim=1)
        context = (attention[:, None] @ at.states).squeeze(1)
        mixed = self.mix(torch.cat([hidden, context], dim=1)).tanh()
        copying = self.copying(mixed).sigmoid()
        made_up = (1 - copying) * (mixed @ self.embed.weight.T).softmax(dim=1)
        after = at._replace(hidden=hidden, context=context, coverage=at.coverage + attention)
        return made_up.scatter_add(1, at.source, copying * attention), after

    def losses(self, at: Writing, wanted: Tensor) -> Tensor:
        """For each text, the mean over its tokens. Attending to a token twice costs too."""
        last, losses = torch.full_like(wanted[:, 0], START), []
        for token in nn.functional.pad(wanted, (0, 1), value=END).T:
            probabilities, after = self.step(last, at)
            surprise = -(probabilities.gather(1, token[:, None]).squeeze(1) + 1e-9).log()
            losses.append(surprise + (after.coverage - at.coverage).minimum(at.coverage).sum(1))
            last, at = token, after
        counted = nn.functional.pad(wanted != PADDING, (1, 0), value=True)
        return (torch.stack(losses, dim=1) * counted).sum(dim=1) / counted.sum(dim=1)

    @torch.no_grad()
    def beam_search(self, at: Writing, width: int) -> Tensor:
        """[N, width, steps]: the likeliest texts, best first. Unfinished ones are left empty."""
        count, device = len(at.source), at.source.device
        firsts = width * torch.arange(count, device=device)[:, None]
        at = at.take(torch.arange(count, device=device).repeat_interleave(width))
        written = torch.full_like(at.source[:, :1], START)
        scores = torch.full((count, width), -1e9, device=device)
        scores[:, 0], ended = 0, torch.zeros_like(written[:, 0], dtype=torch.bool)
        while not ended.all() and written.shape[1] < 2 * at.source.shape[1] + 4:
            probabilities, at = self.step(written[:, -1], at)
            probabilities[ended] = 0
            probabilities[ended, END] = 1
            likeliest, tokens = probabilities.topk(min(width, probabilities.shape[1]), dim=1)
            scores, best = (scores.view(-1, 1) + likeliest.log()).view(count, -1).topk(width)
            rows = (firsts + best // tokens.shape[1]).flatten()
            chosen = tokens.view(count, -1).gather(1, best).view(-1, 1)
            written, at = torch.cat([written[rows], chosen], dim=1), at.take(rows)
            ended = chosen[:, 0] == END
        written = (written * ended[:, None]).view(count, width, -1)[:, :, 1:]
        order = (scores / (1 + (written != END).sum(dim=2))).argsort(descending=True)
        return written.take_along_dim(order[:, :, None], dim=1)
