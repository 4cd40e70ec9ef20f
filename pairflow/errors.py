"""The errors that users are meant to read. Each message gives the cause and the fix."""

import errno
import re
import shutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DISK_FAILURES = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}
_FREE_SOME = "Check the disk's free space and try again."
# Parquet files, s3:// addresses, explanations and pretrained models each need only one more.
_FOR_SCORING = {"pyarrow", "boto3", "jieba", "tokenizers"}
_FOR_SERVING = ("fastapi", "uvicorn")
_REFUSALS = {
    errno.EACCES: "Check its owner and permissions, and those of its folder.",
    errno.EROFS: "Work in a copy on a disk that can be written.",
    errno.ENAMETOOLONG: "Choose a shorter one.",
    errno.ENOTDIR: "A file stands where a folder is needed.",
}
_FULL_BELOW_BYTES = 16 << 20  # a write that failed gives back the room that it had taken


class PairflowError(Exception):
    """The work failed. Only its notes may quote users' text: records and logs leave them out."""

    exit_code = 1


class InputError(PairflowError):
    """The command, a setting or an input file is wrong."""

    exit_code = 2


def describe_unexpected(error: Exception) -> str:
    """Its own message may quote anything."""
    frames = traceback.extract_tb(error.__traceback__)[::-1][:4]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return (
        f"An unexpected {type(error).__name__} arose in {places}. Its message is left out, since "
        "it may quote an input: `pairflow score` or `match` on that input shows it."
    )


def disk_advice(folder: Path) -> str:
    """For a failure that does not give its cause. Empty unless the folder's disk is full."""
    existing = next(place for place in [folder, *folder.parents] if place.exists())
    return _FREE_SOME if shutil.disk_usage(existing).free < _FULL_BELOW_BYTES else ""


@contextmanager
def missing_libraries() -> Iterator[None]:
    """Says what to install on a scoring machine, which has only what its bundle lists."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = str(error.name).partition(".")[0]
        fix = "Install the whole of pairflow: run `pip install .` in its folder"
        if library in _FOR_SCORING:
            fix = f"Run `pip install {library}`"
        elif library in _FOR_SERVING:
            fix = f"Run `pip install {' '.join(_FOR_SERVING)}`"
        raise InputError(f"This needs {library}, which is not installed here. {fix}.") from None


@contextmanager
def disk_errors(name: str) -> Iterator[None]:
    """Puts the file system's refusals in words. `name` is what was being written."""
    try:
        yield
    except PairflowError:
        raise
    except Exception as error:
        if not (explained := _in_words(error, name)):
            raise
        raise explained from None


def _in_words(error: BaseException | None, name: str) -> PairflowError | None:
    """Libraries wrap the system's error in their own, and SQLite and NumPy drop its number."""
    while error:
        if isinstance(error, OSError) and error.errno in DISK_FAILURES:
            fix = "Check the disk." if error.errno == errno.EIO else _FREE_SOME
            return PairflowError(f"Could not write {name}: {error.strerror}. {fix}")
        if re.search(r"disk is full|disk I/O error|\d+ requested and \d+ written", str(error)):
            return PairflowError(
                f"Could not write {name}: the disk is full or failing. {_FREE_SOME}"
            )
        if isinstance(error, OSError) and error.errno in _REFUSALS:
            place = error.filename or name
            return InputError(f"{place}: {error.strerror}. {_REFUSALS[error.errno]}")
        error = error.__cause__
    return None
