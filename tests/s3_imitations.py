"""Stores that cannot run here, imitated over HTTPS on loopback: moto behind each one's refusals.

HTTPS matters, since only there does boto3 send chunked bodies with trailing checksums.
"""

import io
import random
import socket
import ssl
import tempfile
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import trustme
from s3_server import point_at
from werkzeug import Request, Response
from werkzeug.serving import make_server

from pairflow.storage.files import fingerprint, open_binary
from pairflow.storage.folders import Folder
from pairflow.storage.lease import hold_lease


def refusal(status, code, more=""):
    body = f"<Error><Code>{code}</Code><Message>Refused</Message>{more}</Error>"
    return Response(body, status, mimetype="application/xml")


def is_chunked(request):
    return request.headers.get("x-amz-content-sha256", "").startswith("STREAMING")


def oss(request, in_host):
    if not in_host:
        return refusal(403, "SecondLevelDomainForbidden")
    if is_chunked(request):
        return refusal(400, "InvalidArgument")
    if request.method == "PUT" and (request.if_match or request.if_none_match):
        return refusal(501, "NotImplemented")
    return None


def cos(request, in_host):
    """It is not known to check conditions on a write, so this takes the worst case."""
    if not in_host:
        return refusal(403, "PathStyleDomainForbidden")
    if is_chunked(request):
        return refusal(400, "InvalidArgument")
    for header in ("HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH"):
        request.environ.pop(header, None)
    return None


def ceph(request, in_host):
    if request.method == "PUT" and (etag := request.headers.get("If-Match")):
        if etag.startswith('"'):
            return refusal(412, "PreconditionFailed")
        request.environ["HTTP_IF_MATCH"] = f'"{etag}"'
    return self_hosted(request, in_host)


def never_matching(request, in_host):
    fails = request.method == "PUT" and request.if_match
    return refusal(412, "PreconditionFailed") if fails else None


def self_hosted(request, in_host):
    return refusal(400, "InvalidBucketName") if in_host else None


STORES = {
    "s3.oss-cn-hangzhou.aliyuncs.com": oss,
    "oss-cn-beijing-internal.aliyuncs.com": oss,
    "cos.ap-guangzhou.myqcloud.com": cos,
    "ceph.example": ceph,
    "never-matching.example": never_matching,
    "minio": self_hosted,
    "127.0.0.1": self_hosted,
    "minio.cn-hangzhou.alb.aliyuncs.com": self_hosted,
}
OSS, _, COS, CEPH, NEVER_MATCHING, MINIO, *_ = STORES


@dataclass
class Imitation:
    host: str
    moto: Callable
    bucket: str = field(default_factory=lambda: f"test-{uuid.uuid4().hex[:12]}")
    requests: list[Request] = field(default_factory=list)
    before: Callable = lambda request: None
    """Sees each request first, and may delay it or answer it."""
    one_at_a_time: object = field(default_factory=threading.Lock)

    @property
    def folder(self):
        return Folder.at(f"s3://{self.bucket}")

    def __call__(self, environ, start_response):
        request = Request(environ)
        environ["wsgi.input"] = io.BytesIO(request.get_data())
        self.requests.append(request)
        in_host = request.host.startswith(f"{self.bucket}.")
        if answer := self.before(request) or STORES[self.host](request, in_host):
            return answer(environ, start_response)
        if in_host:
            for name in ("PATH_INFO", "RAW_URI", "REQUEST_URI"):
                environ[name] = f"/{self.bucket}{environ[name]}"
        with self.one_at_a_time:
            return self.moto(environ | {"HTTP_HOST": "localhost"}, start_response)


@pytest.fixture(scope="module")
def moto_app():
    from moto.moto_server.werkzeug_app import create_backend_app

    return create_backend_app("s3")


@pytest.fixture
def store(request, moto_app, monkeypatch, tmp_path_factory):
    """The store at the host name that is the parameter, given only by its endpoint and keys."""
    imitation = Imitation(getattr(request, "param", MINIO), moto_app)
    assert moto_app.test_client().put(f"/{imitation.bucket}").status_code == 200
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    names = [imitation.host, f"{imitation.bucket}.{imitation.host}"]
    authority.issue_cert(*names).configure_cert(context)
    authority.cert_pem.write_to_path(trusted := tmp_path_factory.mktemp("tls") / "authority.pem")
    server = make_server("127.0.0.1", 0, imitation, threaded=True, ssl_context=context)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    # Every name leads here, in this process only, so nothing can reach the real service.
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    monkeypatch.setenv("no_proxy", "*")
    point_at(f"https://{imitation.host}:{server.port}", monkeypatch)
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    monkeypatch.setenv("AWS_CA_BUNDLE", str(trusted))
    yield imitation
    server.shutdown()


def use_every_call(location):
    """Each kind of request that pairflow makes, with its result checked."""
    folder, name = Folder.at(location) / "输入", "一月/a b+c%20.csv"
    large = random.Random(0).randbytes(9 << 20)  # goes in two parts
    with tempfile.TemporaryDirectory() as scratch:
        (copy := Path(scratch, "copy")).write_bytes(large)
        for _ in range(2):  # the lock is first created, then overwritten
            with hold_lease(Folder.at(location), Path(scratch)) as lease:
                lease.confirm()
        folder.upload("large", copy)
        folder.write(name, b"small")
        folder.write("empty", b"")
        entries = folder.entries()
        sizes = {"empty": 0, "large": len(large), name: 5}
        assert {entry.name: entry.size for entry in entries} == sizes
        assert folder.fetch(name, copy) == (entries[-1].stamp, fingerprint(folder.locate(name)))
        assert copy.read_bytes() == folder.read(name) == b"small"
        with open_binary(folder.locate("large")) as file:
            assert file.read() == large
        for entry in entries:
            folder.delete(entry.name)
        assert (folder.entries(), folder.read(name), folder.fetch(name, copy)) == ([], None, None)
