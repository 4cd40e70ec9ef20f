"""A pretrained sentence encoder, fine-tuned to place the wordings of one meaning together."""

from torch import Tensor, nn

from pairflow.graph import Batch
from pairflow.models.model import Job, Model
from pairflow.models.pretrained.backbone import MeanOfStates, export_encoder
from pairflow.models.pretrained.fine_tuned import TextByText
from pairflow.models.stored.batches import Encoding
from pairflow.models.stored.cosine import Cosine
from pairflow.models.training.contrastive import Contrastive

_PAIRS_TO_SEE = 10_000


class TunedEncoder(Contrastive, TextByText):
    sharpness = 20.0

    @classmethod
    def wanted_epochs(cls, job: Job) -> float:
        """Half of an FAQ's pairs still hold each of its wordings five times."""
        return min(round(_PAIRS_TO_SEE / len(job.train.inputs)), 8) or 0.5

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor) -> Tensor:
        vectors = MeanOfStates(self.backbone)(pieces, segments, self.thinned(sides))
        return nn.functional.normalize(vectors)

    def export(self, encoding: Encoding, batches: list[Batch]) -> Model:
        return Cosine(export_encoder(self.backbone, self.subwords, batches))
