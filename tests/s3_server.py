"""An S3 server on loopback: MinIO if PAIRFLOW_TEST_MINIO holds its path, otherwise moto."""

import os
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager

import pytest

from pairflow.data.storage import s3_client

ACCESS_KEY, SECRET_KEY = "pairflow-test", "pairflow-test-secret"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
def minio_server(binary, folder):
    from urllib.request import ProxyHandler, build_opener

    address = f"127.0.0.1:{free_port()}"
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [binary, "server", "--quiet", "--address", address, str(folder / "data")]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                try:
                    health = f"http://{address}/minio/health/cluster"
                    build_opener(ProxyHandler({})).open(health, timeout=5).close()
                    break
                except OSError:
                    assert process.poll() is None and time.monotonic() < deadline, "no MinIO"
                    time.sleep(0.1)
            yield f"http://{address}"
        finally:
            process.kill()


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    binary = os.environ.get("PAIRFLOW_TEST_MINIO")
    server = minio_server(binary, tmp_path_factory.mktemp("minio")) if binary else moto_server()
    with server as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The address of a new, empty bucket. Subprocesses reach it too, through AWS_* variables."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    name = f"test-{uuid.uuid4().hex[:12]}"
    s3_client().create_bucket(Bucket=name)
    return f"s3://{name}"
