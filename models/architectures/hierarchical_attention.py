"""Hierarchical attention (Yang et al., 2016), from characters to words to the sentence."""

import torch
from torch import Tensor

from pairflow.models.blueprint import Blueprint
from pairflow.models.layers.encoders import BiLstm
from pairflow.models.layers.inputs import TokenEmbedding
from pairflow.models.layers.matching import Classifier, Matching
from pairflow.models.layers.pooling import AttentionPooling, Relevance, masked_softmax
from pairflow.models.network import Network


class HierarchicalAttention(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = blueprint.options.width
        self.embed = TokenEmbedding(blueprint)
        self.encode_characters = BiLstm(self.embed.size, width)
        self.relevance = Relevance(width, 1)
        self.encode_words = BiLstm(width, width)
        self.pool = AttentionPooling(width)
        self.match = Matching(blueprint, self.pool.size)
        self.classify = Classifier(blueprint, self.match.size)

    def forward(self, tokens: Tensor, overlap: Tensor, words: Tensor) -> Tensor:
        embedded, mask = self.embed(tokens, overlap)
        characters = self.encode_characters(embedded, mask)  # [2B, L, width]
        places = torch.arange(words.shape[1], device=words.device)[:, None]
        within = (words[:, None] == places) * mask.transpose(1, 2)  # [2B, words, characters]
        weights = masked_softmax(self.relevance(characters).transpose(1, 2), within, dim=2)
        word_mask = within.max(dim=2, keepdim=True).values
        states = self.encode_words(weights @ characters * word_mask, word_mask)
        return self.classify(self.match(self.pool(states, word_mask)))
