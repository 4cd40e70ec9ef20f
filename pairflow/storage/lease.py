"""One writer at a time for a folder, local or on S3, that a killed holder cannot keep locked."""

import hashlib
import json
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path

from filelock import FileLock, Timeout

from pairflow.errors import DISK_FAILURES, InputError, PairflowError
from pairflow.storage.folders import Folder
from pairflow.storage.s3 import bucket_and_key, s3_client, s3_errors

FORMAT_VERSION = 1
LEASE_FILE = "_lock"
LEASE_SECONDS = 120
_RENEW_SECONDS = 15
_POLL_SECONDS = 1
_LOST_THE_RACE = {"PreconditionFailed", "ConditionalRequestConflict"}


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
    """The work now belongs to another run."""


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
        if not claim.take():
            on_wait()
            while not claim.take():
                time.sleep(_POLL_SECONDS)
        done = threading.Event()
        renewing = threading.Thread(target=claim.renew_until, args=[done], daemon=True)
        renewing.start()
        try:
            yield lease
        finally:
            done.set()
            renewing.join()
            with suppress(PairflowError):  # it then expires
                claim.take(release=True)


@contextmanager
def hold_lock(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """A local lock, which the system releases when its holder dies."""
    lock = FileLock(path, thread_local=False)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        if error.errno in DISK_FAILURES:
            raise
        raise InputError(f"{path.parent} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class _Claim:
    """The object is only ever overwritten: some servers ignore the condition on a delete."""

    location: str
    owner: str
    token: str

    def take(self, *, renew: bool = False, release: bool = False) -> bool:
        bucket, key = bucket_and_key(self.location)
        client = s3_client()
        with s3_errors(self.location):
            try:
                response = client.get_object(Bucket=bucket, Key=key)
            except client.exceptions.NoSuchKey:
                return self._put({"IfNoneMatch": "*"}, release)
            held = _parse(response["Body"].read())
            # By the server's clock, since two machines' clocks may differ.
            now = parsedate_to_datetime(response["ResponseMetadata"]["HTTPHeaders"]["date"])
            expired = (now - response["LastModified"]).total_seconds() > LEASE_SECONDS
            # We hold the owner's local lock, so an earlier run of that owner is dead.
            free = expired or held.get("owner") in (None, self.owner)
            allowed = held.get("token") == self.token if renew or release else free
            return allowed and self._put({"IfMatch": response["ETag"]}, release)

    def renew_until(self, done: threading.Event) -> None:
        while not done.wait(_RENEW_SECONDS):
            with suppress(PairflowError):  # the work itself reports an outage
                self.take(renew=True)

    def _put(self, condition: dict[str, str], release: bool) -> bool:
        bucket, key = bucket_and_key(self.location)
        holder = {} if release else {"owner": self.owner, "token": self.token}
        # The time gives each write a new ETag.
        body = json.dumps({"format_version": FORMAT_VERSION, "time": time.time()} | holder)
        client = s3_client()
        try:
            client.put_object(Bucket=bucket, Key=key, Body=body.encode(), **condition)
        except client.exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            if code == "NotImplemented" and condition:  # a store without conditional writes
                return self._put({}, release)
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
    except (ValueError, TypeError):
        return {}
