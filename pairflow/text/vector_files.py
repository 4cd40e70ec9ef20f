"""Reading other people's token vectors: word2vec, GloVe and fastText files."""

import re
import shutil
import struct
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import fasttext
import fsspec
import numpy as np
from fsspec.utils import infer_compression

from pairflow.errors import InputError
from pairflow.storage.files import open_binary
from pairflow.text.normalise import normalise
from pairflow.text.vectors import Vectors, Vocabulary

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_FASTTEXT_HEADER = struct.Struct("<8x i 28x i 24x i")  # dimensions, buckets and words
_HEADER = re.compile(rb"(\d+) (\d+)\s*")
_TEXT_ROW = re.compile(rb"[^ ]+( [-+.\deE]+){2,}\s*")
_LONGEST_LINE = 1 << 16
Found = tuple[dict[str, np.ndarray], int]
"""The wanted tokens' vectors, and the length of any vector."""


def read_pretrained(location: str, wanted: dict[str, list[str]]) -> dict[str, Vectors]:
    """The vectors that a file has for each style's tokens. It may be compressed."""
    unpack = fsspec.compression.compr[infer_compression(location)]
    tokens = set(chain(*wanted.values()))
    try:
        with open_binary(location) as source, unpack(source, mode="rb") as file:
            found, size = _read(file, tokens)
    except (ValueError, EOFError, OSError, struct.error) as error:
        raise InputError(
            f"{location} is not a whole word2vec or fastText file in UTF-8 ({error}). "
            "Point embed.pretrained at a .txt, .vec or .bin file of vectors."
        ) from None

    def select(listed: list[str]) -> Vectors:
        known = [token for token in listed if token in found]
        matrix = np.array([found[token] for token in known], dtype=np.float32)
        return Vectors(Vocabulary(known), matrix.reshape(len(known), size))

    return {style: select(listed) for style, listed in wanted.items()}


def _read(file: BinaryIO, tokens: set[str]) -> Found:
    first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
    if first.startswith(_FASTTEXT_MAGIC):
        return _read_fasttext(first + second, file, tokens)
    rows: Iterator[tuple[bytes, bytes]]
    count, is_text = None, True
    if header := _HEADER.fullmatch(first):
        (count, size), is_text = map(int, header.groups()), bool(_TEXT_ROW.fullmatch(second))
        rows = _text_rows([second], file) if is_text else _binary_rows(second, file, size)
    elif _TEXT_ROW.fullmatch(first):
        size, rows = len(first.split()) - 1, _text_rows([first, second], file)
    else:
        raise ValueError("its first line is neither a header nor a token with numbers")
    found, seen = dict[str, np.ndarray](), 0
    for seen, (key, numbers) in enumerate(rows, 1):
        # Files list frequent tokens first, and the first of several spellings should win.
        if (token := normalise(key.decode(errors="ignore"))) in tokens and token not in found:
            found[token] = (
                np.array(numbers.split(), "f") if is_text else np.frombuffer(numbers, "<f")
            )
            if len(found[token]) != size:
                raise ValueError(f"vector {seen} has {len(found[token])} numbers, not {size}")
    if count and seen < count:
        raise ValueError(f"it has {seen:,} of the {count:,} vectors that its header promises")
    return found, size


def _text_rows(read: list[bytes], file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    return (line.partition(b" ")[::2] for line in chain(read, file) if line.strip())


def _binary_rows(read: bytes, file: BinaryIO, size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each is a token, a space and the numbers' bytes."""
    row = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * size), re.DOTALL)
    for block in chain([b""], iter(lambda: file.read(1 << 20), b"")):
        read, end = read + block, 0
        while found := row.match(read, end):
            yield found[1], found[2]
            end = found.end()
        read = read[end:]


def _read_fasttext(read: bytes, file: BinaryIO, tokens: set[str]) -> Found:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "vectors.bin")).open("w+b") as copy:
            copy.write(read)
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            size, buckets, words = _FASTTEXT_HEADER.unpack(copy.read(_FASTTEXT_HEADER.size))
        # The library would read on past the end of a file, and never stop.
        if path.stat().st_size < 4 * size * (buckets + words):
            raise ValueError("it is cut short")
        model = fasttext.load_model(str(path))
    listed = model.get_words(on_unicode_error="ignore")
    spelling = {normalise(word): word for word in reversed(listed)}
    # A word that it does not list still has a vector, from its pieces.
    known = tokens if buckets else tokens & spelling.keys()
    return {token: model[spelling.get(token, token)] for token in known}, size
