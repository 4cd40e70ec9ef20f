import os
import random
import resource
import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from s3_imitations import use_every_call
from services import SECRET_KEY, free_port
from werkzeug.serving import make_ssl_devcert

from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.errors import InputError, PairflowError
from pairflow.storage.files import atomic_write, download, fingerprint, open_binary
from pairflow.storage.folders import Folder
from pairflow.tasks.exchange import receive, send


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path)


def put(location, content):
    with atomic_write(location) as file:
        file.write(content)


def get(location):
    with open_binary(location) as file:
        return file.read()


def test_the_fingerprint_follows_the_content(folder):
    prints = []
    for content in (b"one", b"two", b"one"):
        put(f"{folder}/新/a b#1.txt", content)
        assert get(f"{folder}/新/a b#1.txt") == content
        prints.append(fingerprint(f"{folder}/新/a b#1.txt"))
    assert prints[0] == prints[2] != prints[1]


def test_every_call_works(folder):
    use_every_call(folder)


def test_a_proxy_is_not_asked_for_a_store_on_this_machine(bucket, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    put(f"{bucket}/a", b"a")
    assert get(f"{bucket}/a") == b"a"


def test_files_and_folders_reach_a_worker(folder, tmp_path):
    model, weights = tmp_path / "model", random.Random(0).randbytes(1000)
    put(f"{tmp_path}/blobs/权重", weights)
    os.utime(tmp_path / "blobs/权重", (0, 0))
    (model / "empty").mkdir(parents=True)
    (model / "linked").symlink_to(tmp_path / "blobs")
    send(f"{folder}/sent", {"./models/a": model, "one": tmp_path / "blobs/权重"})
    receive(f"{folder}/sent", worker := tmp_path / "worker")
    assert (
        (worker / "one").read_bytes() == (worker / "models/a/linked/权重").read_bytes() == weights
    )
    assert (worker / "models/a/empty").is_dir() and not (worker / "models/a/linked").is_symlink()


def test_a_received_archive_stays_in_its_folder(tmp_path):
    with ZipFile(tmp_path / "sent", "w") as archive:
        for name, mode in [
            ("../up", 0o104777),
            (f"{tmp_path}/whole", 0o100666),
            ("link", 0o120777),
        ]:
            archive.writestr(name, "..")
            archive.getinfo(name).external_attr = mode << 16
    receive(f"{tmp_path}/sent", tmp_path / "worker")
    assert {path.name for path in tmp_path.iterdir()} == {"sent", "worker"}
    plain = (tmp_path / "sent").stat().st_mode
    made = [
        path for path in (tmp_path / "worker").rglob("*") if path.name in {"up", "whole", "link"}
    ]
    assert [path.lstat().st_mode for path in made] == [plain] * 3


def test_nothing_appears_until_the_write_is_whole(folder):
    with pytest.raises(ZeroDivisionError), atomic_write(f"{folder}/a") as file:
        file.write(b"half")
        raise ZeroDivisionError
    for look in (get, fingerprint):
        with pytest.raises(InputError, match="does not exist"):
            look(f"{folder}/a")


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_tables_go_out_and_come_back(folder, extension):
    with open_table(f"{folder}/pairs.{extension}") as table:
        table.write(pd.DataFrame({"id": ["007"], "q1": ["运费怎么算"], "q2": ["邮费是多少"]}))
    with open_pairs(f"{folder}/pairs.{extension}", labelled=False) as batches:
        assert [batch["id"].tolist() for batch in batches] == [["007"]]


def test_paths_that_are_no_files(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a folder"):
        get(str(tmp_path))
    with pytest.raises(InputError, match="is a folder"):
        put(str(tmp_path), b"")
    with pytest.raises(InputError, match="cannot be written"):
        put(str(tmp_path / "file" / "below"), b"")
    with pytest.raises(InputError, match="gs:// is not supported"):
        get("gs://bucket/key")


@contextmanager
def without_privileges():
    """Root may read anything, so permissions only show under another user."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_what_cannot_be_listed_holds_up_no_other_file():
    with without_privileges(), tempfile.TemporaryDirectory() as name:
        root, unreadable = Path(name), {}
        put(f"{root}/day/a.csv", b"a")
        (root / "lost+found").mkdir(0)
        (root / "day/loop").symlink_to("loop")
        entries = Folder(name).entries(unreadable.__setitem__)
        assert [entry.name for entry in entries] == ["day/a.csv"]
        assert unreadable.keys() == {"lost+found", "day/loop"}
        assert unreadable["lost+found"] == "Permission denied"
        with pytest.raises(InputError):
            Folder(name).entries()
        with pytest.raises(InputError, match="Permission denied"):
            (Folder(name) / "lost+found").entries(unreadable.__setitem__)


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    put(str(link), b"new")
    assert target.read_bytes() == b"new" and target.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_is_a_failure_of_the_work(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(PairflowError, match="free space") as caught:
            put(str(tmp_path / "big"), bytes(2 * 10**6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.exit_code == 1 and not list(tmp_path.iterdir())


def test_s3_failures_name_the_cause_and_no_secret(bucket, monkeypatch):
    def failure(action, *arguments):
        with pytest.raises(PairflowError) as caught:
            action(*arguments)
        assert SECRET_KEY not in str(caught.value)
        return caught.value

    assert "bucket does not exist" in str(failure(get, f"{bucket}-not/key"))
    assert "names no file" in str(failure(get, bucket))
    assert "credentials" in str(failure(get, f"s3://me:{SECRET_KEY}@bucket/key"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://me:{SECRET_KEY}@127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    assert failure(get, f"{bucket}/key").exit_code == 1
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no S3 credentials" in str(failure(get, f"{bucket}/key"))


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path.startswith("/missing") else 200)
        self.send_header("Content-Length", "99" if self.path == "/cut" else "5")
        self.end_headers()
        self.wfile.write(b"pairs")


@pytest.fixture
def site(tmp_path_factory, monkeypatch):
    certificate, key = make_ssl_devcert(str(tmp_path_factory.mktemp("tls") / "site"), "localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"https://localhost:{server.server_port}"
        server.shutdown()


def test_a_download_is_whole_or_absent(site, tmp_path):
    download(f"{site}/问题.csv", tmp_path / "a")
    with pytest.raises(InputError, match="404") as caught:
        download(f"{site}/missing?token=hush", tmp_path / "b")
    assert "hush" not in str(caught.value)
    with pytest.raises(PairflowError, match="could not be downloaded"):
        download(f"{site}/cut", tmp_path / "c")
    assert list(map(Path.read_bytes, tmp_path.iterdir())) == [b"pairs"]


def test_storage_imports_nothing_heavy():
    code = "import sys, pairflow.storage.files; print({'boto3', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
