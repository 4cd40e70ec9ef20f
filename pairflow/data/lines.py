"""Bytes to lines of text, in bounded memory."""

import codecs
import io
import math
from collections.abc import Iterator
from typing import IO

from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.data.unpacking import open_unpacked, peek
from pairflow.errors import InputError

USUAL_ENCODINGS = ("utf_8", "utf_16", "gb18030", "cp1252")
PADDING = " \t\r\n\v\f\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"
# Stands in for bytes that do not decode. Unlike U+FFFD, it never occurs in real text.
UNDECODABLE = "\ufdd0"
_SAMPLE_BYTES = 1 << 18
# At the library's 0.2, GBK with rare characters or emoji is refused. Big5 read as GBK scores 2.
_MAX_CHAOS = 0.6

codecs.register_error("pairflow", lambda error: (UNDECODABLE, getattr(error, "end")))  # noqa: B009


def read_lines(location: str, encoding: str | None = None) -> Iterator[str]:
    """The non-blank lines of a plain text file, stripped."""
    with open_unpacked(location) as file:
        text = decode(file, encoding or detect_encoding(file, location))
        for number, line in numbered_lines(text, location):
            if UNDECODABLE in line:
                raise InputError(
                    f"{location}, line {number}: not valid {text.encoding}. Save the file as UTF-8."
                )
            if stripped := line.strip(PADDING):
                yield stripped


def detect_encoding(file: IO[bytes], location: str, expected: str | None = None) -> str:
    """The file's encoding: one of the usual ones, or else Unicode or the expected one."""
    from charset_normalizer import from_bytes

    candidates = ["utf_8", "utf_16", codecs.lookup(expected).name] if expected else USUAL_ENCODINGS
    matches = from_bytes(_sample(file), cp_isolation=list(candidates), threshold=math.inf)
    # By tidiness alone, one short English file in fifty that is valid UTF-8 would be GBK.
    likely = [each for each in matches if each.encoding == "utf_8"] or [
        each for each in matches if each.bom or each.chaos < _MAX_CHAOS
    ]
    if encoding := likely[0].encoding if likely else expected:
        return codecs.lookup(encoding).name
    raise InputError(
        f"{location} is not text in UTF-8, UTF-16, GBK or Windows-1252, or has damaged bytes. "
        "Name its encoding with --encoding, such as --encoding utf-8."
    )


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


def _sample(file: IO[bytes]) -> bytes:
    """The start of the file, cut at a line end so that no character is cut in half."""
    head = peek(file, _SAMPLE_BYTES)
    if len(head) < _SAMPLE_BYTES:
        return head
    if (wide_line_end := head.rfind(b"\n\0")) > 0:
        return head[: wide_line_end // 2 * 2]
    end = max(head.rfind(byte) for byte in (b"\n", b"\r", b"\t", b",", b'"'))
    return head[:end] if end > 0 else head
