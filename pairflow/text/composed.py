"""Word vectors composed with their characters, each by what it contributes (Xu et al., 2016)."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from pairflow.text.sequences import Sequences
from pairflow.text.tokenizer import cut_characters
from pairflow.text.vectors import Vectors, Vocabulary


def compose_with_characters(words: Vectors, sentences: Sequences) -> Vectors:
    """A character means the mean of its words, and counts in a word by its cosine with it.

    So 东 adds little to 东西. A word that is too rare for a vector gets its characters' mean.
    """
    rows = words.vocabulary.rows(sentences.types)
    own = normalize(words.matrix - words.matrix.mean(axis=0))[rows] * (rows >= 0)[:, None]
    parts = cut_characters(sentences.types)
    places = parts.owners, parts.codes
    characters = normalize(csr_array((np.ones(len(parts.codes)), places)).T @ own)
    cosines = np.vecdot(own[parts.owners], characters[parts.codes]).clip(min=0)
    weights = np.where(rows[parts.owners] < 0, 1, cosines) / parts.lengths[parts.owners]
    composed = normalize(own + csr_array((weights, places)) @ characters)
    return Vectors(Vocabulary(sentences.types), composed.astype(np.float32))
