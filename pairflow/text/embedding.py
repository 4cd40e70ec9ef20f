"""Learning token vectors from text."""

import tempfile
from pathlib import Path

import fasttext
import numpy as np

from pairflow.settings.stages import EmbedSettings
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vectors, Vocabulary

# Chinese words are a few characters long, so their useful pieces are short.
_LONGEST_PIECE = {"word2vec": 0, "fasttext": 4}
_BUCKETS_FOR_EACH_WORD, _MOST_BUCKETS = 20, 100_000
# Where there is more text than this, it gets fewer passes, to bound the time.
_MOST_TOKENS = 5_000_000


def learn_vectors(method: str, sentences: Sequences, settings: EmbedSettings, seed: int) -> Vectors:
    """`method` is word2vec or fasttext. The one is the other without pieces of words."""
    shuffled = sentences.take(np.random.default_rng(seed).permutation(len(sentences)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sentences.txt")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(" ".join(tokens) + "\n" for tokens in shuffled)
        model = fasttext.train_unsupervised(
            str(path),
            model=settings.algorithm,
            dim=settings.size,
            ws=settings.window,
            epoch=int(np.clip(_MOST_TOKENS // len(sentences.codes), 1, settings.epochs)),
            minCount=min(settings.min_count, np.bincount(sentences.codes).max()),
            t=1e-3,
            label=" ",  # no token is a label
            thread=1,  # more would make the result depend on thread timing
            verbose=0,
            minn=1,
            maxn=_LONGEST_PIECE[method],
            bucket=min(_BUCKETS_FOR_EACH_WORD * len(sentences.types), _MOST_BUCKETS),
        )
    tokens = [token for token in model.words if token != fasttext.EOS]
    return Vectors(Vocabulary(tokens), np.array([model[token] for token in tokens]))
