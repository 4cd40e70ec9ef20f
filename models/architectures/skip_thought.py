"""A sentence vector that is learned by writing a question's match from it (Kiros et al., 2015)."""

from torch import Tensor, nn

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.decoder import Decoder
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.pooling import masked_mean
from pairflow.models.model import Examples, Job
from pairflow.models.network import partners
from pairflow.models.training.contrastive import SmallContrastive
from pairflow.pair_tasks.task import Task


class SkipThought(SmallContrastive):
    """The paraphraser's encoder and decoder."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.embed = TokenEmbedding(blueprint)
        self.encode = BiLstm(self.embed.size, blueprint.options.width)
        self.write = Decoder(len(blueprint.vectors[0]), blueprint.options.width)

    @classmethod
    def examples(cls, job: Job) -> Examples:
        both = super().examples(job)
        return both.take(both.targets[:, 0].nonzero()[0])

    def forward(self, tokens: Tensor) -> Tensor:
        """In training, each text's loss in place of its vector."""
        embedded, mask = self.embed(tokens)
        states, ids = self.encode(embedded, mask), tokens[:, :, 0]
        if self.training:
            return self.write.losses(self.write.begin(ids, states), partners(ids))
        return nn.functional.normalize(masked_mean(states, mask))

    def losses(self, task: Task, outputs: Tensor, targets: Tensor) -> Tensor:
        return outputs.view(2, -1).mean(dim=0)
