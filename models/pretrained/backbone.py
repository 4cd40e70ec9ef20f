"""A pretrained transformer as a layer, and frozen for the features."""

import re
from statistics import mean

from torch import Tensor, nn

from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.models.layers.pooling import masked_mean
from pairflow.models.pretrained.loading import load_subwords, load_transformer
from pairflow.models.training.export import export_graph, sample_rows
from pairflow.text.subwords import PADDING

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

    def rate_share(self, parameter: str) -> float:
        """Lower layers hold more general knowledge, so they move less. The layers' mean is 1."""
        if numbered := re.search(r"\.(?:layers?|h)\.(\d+)\.", parameter):
            depth = int(numbered[1])
        elif ".embeddings." in parameter:
            depth = -1
        else:  # such as ALBERT's one layer, which serves at every depth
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


class MeanOfStates(nn.Module):
    """One vector for each text, pooled as most sentence encoders were trained to be."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, pieces: Tensor, segments: Tensor, sides: Tensor) -> Tensor:
        return masked_mean(*self.backbone(pieces, segments, sides))


def freeze_encoder(source: str, texts: list[str]) -> SentenceEncoder:
    """The export is checked on some of the texts."""
    subwords = load_subwords(source)
    samples = sample_rows(subwords.lengths(texts))
    batches = [subwords.pad([[texts[row]] for row in rows]) for rows in samples]
    return SentenceEncoder(export_graph(MeanOfStates(Backbone(source)), batches), subwords)
