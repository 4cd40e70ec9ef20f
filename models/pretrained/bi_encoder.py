"""A pretrained sentence encoder, fine-tuned on each text alone (Reimers and Gurevych, 2019)."""

import torch
from torch import Tensor, nn

from pairflow.graph import Batch
from pairflow.models import network
from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.matching import Matching, ReadOut, SimilarityReadOut, cosine
from pairflow.models.model import Model
from pairflow.models.options import PretrainedOptions
from pairflow.models.pretrained.backbone import MeanOfStates, export_encoder
from pairflow.models.pretrained.fine_tuned import TextByText
from pairflow.models.stored.batches import Encoding
from pairflow.models.stored.bi_encoder import ExportedBiEncoder
from pairflow.models.training.export import export_graph


class BiEncoder(TextByText):
    epochs_for_one_pair = 18

    def __init__(self, blueprint: Blueprint[PretrainedOptions]) -> None:
        super().__init__(blueprint)
        self.head = _Head(blueprint, self.backbone.size)

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor) -> Tensor:
        vectors = MeanOfStates(self.backbone)(pieces, segments, sides)  # [2B, size]
        return self.head(nn.functional.normalize(vectors))

    def export(self, encoding: Encoding, batches: list[Batch]) -> Model:
        """In two graphs, so that a text's vector serves all its pairs."""
        vectors = [{"vectors": torch.randn(n, self.backbone.size).numpy() / 20} for n in (4, 2, 6)]
        encoder = export_encoder(self.backbone, self.subwords, batches)
        return ExportedBiEncoder(encoder, export_graph(self.head, vectors))


class _Head(nn.Module):
    def __init__(self, blueprint: Blueprint[PretrainedOptions], size: int) -> None:
        super().__init__()
        self.match = Matching(blueprint, size)
        self.by_cosine = SimilarityReadOut(blueprint)
        self.by_vectors = ReadOut(blueprint, self.match.size)
        nn.init.zeros_(self.by_vectors.weight)  # it starts as the encoder's own cosine
        self.length = size**0.5 / 4  # about that of an encoder's own vectors

    def forward(self, vectors: Tensor) -> Tensor:
        alike = cosine(*network.sides(vectors))
        return self.by_cosine(alike) + self.by_vectors(self.match(self.length * vectors))
