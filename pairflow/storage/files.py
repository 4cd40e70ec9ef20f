"""Bytes in and out of a location: a local path or an s3:// address."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from pairflow.errors import DISK_FAILURES, InputError, PairflowError, disk_errors
from pairflow.storage.s3 import bucket_and_key, s3_call
from pairflow.workspace import expand_home


def is_remote(location: str) -> bool:
    return location.startswith("s3://")


def is_same_file(first: str, second: str) -> bool:
    """Whether two locations name one file, through links too."""
    if is_remote(first) or is_remote(second):
        return first == second
    try:
        return real_path(first).samefile(real_path(second))
    except OSError:
        return False


@contextmanager
def open_binary(location: str) -> Iterator[IO[bytes]]:
    """A seekable file. An S3 object is copied to disk first, where a retry can resume safely."""
    if not is_remote(location):
        with _open_local(location) as file:
            yield file
        return
    with scratch_file() as copy:
        s3_call("download_fileobj", location, Fileobj=copy)
        copy.seek(0)
        yield copy


@contextmanager
def atomic_write(location: str) -> Iterator[IO[bytes]]:
    """A file that appears at the location whole when the block ends, or not at all."""
    if not is_remote(location):
        with disk_errors(location), _replace_local(location) as file:
            yield file
        return
    bucket_and_key(location)  # refuses a malformed address before the work is done
    with scratch_file() as staged:
        yield staged
        staged.seek(0)
        s3_call("upload_fileobj", location, Fileobj=staged)


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A temporary file with no name, so that even a kill leaves nothing behind."""
    with disk_errors(f"a temporary file in {tempfile.gettempdir()}"):  # noqa: SIM117
        with tempfile.TemporaryFile() as file:
            yield file


def fingerprint(location: str) -> str:
    """A value that changes when the content does: SHA-256 locally, the ETag on S3."""
    if is_remote(location):
        return s3_call("head_object", location)["ETag"].strip('"')
    with _open_local(location) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(https_url: str, path: str | Path) -> None:
    """Saves an https address to a file, whole or not at all."""
    from http.client import HTTPException, IncompleteRead, InvalidURL
    from urllib.error import HTTPError
    from urllib.parse import quote
    from urllib.request import urlopen

    if not https_url.startswith("https://"):
        raise InputError("Only https:// addresses can be downloaded.")
    try:
        parts = urlsplit(https_url)
        shown = f"https://{parts.hostname}{parts.path}"  # a query often holds a token
        address = parts._replace(path=quote(parts.path, safe="/%:@+,;=")).geturl()
        with urlopen(address, timeout=60) as response, atomic_write(str(path)) as file:
            shutil.copyfileobj(response, file)
            if response.length:  # read(size) is silent about a dropped connection
                raise IncompleteRead(b"", response.length)
    except HTTPError as error:
        failure = InputError if error.code < 500 else PairflowError
        raise failure(f"{shown} answered {error.code} {error.reason}. Check the address.") from None
    except InvalidURL, ValueError:
        raise InputError("The address is not valid. Write it as https://host/path.") from None
    except (OSError, HTTPException) as error:
        raise PairflowError(
            f"{shown} could not be downloaded ({getattr(error, 'reason', error)}). "
            "Check the network, or save the file yourself and give its path."
        ) from None


def _local_path(location: str) -> Path:
    if "://" in location:
        scheme = location.partition("://")[0]
        raise InputError(f"{scheme}:// is not supported here. Give a path or an s3:// address.")
    return expand_home(location)


def real_path(location: str) -> Path:
    return Path(os.path.realpath(_local_path(location)))


def _require_regular(path: Path) -> None:
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or device"
        raise InputError(f"{path} is {kind}. Give the path of a file.")


def _open_local(location: str) -> BufferedReader:
    path = _local_path(location)
    try:
        _require_regular(path)
        return path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{location} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{location} cannot be read: {error.strerror}.") from None


@contextmanager
def _replace_local(location: str) -> Iterator[IO[bytes]]:
    path = real_path(location)  # write through a link, not over it
    partial = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        _require_regular(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("xb")
    except OSError as error:
        if error.errno in DISK_FAILURES:
            raise
        raise InputError(
            f"{location} cannot be written: {error.strerror}. Choose another place."
        ) from None
    try:
        with file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        _sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def fresh_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_json(path: Path, value: object) -> None:
    with atomic_write(str(path)) as file:
        file.write(json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n")
