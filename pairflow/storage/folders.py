"""Many files under one location: a local folder or an s3:// prefix."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pairflow.errors import InputError
from pairflow.storage.files import atomic_write, fingerprint, is_remote, open_binary, real_path
from pairflow.storage.s3 import bucket_and_key, get_object, s3_call, s3_client, s3_errors

_ONE_REQUEST_BYTES = 8 << 20


@dataclass(frozen=True)
class Entry:
    name: str
    """The path below the folder, with forward slashes."""
    size: int
    stamp: str
    """Known without reading the file, and different after any change: the ETag on S3."""


@dataclass(frozen=True)
class Folder:
    location: str

    @classmethod
    def at(cls, location: str) -> Folder:
        if is_remote(location):
            bucket_and_key(f"{location}/file")  # refuses a malformed address
            return cls(location.rstrip("/"))
        return cls(str(real_path(location)))

    @property
    def is_remote(self) -> bool:
        return is_remote(self.location)

    def __truediv__(self, name: str) -> Folder:
        return Folder(self.locate(name))

    def locate(self, name: str) -> str:
        return f"{self.location}/{name}"

    def holds(self, location: str) -> bool:
        return f"{location}/".startswith(self.locate(""))

    def entries(self, on_unreadable: Callable[[str, str], None] | None = None) -> list[Entry]:
        """Every file at any depth, by name. A folder that does not exist has none.

        A local subfolder or file that cannot be listed raises, or goes to
        `on_unreadable(name, cause)` while the rest are listed.
        """
        found = self._objects() if self.is_remote else self._files(on_unreadable)
        return sorted(found, key=lambda entry: entry.name)

    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""
        location = self.locate(name)
        if not self.is_remote:
            with _local_errors(location):
                return Path(location).read_bytes() if Path(location).exists() else None
        with get_object(location) as response:
            return response["Body"].read() if response else None

    def fetch(self, name: str, target: Path) -> tuple[str, str] | None:
        """Copies one state of a file, and returns that state's stamp and fingerprint.

        None if the file is gone, or is being written to.
        """
        location = self.locate(name)
        if self.is_remote:
            # One request sees one version of an object, whatever replaces it meanwhile.
            with get_object(location) as response:
                if not response:
                    return None
                with target.open("wb") as copy:
                    shutil.copyfileobj(response["Body"], copy, 1 << 20)
                return (etag := response["ETag"].strip('"')), etag
        if not Path(location).exists():
            return None
        with open_binary(location) as file, target.open("wb") as copy:
            before = _stamp(os.fstat(file.fileno()))
            shutil.copyfileobj(file, copy, 1 << 20)
            settled = before == _stamp(os.fstat(file.fileno()))
        return (before, fingerprint(str(target))) if settled else None

    def write(self, name: str, content: bytes) -> None:
        """The file appears whole or not at all."""
        location = self.locate(name)
        if self.is_remote:  # one request, with no temporary file
            s3_call("put_object", location, Body=content)
            return
        with atomic_write(location) as file:
            file.write(content)

    def upload(self, name: str, source: Path) -> None:
        if source.stat().st_size <= _ONE_REQUEST_BYTES:
            self.write(name, source.read_bytes())
            return
        with source.open("rb") as file, atomic_write(self.locate(name)) as copy:
            shutil.copyfileobj(file, copy, 1 << 20)

    def delete(self, name: str) -> None:
        location = self.locate(name)
        if self.is_remote:
            s3_call("delete_object", location)
            return
        with _local_errors(location):
            Path(location).unlink(missing_ok=True)

    def _objects(self) -> Iterator[Entry]:
        bucket, _, prefix = self.locate("").removeprefix("s3://").partition("/")
        with s3_errors(self.location):
            pages = s3_client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=bucket, Prefix=prefix):
                for item in page.get("Contents", []):
                    if not item["Key"].endswith("/"):  # consoles make such keys for folders
                        name = item["Key"].removeprefix(prefix)
                        yield Entry(name, item["Size"], item["ETag"].strip('"'))

    def _files(self, on_unreadable: Callable[[str, str], None] | None) -> Iterator[Entry]:
        def name_of(path: str | Path) -> str:
            return Path(path).relative_to(self.location).as_posix()

        def report(error: OSError) -> None:
            if isinstance(error, FileNotFoundError):  # removed meanwhile
                return
            if not on_unreadable or name_of(error.filename) == ".":
                raise error
            on_unreadable(name_of(error.filename), str(error.strerror))

        with _local_errors(self.location):
            for parent, _, names in os.walk(self.location, onerror=report):
                for path in (Path(parent, name) for name in names):
                    try:
                        status = path.stat()
                    except OSError as error:
                        report(error)
                    else:
                        yield Entry(name_of(path), status.st_size, _stamp(status))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


@contextmanager
def _local_errors(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or location}: {error.strerror}.") from None
