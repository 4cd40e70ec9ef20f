"""The errors that users are meant to read. Each message gives the cause and the fix."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

DISK_FAILURES = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}


class PairflowError(Exception):
    """The work failed."""

    exit_code = 1


class InputError(PairflowError):
    """The command, a setting or an input file is wrong."""

    exit_code = 2


@contextmanager
def disk_errors(name: str) -> Iterator[None]:
    try:
        yield
    except PairflowError:
        raise
    except Exception as error:
        if not (cause := _disk_failure(error)):
            raise
        raise PairflowError(
            f"Could not write {name}: {cause}. Check the disk's free space and try again."
        ) from None


def _disk_failure(error: BaseException | None) -> str | None:
    """Libraries wrap the system's error in their own, and SQLite and NumPy drop its number."""
    while error:
        if isinstance(error, OSError) and error.errno in DISK_FAILURES:
            return error.strerror
        if re.search(r"disk is full|disk I/O error|\d+ requested and \d+ written", str(error)):
            return "the disk is full or failing"
        error = error.__cause__
    return None
