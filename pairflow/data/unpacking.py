"""Opens a location as plain bytes, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from pairflow.errors import InputError
from pairflow.storage.files import open_binary


def peek(file: IO[bytes], size: int) -> bytes:
    """The start of a file, which is left ready to be read from the start."""
    head = file.read(size)
    file.seek(0)
    return head


@contextmanager
def open_unpacked(location: str) -> Iterator[IO[bytes]]:
    with open_binary(location) as file:
        if peek(file, 2) != b"\x1f\x8b":
            yield file
            return
        try:
            with gzip.GzipFile(fileobj=file, mode="rb") as unpacked:
                yield cast(IO[bytes], unpacked)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError(
                f"{location}: the gzip data is cut short or damaged. Copy the file again."
            ) from None
