"""An S3 server on loopback.

It is SeaweedFS if PAIRFLOW_TEST_SEAWEEDFS holds the path of `weed`, else MinIO if
PAIRFLOW_TEST_MINIO holds the path of `minio`, else moto.
"""

import json
import os
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from services import (
    ACCESS_KEY,
    SECRET_KEY,
    answers,
    free_port,
    minio_server,
    running,
    s3_variables,
    wait_for,
)

from pairflow.storage.s3 import s3_client


@contextmanager
def moto_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    finally:
        server.stop()


@contextmanager
def seaweedfs_server(binary, folder):
    keys = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
    identity = {"name": "test", "credentials": [keys], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("port", "port.grpc")
    }
    options = (
        "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -dir=. -s3 -s3.config=s3.json "
        "-s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock "
        "-master.peers=none -master.volumeSizeLimitMB=64 -volume.max=1000"  # each bucket takes 7
    )
    command = [Path(binary).resolve(), "server", *options.split()]
    command += [f"-{name}={port}" for name, port in ports.items()]
    master, endpoint = (f"http://127.0.0.1:{ports[f'{part}.port']}" for part in ("master", "s3"))
    with running(command, folder, {"HOME": str(folder)}):
        wait_for(lambda: answers(f"{endpoint}/status") and answers(f"{master}/dir/assign"), "weed")
        yield endpoint
    for port in ports.values():  # no option moves these
        for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
            left.unlink()


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    if binary := os.environ.get("PAIRFLOW_TEST_SEAWEEDFS"):
        server = seaweedfs_server(binary, tmp_path_factory.mktemp("seaweedfs"))
    elif binary := os.environ.get("PAIRFLOW_TEST_MINIO"):
        server = minio_server(binary, tmp_path_factory.mktemp("minio"))
    else:
        server = moto_server()
    with server as endpoint:
        yield endpoint


def point_at(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_variables(endpoint).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The address of a new, empty bucket. Subprocesses reach it too, through AWS_* variables."""
    point_at(s3_endpoint, monkeypatch)
    name = f"test-{uuid.uuid4().hex[:12]}"
    s3_client().create_bucket(Bucket=name)
    return f"s3://{name}"
