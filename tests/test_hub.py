"""Downloading pretrained models, from a mock of Hugging Face's hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from tiny_models import save_tiny_model

from pairflow.errors import PairflowError
from pairflow.models.pretrained import loading
from pairflow.models.pretrained.loading import load_config, load_subwords, load_transformer

NAME = "someone/tiny"


class Hub(BaseHTTPRequestHandler):
    """Offers every file through Xet, as a mirror that passes on the hub's headers does."""

    def do_HEAD(self):
        self.server.asked.append(request := f"{self.command} {self.path}")
        if self.server.stalls_at and self.server.stalls_at in request:
            self.server.released.wait()
        path = self.server.folder / self.path.rpartition("/")[2]
        found = self.path.startswith(f"/{NAME}/resolve/") and path.is_file()
        content = path.read_bytes() if found else b""
        self.send_response(200 if found else 404)
        hashed = hashlib.sha256(content).hexdigest()
        headers = {"Content-Length": len(content), "X-Repo-Commit": "a" * 40} | (
            {
                "ETag": hashed,
                "X-Xet-Hash": hashed,
                "X-Xet-Refresh-Route": f"{constants.ENDPOINT}/xet",
            }
            if found
            else {"X-Error-Code": "EntryNotFound"}
        )
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    save_tiny_model(tmp_path / "model", "bert", "怎么还款")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.asked = tmp_path / "model", []
    server.stalls_at, server.released = None, threading.Event()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    # What the library makes of HF_ENDPOINT and HF_HUB_CACHE when it is imported.
    for name, value in {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_DISABLE_XET": False,
        "HF_HUB_OFFLINE": False,
    }.items():
        monkeypatch.setattr(constants, name, value)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    others = set(threading.enumerate())
    yield server
    server.released.set()
    for thread in set(threading.enumerate()) - others:  # while the endpoint is still the mock
        if thread.name.endswith("(work)"):
            thread.join()
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_and_then_needs_no_network(hub, capsys):
    def whole(source):
        weights = load_transformer(source, 1, 0).embeddings.word_embeddings.weight.tolist()
        return weights, load_subwords(source).pad([["还款"]])["pieces"].tolist()

    load_config(NAME)  # a cache with one part must not pass for the whole model
    assert whole(NAME) == whole(str(hub.folder))
    assert f"Downloading the weights of {NAME} from 127.0.0.1" in capsys.readouterr().err
    assert not [request for request in hub.asked if "/xet" in request]
    hub.asked.clear()
    assert whole(NAME) == whole(str(hub.folder))
    assert not hub.asked and not capsys.readouterr().err


@pytest.mark.parametrize(
    ("request_", "limit", "cause"),
    [("HEAD", "_ANSWER_SECONDS", "timed out"), ("GET", "_DOWNLOAD_SECONDS", "took more than")],
)
def test_a_silent_hub_is_given_up(request_, limit, cause, hub, monkeypatch):
    hub.stalls_at = request_
    monkeypatch.setattr(loading, limit, 0.2)
    with pytest.raises(PairflowError, match=f"{cause}.*HF_ENDPOINT"):
        load_config(NAME)


def test_an_unknown_name_and_a_missing_tokenizer_are_explained(hub):
    with pytest.raises(PairflowError, match="404"):
        load_config("someone/else")
    for path in hub.folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(PairflowError, match="no tokenizer files"):
        load_subwords(str(hub.folder))
