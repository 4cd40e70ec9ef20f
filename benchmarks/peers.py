"""Other tools on the same pairs. Needs the `benchmarks` extra and three downloads."""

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
STATIC_VECTORS = "minishlab/potion-multilingual-128M"
_EPOCHS, _BATCH_SIZE, _RATE = 3, 16, 5e-5


def cross_encoder() -> Callable[[pd.DataFrame], Any]:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(CROSS_ENCODER, num_labels=1, device="cpu")
    return lambda pairs: model.predict(list(zip(pairs["text_a"], pairs["text_b"], strict=True)))


def bi_encoder(train: pd.DataFrame | None = None) -> Callable[[pd.DataFrame], Any]:
    """Fine-tuned, if it is given pairs to train on."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(BI_ENCODER, device="cpu")
    if train is not None:
        _fine_tune(model, train)

    def cosines(pairs: pd.DataFrame) -> np.ndarray:
        a, b = (
            model.encode(pairs[side].tolist(), normalize_embeddings=True)
            for side in ("text_a", "text_b")
        )
        return (a * b).sum(axis=1)

    return cosines


def static_vectors() -> Callable[[pd.DataFrame], Any]:
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(STATIC_VECTORS, normalize=True)
    return lambda pairs: np.vecdot(*(model.encode(pairs[s].tolist()) for s in ("text_a", "text_b")))


def _fine_tune(model: Any, train: pd.DataFrame) -> None:
    """With the CoSENT loss, which sentence-transformers recommends for scored pairs."""
    import torch
    from sentence_transformers.losses import CoSENTLoss
    from transformers import get_linear_schedule_with_warmup

    torch.manual_seed(0)
    model[0].auto_model.get_input_embeddings().requires_grad_(False)  # 96 million weights
    shuffled = pd.concat(train.sample(frac=1, random_state=epoch) for epoch in range(_EPOCHS))
    starts = range(0, len(shuffled), _BATCH_SIZE)
    loss, optimiser = CoSENTLoss(model.train()), torch.optim.AdamW(model.parameters(), _RATE)
    schedule = get_linear_schedule_with_warmup(optimiser, len(starts) // 10, len(starts))
    for batch in (shuffled[start : start + _BATCH_SIZE] for start in starts):
        sides = [model.preprocess(batch[side].tolist()) for side in ("text_a", "text_b")]
        loss(sides, torch.tensor(batch["label"].to_numpy(float))).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def pairs_per_second(score: Callable[[pd.DataFrame], Any], pairs: pd.DataFrame) -> float:
    """Loading the model is not counted."""
    score(pairs[:32])
    started = time.perf_counter()
    score(pairs)
    return len(pairs) / (time.perf_counter() - started)


def measure(
    metric: str, score: Callable[[pd.DataFrame], Any], valid: pd.DataFrame, test: pd.DataFrame
) -> float:
    goal = TrainSettings(select_by=metric)
    threshold = best_threshold(valid["label"].to_numpy(), score(valid), goal)
    return measure_binary(metric, test["label"].to_numpy(), score(test), threshold)
