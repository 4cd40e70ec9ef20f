"""One writer at a time for a folder, local or on S3, that a killed holder cannot keep locked."""

import fcntl
import hashlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from filelock import FileLock, Timeout

from pairflow.errors import DISK_FAILURES, InputError, PairflowError
from pairflow.progress import say
from pairflow.storage.folders import Folder
from pairflow.storage.s3 import bucket_and_key, get_object, s3_client, s3_errors

FORMAT_VERSION = 1
LEASE_FILE = "_lock"
LEASE_SECONDS = 120
WAIT_SECONDS = 3600
_REMIND_SECONDS = 60
_RENEW_SECONDS = 15
_POLL_SECONDS = 1
_SETTLE_SECONDS = 3
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"}
_UNNAMED = "another run"

_Condition = dict[str, str]


@dataclass
class Lease:
    folder: Folder
    token: str
    _confirmed: float = 0.0

    def confirm(self) -> None:
        """Call before writing: a holder that stalled for too long has been replaced."""
        if not self.folder.is_remote or time.time() - self._confirmed < _POLL_SECONDS:
            return
        if _parse(self.folder.read(LEASE_FILE)).get("token") != self.token:
            raise LeaseLostError(f"Another run has taken over {self.folder.location}.")
        self._confirmed = time.time()


class LeaseLostError(PairflowError):
    """Another run has the lock, so trying again soon would not help."""


@contextmanager
def hold_lease(
    folder: Folder, locks: Path, on_wait: Callable[[], None] = lambda: None
) -> Iterator[Lease]:
    """Waits its turn. `locks` is a local folder, which keeps this machine's runs apart."""
    lease = Lease(folder, uuid.uuid4().hex)
    if not folder.is_remote:
        with hold_lock(Path(folder.locate(LEASE_FILE)), on_wait):
            yield lease
        return
    lock = locks / f"{hashlib.sha256(folder.location.encode()).hexdigest()[:16]}.lock"
    with hold_lock(lock, on_wait):
        claim = _Claim(folder.locate(LEASE_FILE), _owner(lock), lease.token)
        _wait_for(claim.location, claim.take, lambda: claim.seen_holder, on_wait, _POLL_SECONDS)
        done = threading.Event()
        renewing = threading.Thread(target=claim.renew_until, args=[done], daemon=True)
        renewing.start()
        try:
            yield lease
        finally:
            done.set()
            renewing.join()
            with suppress(PairflowError):  # it then expires
                claim.renew(release=True)


