"""Bytes, gzipped or not, to lines of text in bounded memory."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.errors import InputError
from pairflow.storage.files import open_binary

PADDING = " \t\r\n\v\f\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"
# Stands in for bytes that do not decode. Unlike U+FFFD, it never occurs in real text.
UNDECODABLE = "\ufdd0"
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_LEGACY = ["gb18030", "big5", "cp932", "euc_jp", "cp949", "cp1251", "cp1252"]
_SAMPLE_BYTES = 1 << 18
# Any bytes are valid in some code page, so chardet names one even for damaged text.
_NO_CONFIDENCE = 0.015

codecs.register_error("pairflow", lambda error: (UNDECODABLE, getattr(error, "end")))  # noqa: B009


def read_lines(location: str) -> Iterator[str]:
    """The non-blank lines of a plain text file, stripped."""
    with open_unpacked(location) as file:
        text = decode(file, detect_encoding(file))
        for number, line in numbered_lines(text, location):
            if UNDECODABLE in line:
                raise InputError(
                    f"{location}, line {number}: not valid {text.encoding}. Save the file as UTF-8."
                )
            if stripped := line.strip(PADDING):
                yield stripped


@contextmanager
def open_unpacked(location: str) -> Iterator[IO[bytes]]:
    with open_binary(location) as file:
        if peek(file, 2) != b"\x1f\x8b":
            yield file
            return
        try:
            with gzip.GzipFile(fileobj=file, mode="rb") as unpacked:
                yield cast(IO[bytes], unpacked)
        except EOFError, gzip.BadGzipFile, zlib.error:
            raise InputError(
                f"{location}: the gzip data is cut short or damaged. Copy the file again."
            ) from None


def peek(file: IO[bytes], size: int) -> bytes:
    """The start of a file, which is left ready to be read from the start."""
    head = file.read(size)
    file.seek(0)
    return head


def detect_encoding(file: IO[bytes], expected: str | None = None) -> str:
    import chardet

    lines = peek(file, _SAMPLE_BYTES).splitlines(keepends=True)
    found = chardet.detect(
        # Plain English says nothing of the encoding, and would outvote a few Chinese lines.
        b"".join([line for line in lines if not line.isascii() or 0 in line] or lines),
        include_encodings=_UNICODE + ([] if expected else _LEGACY),
        no_match_encoding=None,
        compat_names=False,
    )
    named = found["confidence"] > _NO_CONFIDENCE and found["encoding"]
    return (named or expected or "utf-8").replace("ascii", "utf-8")


def decode(file: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """The file as text, with every kind of line end read as a line feed."""
    return io.TextIOWrapper(file, encoding, errors="pairflow")


def numbered_lines(text: IO[str], location: str) -> Iterator[tuple[int, str]]:
    number = 0
    while line := text.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_LINE_CHARACTERS and line[-1] != "\n":
            raise InputError(
                f"{location}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} "
                "characters. Check that the file has one row on each line."
            )
        yield number, line.lstrip("\ufeff")  # joined files have a mark in the middle too
