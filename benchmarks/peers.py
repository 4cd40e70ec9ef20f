"""sentence-transformers on the same pairs. Needs the `benchmarks` extra and two downloads."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pairflow.metrics.calibration import best_threshold
from pairflow.metrics.measures import measure_binary
from pairflow.settings.candidates import TrainSettings

CROSS_ENCODER = "google-bert/bert-base-chinese"
# From PaddleNLP's CLUE table. Fine-tuning does not change the model's speed.
CROSS_ENCODER_PUBLISHED = "published: 74.63% accuracy on AFQMC dev"
BI_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def cross_encoder() -> Callable[[pd.DataFrame], Any]:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(CROSS_ENCODER, num_labels=1, device="cpu")
    return lambda pairs: model.predict(list(zip(pairs["text_a"], pairs["text_b"], strict=True)))


def bi_encoder() -> Callable[[pd.DataFrame], Any]:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(BI_ENCODER, device="cpu")

    def cosines(pairs: pd.DataFrame) -> np.ndarray:
        a, b = (
            model.encode(pairs[side].tolist(), normalize_embeddings=True)
            for side in ("text_a", "text_b")
        )
        return (a * b).sum(axis=1)

    return cosines


def pairs_per_second(score: Callable[[pd.DataFrame], Any], pairs: pd.DataFrame) -> float:
    """Loading the model is not counted."""
    score(pairs[:32])
    started = time.perf_counter()
    score(pairs)
    return len(pairs) / (time.perf_counter() - started)


def f1(score: Callable[[pd.DataFrame], Any], valid: pd.DataFrame, test: pd.DataFrame) -> float:
    threshold = best_threshold(valid["label"].to_numpy(), score(valid), TrainSettings())
    return measure_binary("f1", test["label"].to_numpy(), score(test), threshold)
