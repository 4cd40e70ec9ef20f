"""Learning token vectors from text, and reading other people's."""

import re
import shutil
import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import open as open_decompressed

from pairflow.errors import InputError
from pairflow.progress import Watch, unwatched, watched
from pairflow.settings.stages import EmbedSettings
from pairflow.storage.files import is_remote, open_binary
from pairflow.text.normalise import normalise
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vectors, Vocabulary

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_HEADER = re.compile(rb"\d+ \d+\s*")
_TEXT_ROW = re.compile(rb"[^ ]+( [-+.\deE]+){2,}\s*")
# Chinese words are a few characters long, so their useful pieces are short.
_FASTTEXT_PIECES = {"min_n": 1, "max_n": 4, "bucket": 200_000}


@dataclass
class _Passes:
    """The sentences, as gensim goes through them once for each epoch."""

    sentences: Sequences
    epochs_left: int
    watch: Watch

    def __iter__(self) -> Iterator[list[str]]:
        total, self.epochs_left = self.epochs_left * len(self.sentences), self.epochs_left - 1
        return watched(self.sentences, total, self.watch)


def learn_vectors(
    method: str, sentences: Sequences, settings: EmbedSettings, seed: int, watch: Watch = unwatched
) -> Vectors:
    """`method` is word2vec or fasttext."""
    kind, extra = (FastText, _FASTTEXT_PIECES) if method == "fasttext" else (Word2Vec, {})
    model = kind(
        vector_size=settings.size,
        sg=int(settings.algorithm == "skipgram"),
        window=settings.window,
        min_count=min(settings.min_count, np.bincount(sentences.codes).max()),
        seed=seed,
        workers=1,  # more would make the result depend on thread timing
        **extra,
    )
    model.build_vocab(sentences)
    passes = _Passes(sentences, settings.epochs, watch)
    model.train(passes, total_examples=len(sentences), epochs=settings.epochs)
    return Vectors(Vocabulary(list(model.wv.index_to_key)), model.wv.vectors)


def read_pretrained(location: str, wanted: dict[str, list[str]]) -> dict[str, Vectors]:
    """The vectors that a word2vec or fastText file, text or binary, has for each style's tokens."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(location).name) if is_remote(location) else Path(location)
        if is_remote(location):
            with open_binary(location) as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        try:
            table = _load_keyed_vectors(path)
        except (ValueError, EOFError, OSError, AssertionError, struct.error) as error:
            raise InputError(
                f"{location} is not a whole word2vec or fastText file in UTF-8 ({error}). "
                "Point embed.pretrained at a .txt, .vec or .bin file of vectors."
            ) from None
    # Files list frequent tokens first, and the first of several spellings should win.
    spelling = {normalise(key): key for key in reversed(table.index_to_key) if key is not None}

    def select(tokens: list[str]) -> Vectors:
        found = [token for token in tokens if spelling.get(token, token) in table]
        matrix = np.array([table[spelling.get(token, token)] for token in found], dtype=np.float32)
        return Vectors(Vocabulary(found), matrix.reshape(len(found), table.vector_size))

    return {style: select(tokens) for style, tokens in wanted.items()}


def _load_keyed_vectors(path: Path) -> KeyedVectors:
    with open_decompressed(str(path), "rb") as file:
        first, second = file.readline(1 << 16), file.readline(1 << 16)
    if first.startswith(_FASTTEXT_MAGIC):
        return load_facebook_vectors(str(path))
    has_header = bool(_HEADER.fullmatch(first))
    is_text = bool(_TEXT_ROW.fullmatch(second if has_header else first))
    if not (has_header or is_text):
        raise ValueError("its first line is neither a header nor a token with numbers")
    return KeyedVectors.load_word2vec_format(
        str(path), binary=not is_text, no_header=not has_header, unicode_errors="ignore"
    )
