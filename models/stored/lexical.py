"""BM25 and TF-IDF: baselines that need no training, only the words' document frequencies."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.features.semantic import Idf, lexical_similarity
from pairflow.models.model import Job


@dataclass(frozen=True)
class Lexical:
    idf: Idf
    method: str
    style: str
    symmetric: bool
    line: list
    """The slope and the offset that turn the similarity into each logit."""
    kind = "lexical"
    uses_features = False
    is_heavy = False

    def similarities(self, inputs: Inputs) -> np.ndarray:
        counts, weights = self.idf.weigh(inputs.pairs.focused(), self.style)
        length = self.idf.length
        values = lexical_similarity(self.method, counts, weights, length, self.symmetric)
        return np.column_stack([values, np.ones(len(values))])

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.similarities(inputs) @ np.array(self.line)

    def save(self, folder: Path) -> None:
        self.idf.save(folder, "idf")
        rules = {name: getattr(self, name) for name in ("method", "style", "symmetric", "line")}
        (folder / "lexical.json").write_text(json.dumps(rules))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Idf.load(folder, "idf"), **json.loads((folder / "lexical.json").read_bytes()))


def count_words(job: Job) -> Lexical:
    inputs, style = job.train.inputs, job.candidate.tokens.partition("+")[0]
    idf = Idf.fit(inputs.pairs.texts.tokens(style))
    model = Lexical(idf, job.candidate.architecture, style, job.task.symmetric, [])
    # One number cannot name a class by itself, and an ensemble wants logits of a like size.
    targets = job.train.targets
    line = np.linalg.lstsq(model.similarities(inputs), (targets - targets.mean()) / targets.std())
    return replace(model, line=line[0].tolist())
