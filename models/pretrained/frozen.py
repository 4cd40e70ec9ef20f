"""Turning a pretrained sentence encoder into the form that features use."""

from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.models.pretrained.backbone import Backbone, MeanOfStates
from pairflow.models.pretrained.loading import load_subwords
from pairflow.models.training.export import export_graph, sample_rows


def freeze_encoder(source: str, texts: list[str]) -> SentenceEncoder:
    """The export is checked on some of the texts."""
    subwords = load_subwords(source)
    samples = sample_rows(subwords.lengths(texts))
    batches = [subwords.pad([[texts[row]] for row in rows]) for rows in samples]
    return SentenceEncoder(export_graph(MeanOfStates(Backbone(source)), batches), subwords)
