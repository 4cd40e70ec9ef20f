"""A pretrained sentence encoder, fine-tuned on each text alone (Reimers and Gurevych, 2019)."""

from torch import Tensor

from pairflow.models import network
from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import Matching, ReadOut, SimilarityReadOut, cosine
from pairflow.models.layers.pooling import masked_mean
from pairflow.models.options import PretrainedOptions
from pairflow.models.pretrained.fine_tuned import FineTuned
from pairflow.models.stored.subword_batches import Arrangement
from pairflow.pair_tasks.task import Task


class BiEncoder(FineTuned):
    default_models = {  # noqa: RUF012
        "chinese": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "other": "sentence-transformers/all-MiniLM-L12-v2",
    }

    def __init__(self, blueprint: Blueprint[PretrainedOptions]) -> None:
        super().__init__(blueprint)
        self.match = Matching(blueprint, self.backbone.size)
        self.by_cosine = SimilarityReadOut(blueprint)
        self.by_vectors = ReadOut(blueprint, self.match.size)

    @classmethod
    def arrangement(cls, task: Task) -> Arrangement:
        return "apart"

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor) -> Tensor:
        vectors = masked_mean(*self.backbone(pieces, segments, sides))  # [2B, size]
        alike = cosine(*network.sides(vectors))
        return self.by_cosine(alike) + self.by_vectors(self.match(vectors))
