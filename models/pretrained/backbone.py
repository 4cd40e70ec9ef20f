"""A pretrained transformer as a layer, and frozen for the features."""

import re
from statistics import mean

from torch import Tensor, nn

from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.graph import Batch
from pairflow.models.layers.pooling import masked_mean
from pairflow.models.pretrained.loading import load_subwords, load_transformer
from pairflow.models.training.export import export_graph, sample_rows
from pairflow.text.subwords import PADDING, Subwords

_RATE_OF_THE_LAYER_BELOW = 0.85


class Backbone(nn.Module):
    def __init__(self, source: str, layers: int | None = None, dropout: float = 0.0) -> None:
        super().__init__()
        self.transformer = load_transformer(source, layers, dropout)
        self.is_causal = any(getattr(m, "is_causal", False) for m in self.transformer.modules())
        self.size = self.transformer.config.hidden_size
        # A step touches few rows of this table, yet the optimiser would go through all of them.
        self.embedding_size = (
            self.transformer.get_input_embeddings().requires_grad_(False).embedding_dim
        )
        if pooler := getattr(self.transformer, "pooler", None):
            pooler.requires_grad_(False)  # unused

    def keep_pieces(self, kept: list[int] | None) -> None:
        if kept:
            table = self.transformer.get_input_embeddings()
            rows = nn.Embedding.from_pretrained(table.weight[kept], padding_idx=table.padding_idx)
            self.transformer.set_input_embeddings(rows)

    def train_top(self, layers: int) -> None:
        """The layers below stay as they are, which spares their backward pass."""
        lowest = self.transformer.config.num_hidden_layers - layers
        for name, parameter in self.named_parameters():
            if lowest > 0 and (depth := _depth(name)) is not None and depth < lowest:
                parameter.requires_grad_(False)

    def rate_share(self, parameter: str) -> float:
        """Lower layers hold more general knowledge, so they move less. The layers' mean is 1."""
        if (depth := _depth(parameter)) is None:
            return 1.0
        depths = range(self.transformer.config.num_hidden_layers)
        return 1 / mean(_RATE_OF_THE_LAYER_BELOW ** (depth - other) for other in depths)

    def forward(
        self, pieces: Tensor, segments: Tensor, sides: Tensor, added: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """States [N, L, size] and their mask [N, L, 1]. `added` goes onto the pieces' vectors."""
        mask = sides != PADDING
        has_segments = getattr(self.transformer.config, "type_vocab_size", 0) > 1
        states = self.transformer(
            inputs_embeds=self.transformer.get_input_embeddings()(pieces) + added,
            attention_mask=mask.long(),
            **({"token_type_ids": segments} if has_segments else {}),
        ).last_hidden_state
        return states.float(), mask[:, :, None].float()


def _depth(parameter: str) -> int | None:
    """None for such as ALBERT's one layer, which serves at every depth."""
    if numbered := re.search(r"\.(?:layers?|h)\.(\d+)\.", parameter):
        return int(numbered[1])
    return -1 if ".embeddings." in parameter else None


class MeanOfStates(nn.Module):
    """One vector for each text, pooled as most sentence encoders were trained to be."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor) -> Tensor:
        return masked_mean(*self.backbone(pieces, segments, sides))


def export_encoder(backbone: Backbone, subwords: Subwords, batches: list[Batch]) -> SentenceEncoder:
    return SentenceEncoder(export_graph(MeanOfStates(backbone), batches), subwords)


def freeze_encoder(source: str, texts: list[str], *, trimmed: bool = False) -> SentenceEncoder:
    """The export is checked on some of the texts. `trimmed` suits the pieces to their language."""
    subwords, backbone = load_subwords(source), Backbone(source)
    if trimmed:
        subwords, kept = subwords.for_chinese(texts)
        backbone.keep_pieces(kept)
    samples = sample_rows(subwords.lengths(texts))
    batches = [subwords.pad([[texts[row]] for row in rows]) for rows in samples]
    return export_encoder(backbone, subwords, batches)
