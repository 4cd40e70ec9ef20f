"""Each rare word's vector as a weighted sum of a few common words' (Chen et al., 2016)."""

import warnings

import numpy as np
from sklearn.decomposition import sparse_encode
from sklearn.preprocessing import normalize

from pairflow.text.vectors import Vectors

_COMMON_SHARE, _MOST_COMMON, _WORDS_IN_A_CODE = 0.25, 2_000, 8


def from_sparse_codes(words: Vectors) -> Vectors:
    """Of a table that lists the commonest word first."""
    count = int(np.clip(_COMMON_SHARE * len(words.matrix), 1, _MOST_COMMON))
    matrix = words.matrix - words.matrix.mean(axis=0)
    basis = normalize(matrix[:count])
    with warnings.catch_warnings(action="ignore"):  # that fewer words were enough
        for start in range(count, len(matrix), _MOST_COMMON):
            rare = matrix[start : start + _MOST_COMMON]
            codes = sparse_encode(
                rare, basis, algorithm="omp", n_nonzero_coefs=min(_WORDS_IN_A_CODE, count)
            )
            rare[:] = codes @ basis
    return Vectors(words.vocabulary, matrix)
