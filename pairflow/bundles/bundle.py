"""One folder with all that a model needs."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from pairflow.bundles.card import files_for_tools, write_card
from pairflow.bundles.manifest import (
    CARD_FILE,
    FEATURES_FOLDER,
    MODEL_FOLDER,
    RETRIEVER_FOLDER,
    TOKENIZER_FILE,
    Manifest,
    sealed_files,
)
from pairflow.bundles.probes import check_probes, take_probes
from pairflow.bundles.requirements import installed_versions, model_libraries
from pairflow.features.inputs import Inputs
from pairflow.metrics.calibration import Calibration
from pairflow.models.model import Model
from pairflow.models.stored.cosine import Encoder, TokenCosine
from pairflow.models.stored.kinds import load_model, load_tables, save_model
from pairflow.pair_tasks.catalog import load_task
from pairflow.pair_tasks.task import Task
from pairflow.process import map_in_order
from pairflow.progress import Watch, watched
from pairflow.text.pairs import TextPairs
from pairflow.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pairflow.features.featurizer import Featurizer

# A thread's share of the work at one time.
_CHUNK_PAIRS = 5_000
HEAVY_CHUNK_PAIRS = 200


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    tokenizer: Tokenizer
    featurizer: Featurizer | None
    model: Model
    retriever: TokenCosine | None = None

    @property
    def calibration(self) -> Calibration:
        return Calibration(**self.manifest.calibration)

    @cached_property
    def task(self) -> Task:
        return load_task(self.manifest.task)

    @property
    def is_heavy(self) -> bool:
        return self.model.is_heavy or bool(self.featurizer and self.featurizer.encoder)

    @property
    def chunk_pairs(self) -> int:
        return HEAVY_CHUNK_PAIRS if self.is_heavy else _CHUNK_PAIRS

    @property
    def encoder(self) -> Encoder | None:
        """What finds candidates by their meaning. Without one, only spelling does."""
        return self.model if isinstance(self.model, Encoder) else self.retriever

    @property
    def is_encoder(self) -> bool:
        """Whether a pair's score follows from its texts' vectors."""
        return isinstance(self.model, Encoder)

    def prepare(self, first: list[str], second: list[str]) -> TextPairs:
        return TextPairs.prepare(first, second, self.tokenizer)

    def scores(self, pairs: TextPairs) -> np.ndarray:
        if not len(pairs):
            return self._no_scores()
        logits = self.model.logits(Inputs(pairs, self.featurizer))
        return self.task.scores(logits, pairs.identical, self.calibration)

    def scores_in_chunks(self, pairs: TextPairs, threads: int, watch: Watch) -> np.ndarray:
        """For many pairs of the same texts."""
        scores = map_in_order(self.scores, pairs.chunks(self.chunk_pairs), threads)
        return np.concatenate([self._no_scores(), *watched(scores, len(pairs), watch, len)])

    def _score_texts(self, first: list[str], second: list[str]) -> np.ndarray:
        return self.scores(self.prepare(first, second))

    def _no_scores(self) -> np.ndarray:
        return np.empty((0, self.task.outputs) if self.task.outputs > 1 else 0)

    def save(self, folder: Path) -> None:
        """Files already in the folder become part of the bundle."""
        save_model(self.model, folder / MODEL_FOLDER)
        if self.retriever:
            save_model(self.retriever, folder / RETRIEVER_FOLDER)
        self.tokenizer.save(folder / TOKENIZER_FILE)
        if self.featurizer:
            self.featurizer.save(folder / FEATURES_FOLDER)
        write_card(self.manifest, folder / CARD_FILE)
        libraries = ["pairflow", *model_libraries(sealed_files(folder))]
        self.manifest.libraries = installed_versions(libraries)
        self.manifest.seal(folder, take_probes(self._score_texts))
        for name, text in files_for_tools(self.manifest).items():
            (folder / name).write_bytes(text.encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = Manifest.verify(folder)
        model = load_model(folder / MODEL_FOLDER)
        tokenizer = Tokenizer.load(folder / TOKENIZER_FILE)
        tables, place = load_tables(model, folder / FEATURES_FOLDER), folder / RETRIEVER_FOLDER
        retriever = TokenCosine.load(place) if place.exists() else None
        bundle = cls(manifest, tokenizer, tables, model, retriever)
        check_probes(bundle._score_texts, manifest, folder)
        return bundle
