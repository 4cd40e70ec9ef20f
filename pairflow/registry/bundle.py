"""One folder with all that a model needs."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from pairflow.evaluation.calibration import Calibration
from pairflow.features.inputs import Inputs
from pairflow.models.model import Model
from pairflow.models.stored import load_model, save_model
from pairflow.registry.card import write_card
from pairflow.registry.manifest import Manifest
from pairflow.text.pairs import TextPairs
from pairflow.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pairflow.features.featurizer import Featurizer

CHUNK_PAIRS = 5_000


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    tokenizer: Tokenizer
    featurizer: Featurizer | None
    model: Model

    @property
    def calibration(self) -> Calibration:
        return Calibration(**self.manifest.calibration)

    def prepare(self, first: list[str], second: list[str]) -> TextPairs:
        return TextPairs.prepare(first, second, self.tokenizer)

    def scores(self, pairs: TextPairs) -> np.ndarray:
        if not len(pairs):
            return np.empty(0)
        logits = self.model.logits(Inputs(pairs, self.featurizer))
        return self.calibration.scores(logits, pairs.identical)

    def scores_in_chunks(
        self, pairs: TextPairs, threads: int, watch: Callable[[int], object]
    ) -> np.ndarray:
        """For many pairs of the same texts. `watch` is told the size of each scored chunk."""
        scores = [np.empty(0)]
        with ThreadPoolExecutor(threads) as pool:
            chunks = pairs.chunks(CHUNK_PAIRS)
            while some := list(islice(chunks, 4 * threads)):  # all at once would fill the memory
                for scored in pool.map(self.scores, some):
                    scores.append(scored)
                    watch(len(scored))
        return np.concatenate(scores)

    def save(self, folder: Path) -> None:
        """Files already in the folder become part of the bundle."""
        save_model(self.model, folder / "model")
        self.tokenizer.save(folder / "tokenizer.json")
        if self.featurizer:
            self.featurizer.save(folder / "features")
        write_card(self.manifest, folder / "MODEL_CARD.md")
        self.manifest.seal(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = Manifest.verify(folder)
        model = load_model(folder / "model")
        tokenizer = Tokenizer.load(folder / "tokenizer.json")
        return cls(manifest, tokenizer, load_tables(model, folder / "features"), model)


def load_tables(model: Model, folder: Path) -> Featurizer | None:
    """The feature tables, if the model has any use for them."""
    if not model.uses_features:
        return None
    from pairflow.features.featurizer import Featurizer

    return Featurizer.load(folder)
