"""Training a sentence vector: a text must pick its match from among all the texts of its batch."""

import numpy as np
import torch
from torch import Tensor

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.model import Examples, Job, Model
from pairflow.models.network import Network
from pairflow.models.stored.batches import Apart, Batcher, Encoding
from pairflow.models.stored.cosine import TokenCosine, cosine_logits
from pairflow.models.stored.token_batches import TokenEncoding
from pairflow.models.training.export import export_graph
from pairflow.pair_tasks.task import Task
from pairflow.splitting.groups import connect

_MISMATCHES_FOR_EACH_MATCH = 0.5
# A text whose partner is no match has all its cosines held below this one.
_COSINE_OF_A_MATCH = 0.8
_MATCHING_GRADES = 0.3
_DROPPED_TOKENS = 0.1


class Contrastive(Network):
    """`forward` takes N single texts, and returns their vectors of unit length."""

    sharpness = 12.0
    """What cosines are multiplied by, to be logits."""
    least_jitter = 0.3  # or a batch would hold the same few texts again and again

    @classmethod
    def examples(cls, job: Job) -> Examples:
        """A target says whether the two match, and numbers the group of matches that each is in."""
        pairs, levels = job.train.inputs.pairs, job.task.levels(job.train.targets)
        match = levels >= (0.5 if job.task.is_binary else np.quantile(levels, 1 - _MATCHING_GRADES))
        groups = connect(np.column_stack([pairs.a, pairs.b])[match], len(pairs.texts.texts))
        others = np.random.default_rng(job.seed).permutation(np.flatnonzero(~match))
        most = int(_MISMATCHES_FOR_EACH_MATCH * match.sum())
        rows = np.append(np.flatnonzero(match), others[:most])
        targets = np.column_stack([match, groups[pairs.a], groups[pairs.b]])
        return Examples(Inputs(pairs.take(rows)), targets[rows])

    def losses(self, task: Task, outputs: Tensor, targets: Tensor) -> Tensor:
        count, groups = len(targets), targets[:, 1:].T.flatten()
        logits = self.sharpness * outputs @ outputs.T  # [2B, 2B]
        is_partner = torch.eye(2 * count, dtype=torch.bool, device=logits.device).roll(count, 1)
        match = targets[:, 0].bool().repeat(2)
        own = logits[is_partner].where(match, self.sharpness * _COSINE_OF_A_MATCH)
        is_rival = (groups[:, None] != groups) | (is_partner & ~match)
        choices = torch.cat([own[:, None], logits.masked_fill(~is_rival, -torch.inf)], dim=1)
        return (choices.logsumexp(dim=1) - own).view(2, count).mean(dim=0)

    def predict(self, batcher: Batcher) -> np.ndarray:
        assert isinstance(batcher, Apart)
        vectors = self.outputs(batcher.texts)
        return cosine_logits(vectors[batcher.pairs.a], vectors[batcher.pairs.b])

    def thinned(self, tokens: Tensor) -> Tensor:
        """In training, with some made padding, so that no one word can stand for a whole text."""
        if not self.training:
            return tokens
        kept = torch.rand(tokens.shape[:2], device=tokens.device) >= _DROPPED_TOKENS
        kept[:, 0] = True
        return tokens * kept.view(*kept.shape, *[1] * (tokens.ndim - 2))


class SmallContrastive(Contrastive):
    """Over pairflow's own tokens."""

    def export(self, encoding: Encoding, batches: list[Batch]) -> Model:
        assert isinstance(encoding, TokenEncoding)
        return TokenCosine(export_graph(self, batches, trainable=True), encoding)