@contextmanager
def hold_lock(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """A local lock, which the system releases when its holder dies."""
    lock = FileLock(path, thread_local=False)
    note = path.with_name(f"{path.name}.holder")  # some versions of filelock empty their own file

    def take() -> bool:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            if error.errno in DISK_FAILURES:
                raise
            raise InputError(f"{path.parent} cannot be written: {error.strerror}.") from None
        return True

    def holder() -> str:
        with suppress(OSError):
            return note.read_text(errors="replace") or _UNNAMED
        return _UNNAMED

    _wait_for(str(path), take, holder, on_wait, _POLL_SECONDS / 10)
    try:
        with suppress(OSError):  # a full disk must not stop the work that would free it
            note.write_text(_this_holder())
        yield
    finally:
        with suppress(OSError):
            note.unlink()
        lock.release()


def hold_alone(path: Path, refusal: str) -> AbstractContextManager[None]:
    """A local lock that is not waited for."""

    def refuse() -> None:
        if is_locked(path):  # or else it was only being looked at
            raise PairflowError(refusal)

    return hold_lock(path, refuse)


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _wait_for(
    lock: str,
    take: Callable[[], bool],
    holder: Callable[[], str],
    on_wait: Callable[[], None],
    pause: float,
) -> None:
    if take():
        return
    on_wait()
    started, next_line = time.monotonic(), 0.0
    while (waited := time.monotonic() - started) < WAIT_SECONDS:
        if waited >= next_line:
            minutes = (WAIT_SECONDS - waited) / 60
            say(f"Waiting up to {minutes:.0f} more minutes for {lock}, held by {holder()}")
            next_line = waited + _REMIND_SECONDS
        time.sleep(pause)
        if take():
            return
    raise LeaseLostError(
        f"Gave up after {WAIT_SECONDS / 60:.0f} minutes of waiting for {lock}, held by "
        f"{holder()}. Let that run finish, or stop it, and try again."
    )


def _this_holder() -> str:
    now = datetime.now().astimezone().isoformat(" ", "seconds")
    return f"process {os.getpid()} on {socket.gethostname()} since {now}"


@dataclass
class _Claim:
    """The object is only ever overwritten: some servers ignore the condition on a delete."""

    location: str
    owner: str
    token: str
    seen_holder: str = _UNNAMED
    _holder: str = ""
    _conditional: bool = True
    _refused: list[_Condition] | None = None

    def take(self) -> bool:
        held, conditions = self._read()
        # We hold the owner's local lock, so an earlier run of that owner is dead.
        if held.get("owner") not in (None, self.owner) and not held["expired"]:
            self.seen_holder = held.get("holder", _UNNAMED)
            return False
        self._holder = _this_holder()
        if not (accepted := self._write(conditions)):
            return False
        # A store that checks the condition refuses it the second time.
        return not self._put(accepted) or self._outlasts_rivals()

    def renew(self, *, release: bool = False) -> None:
        held, conditions = self._read()
        if held.get("token") == self.token:
            self._write(conditions, release=release)

    def renew_until(self, done: threading.Event) -> None:
        while not done.wait(_RENEW_SECONDS):
            with suppress(PairflowError):  # the work itself reports an outage
                self.renew()

    def _outlasts_rivals(self) -> bool:
        """Without conditions the last write wins, so wait for all who also saw the lock free."""
        time.sleep(_SETTLE_SECONDS)
        return self._read()[0].get("token") == self.token

    def _read(self) -> tuple[dict, list[_Condition]]:
        """What the lock holds, and the ways to say "if it is still so" in a write."""
        with get_object(self.location) as response:
            if not response:
                return {}, [{"IfNoneMatch": "*"}]
            # By the server's clock, since two machines' clocks may differ.
            now = parsedate_to_datetime(response["ResponseMetadata"]["HTTPHeaders"]["date"])
            expired = (now - response["LastModified"]).total_seconds() > LEASE_SECONDS
            etag = response["ETag"]  # Ceph and Spaces match it only without its quotes
            conditions = [{"IfMatch": etag}, {"IfMatch": etag.strip('"')}]
            return _parse(response["Body"].read()) | {"expired": expired}, conditions

    def _write(self, conditions: list[_Condition], *, release: bool = False) -> _Condition | None:
        """The first of the conditions that the store accepts."""
        if conditions == self._refused:  # nobody won that race, so the store fails every condition
            self._conditional = False
        accepted = next((one for one in conditions if self._put(one, release=release)), None)
        self._refused = None if accepted else conditions
        return accepted

    def _put(self, condition: _Condition, *, release: bool = False) -> bool:
        held = {} if release else {"owner": self.owner, "token": self.token, "holder": self._holder}
        # The time gives each write a new ETag.
        body = json.dumps({"format_version": FORMAT_VERSION, "time": time.time()} | held)
        client = s3_client()
        request = bucket_and_key(self.location) | (condition if self._conditional else {})
        with s3_errors(self.location):
            try:
                client.put_object(**request, Body=body.encode())
            except client.exceptions.ClientError as error:
                code = error.response["Error"]["Code"]
                if code == "NotImplemented" and self._conditional:  # as Aliyun OSS answers
                    self._conditional = False
                    return self._put(condition, release=release)
                if code not in _LOST_THE_RACE:
                    raise
                return False
        return True


def _owner(lock: Path) -> str:
    """Names a local lock. Containers can share a host name and a path, but not this file."""
    identity = lock.with_suffix(".id")
    if not identity.exists():
        Folder(str(lock.parent)).write(identity.name, uuid.uuid4().hex.encode())
    return f"{socket.gethostname()}:{str(lock)!a}:{identity.read_text()}"


def _parse(content: bytes | None) -> dict:
    try:
        return dict(json.loads(content or b"{}"))
    except ValueError, TypeError:
        return {}
