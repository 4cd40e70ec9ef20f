"""Everything that a model may read of some pairs, each piece computed only if asked for."""

from typing import TYPE_CHECKING

import numpy as np

from pairflow.text.pairs import TextPairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from pairflow.features.featurizer import Featurizer


class Inputs:
    def __init__(
        self,
        pairs: TextPairs,
        featurizer: Featurizer | None = None,
        *,
        dense: np.ndarray | None = None,
        sparse: csr_array | None = None,
    ) -> None:
        self.pairs = pairs
        self._featurizer, self._dense, self._sparse = featurizer, dense, sparse

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: np.ndarray) -> Inputs:
        dense, sparse = (None if m is None else m[rows] for m in (self._dense, self._sparse))
        return Inputs(self.pairs.take(rows), self._featurizer, dense=dense, sparse=sparse)

    @property
    def dense(self) -> np.ndarray:
        if self._dense is None:
            self._dense = self._tables().dense(self.pairs)
        return self._dense

    @property
    def sparse(self) -> csr_array:
        if self._sparse is None:
            self._sparse = self._tables().sparse(self.pairs)
        return self._sparse

    def _tables(self) -> Featurizer:
        assert self._featurizer, "a model that reads features says so in uses_features"
        return self._featurizer
