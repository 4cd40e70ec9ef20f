"""An earlier model as a part of a new one. It goes on reading text in its own way."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.models.model import Model
from pairflow.models.stored.kinds import load_model, load_tables, save_model
from pairflow.text.pairs import Texts
from pairflow.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pairflow.features.featurizer import Featurizer


@dataclass(frozen=True)
class Borrowed:
    model: Model
    tokenizer: Tokenizer
    featurizer: Featurizer | None
    kind = "borrowed"
    uses_features = False  # none but its own

    @property
    def is_heavy(self) -> bool:
        return self.model.is_heavy or bool(self.featurizer and self.featurizer.encoder)

    def logits(self, inputs: Inputs) -> np.ndarray:
        pairs = inputs.pairs
        if pairs.texts.tokenizer != self.tokenizer:
            pairs = replace(pairs, texts=Texts(pairs.texts.texts, self.tokenizer))
        return self.model.logits(Inputs(pairs, self.featurizer))

    def save(self, folder: Path) -> None:
        save_model(self.model, folder / "model")
        self.tokenizer.save(folder / "tokenizer.json")
        if self.featurizer:
            self.featurizer.save(folder / "features")

    @classmethod
    def load(cls, folder: Path) -> Self:
        model, tokenizer = load_model(folder / "model"), Tokenizer.load(folder / "tokenizer.json")
        return cls(model, tokenizer, load_tables(model, folder / "features"))
