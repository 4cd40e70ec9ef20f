"""Distilling a lexicon from a sentence encoder, by passing each word through it alone."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from pairflow.cache_folder import cache_folder
from pairflow.graph import by_length
from pairflow.models.pretrained.backbone import Backbone, MeanOfStates
from pairflow.models.pretrained.loading import load_subwords
from pairflow.models.training.device import half_precision
from pairflow.models.training.export import run
from pairflow.progress import Progress, say
from pairflow.storage.files import atomic_write
from pairflow.text.lexicon import Lexicon, can_be_listed
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import dictionary_words

_RECIPE = 1
"""Raise it when the general part would come out differently, so that caches are built again."""
_MOST_SIZE = 128
_CHINESE_WORDS = 60_000
_ENCODER_WORDS = {True: 3_000, False: 30_000}  # by whether the text is Chinese
_MOST_OWN_WORDS = 20_000


def distil_lexicon(
    source: str, identity: Sequence[str], own_words: list[str], *, chinese: bool, size: int
) -> Lexicon:
    """The general words, then the user's own, which come commonest first.

    `identity` names the encoder in the cache: by its name on the hub, or its files' hashes.
    """
    encoder = _Encoder(source)
    name = hashlib.sha256(json.dumps([_RECIPE, identity, chinese]).encode()).hexdigest()[:16]
    general = _general_part(cache_folder() / "lexicons" / f"{name}.npz", encoder, chinese)
    known = general["words"].tolist()
    words = list(dict.fromkeys([*known, *filter(can_be_listed, own_words)]))
    new = words[len(known) :][:_MOST_OWN_WORDS]
    own = (encoder.encode(new) - general["mean"]) @ general["axes"]
    return Lexicon.of(known + new, np.concatenate([general["vectors"], own])[:, :size])


class _Encoder:
    def __init__(self, source: str) -> None:
        self.subwords = load_subwords(source)
        self._backbone = Backbone(source)

    @torch.no_grad()
    def encode(self, words: list[str]) -> np.ndarray:
        module, progress = MeanOfStates(self._backbone).eval(), Progress("lexicon", "words")

        def vectors(rows: np.ndarray) -> np.ndarray:
            progress.step(progress.done + len(rows), len(words))
            return run(module, self.subwords.pad([[words[row]] for row in rows])).numpy()

        if not words:
            return np.empty((0, self._backbone.size), dtype=np.float32)
        with half_precision(torch.device("cpu")):
            return by_length(vectors, self.subwords.lengths(words))


def _general_part(path: Path, encoder: _Encoder, chinese: bool) -> dict[str, np.ndarray]:
    try:
        return dict(np.load(path))  # the archive checks its own checksums
    except Exception:  # missing, or damaged in any of many ways
        say("Building the general lexicon, which is done once on this machine")
    pieces = [word for word in encoder.subwords.whole_words() if word.isascii() or not chinese]
    words = _listable(pieces)[: _ENCODER_WORDS[chinese]]
    if chinese:
        common = _listable(list(dictionary_words()))[:_CHINESE_WORDS]
        words = _listable([*common, *"".join(common), *words])
    raw = encoder.encode(words)
    mean = raw.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(raw - mean, rowvar=False))
    # Half whitened, so that the few largest axes do not decide every cosine.
    axes = (axes / np.maximum(variances, 1e-3 * variances.mean()) ** 0.25)[:, ::-1][:, :_MOST_SIZE]
    vectors = ((raw - mean) @ axes).astype(np.float16)
    general = {"words": np.array(words), "vectors": vectors, "mean": mean, "axes": axes}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(str(path)) as file:
            np.savez(file, **general)
    except Exception as error:  # such as a home folder that cannot be written
        say(f"The lexicon cannot be kept ({error}). Set PAIRFLOW_CACHE to another folder.")
    return general


def _listable(words: list[str]) -> list[str]:
    return [word for word in dict.fromkeys(map(normalise, words)) if can_be_listed(word)]
