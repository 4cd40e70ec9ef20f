"""`pairflow serve` as a process on loopback, asked by real clients."""

import hashlib
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import cohere
import httpx
import pytest
from commands import SCRIPTS
from fastapi.testclient import TestClient
from serve import searching, serving
from services import wait_for
from test_bundles import scoring_machine

from pairflow import load
from pairflow.bundles.transfer import export_bundle
from pairflow.errors import InputError
from pairflow.registry.promotion import promote
from pairflow.scoring.faq_copy import FaqFile
from pairflow.scoring.scorer import Scorer
from pairflow.serving import following
from pairflow.serving.app import make_app, serve
from pairflow.serving.following import Follower
from pairflow.serving.forms import MAX_BODY_BYTES, MAX_ITEMS
from pairflow.workspace import Workspace

FAQ = """id,question,answer
F1,怎么关闭花呗,在设置里关闭
F2,如何修改登录密码,在安全中心修改
F3,借呗怎么提前还款,
"""
QUESTIONS = ["花呗怎么关掉", "登录密码在哪改", "借呗提前还", "怎么关闭花呗"]
TOKEN, PRIVATE = "a-token-for-tests", "机密-private"
MAIN = ["-I", "-c", "from pairflow.cli.app import main; main()"]


def client(address, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def folder(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    export_bundle(released / "bundles/student", str(folder / "model"))
    (folder / "faq.csv").write_text(FAQ, "utf-8")
    return folder


@pytest.fixture(scope="module")
def address(folder):
    """Of a server that has only the bundle's requirements, FastAPI and uvicorn."""
    listed = folder / "requirements.txt"
    listed.write_text((folder / "model/requirements.txt").read_text() + "fastapi\nuvicorn\n")
    python, _ = scoring_machine(listed, folder / "venv")
    command = [python, *MAIN, "serve", "--model", "model", "--faq", "faq.csv"]
    with serving(command, folder, {"PAIRFLOW_TOKEN": TOKEN}) as address:
        yield address
    assert (folder / "log").read_text("utf-8").count("\n") == 1  # so no text and no token


@pytest.fixture(scope="module")
def server(address):
    with client(address, TOKEN) as opened:
        yield opened


@pytest.fixture(scope="module")
def model(folder):
    return load(folder / "model")


def in_process(ref, faq=None):
    follower = Follower(str(ref), ".", faq and FaqFile(str(faq)))
    return follower, TestClient(make_app(follower, None), "http://127.0.0.1:8000")


def test_every_pair_has_the_score_that_python_gives_or_an_error(server, model):
    pairs = [
        QUESTIONS[:2],
        [QUESTIONS[0], QUESTIONS[3]],
        ["a", " "],
        [None, "b"],
        ["a" * 10_001] * 2,
    ]
    answer = server.post("/score", json={"pairs": pairs}).json()
    good, bad, expected = answer["results"][:2], answer["results"][2:], model.score(pairs[:2])
    assert [row["score"] for row in good] == pytest.approx(expected["score"].tolist(), abs=1e-4)
    assert [row["label"] for row in good] == expected["label"].tolist()
    assert [(row["score"], bool(row["error"])) for row in bad] == [(None, True)] * 3
    assert answer["model_version"] == model.version
    lenient = server.post("/score", json={"pairs": pairs[:1], "threshold": 0}).json()
    assert lenient["results"][0]["label"] == 1
    assert server.post("/score", content=b'{"pairs": []}').json()["results"] == []


def test_searches_that_arrive_together_each_get_their_own_answer(server, model, folder):
    asked = [{"query": query, "top": top} for query in [*QUESTIONS, " "] for top in (1, 2)]
    with ThreadPoolExecutor(len(asked)) as pool:
        replies = list(pool.map(lambda body: server.post("/search", json=body), asked * 3))
    index = model.index(folder / "faq.csv")
    for body, reply in zip(asked * 3, replies, strict=True):
        if body["query"] == " ":
            assert reply.status_code == 400 and "blank" in reply.text
            continue
        found, rows = reply.json()["results"], index.search(body["query"], body["top"])
        assert [row["match_id"] for row in found] == rows["match_id"].tolist()
        assert [row["score"] for row in found] == pytest.approx(rows["score"].tolist(), abs=1e-4)
    (best,) = replies[6].json()["results"]
    assert (best["rank"], best["match_id"], best["label"]) == (1, "F1", 1)
    assert best["answer"] == "在设置里关闭"


def test_coheres_clients_rerank(address, model):
    query, documents = QUESTIONS[3], [QUESTIONS[1], "", QUESTIONS[3], "很长" * 10_000]
    options = {"base_url": address, "httpx_client": httpx.Client(trust_env=False)}
    first, second = (kind(TOKEN, **options) for kind in (cohere.Client, cohere.ClientV2))
    results = first.rerank(query=query, documents=documents, return_documents=True).results
    assert [each.document.text for each in results] == [documents[r.index] for r in results]
    scores = {each.index: each.relevance_score for each in results}
    assert list(scores.values()) == sorted(scores.values(), reverse=True) and len(scores) == 4
    assert scores[0] == pytest.approx(model.score([(query, documents[0])])["score"][0], abs=1e-4)
    assert scores[1] == 0 < scores[3]
    (best,) = second.rerank(model="any", query=query, documents=documents, top_n=1).results
    assert best.index == 2
    titled = [{"title": text} for text in documents]
    (best,) = first.rerank(query=query, documents=titled, rank_fields=["title"], top_n=1).results
    assert (best.index, best.document) == (2, None)
    with pytest.raises(cohere.UnauthorizedError):
        cohere.Client("wrong", **options).rerank(query=query, documents=documents)


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/v1/rerank", {"top_n": None, "return_documents": True}),  # Dify
        ("/rerank", {"top_n": 4}),  # RAGFlow
        ("/v1/rerank", {"return_documents": "true", "return_len": "true"}),  # its Xinference form
    ],
)
def test_platforms_rerank(path, fields, server):
    body = {"model": "pairflow", "query": QUESTIONS[2], "documents": QUESTIONS} | fields
    results = server.post(path, json=body).json()["results"]
    assert results[0]["index"] == 2 and sorted(r["index"] for r in results) == [0, 1, 2, 3]
    assert all(0 <= each["relevance_score"] <= 1 for each in results)


def test_only_the_bare_health_needs_no_token(address, server):
    for token in (None, "wrong", TOKEN[:-1]):
        with client(address, token) as stranger:
            for path in ("/score", "/search", "/v1/rerank", "/v2/rerank", "/rerank"):
                assert stranger.post(path, json={"query": PRIVATE}).status_code == 401
            assert stranger.get(f"/health?{PRIVATE}").json() == {"status": "ok"}
    assert server.get("/health").json()["faq"]["entries"] == 3


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("/score", {"pairs": [[PRIVATE]]}, 400, "pairs.0"),
        ("/score", {"pairs": [[PRIVATE] * 3]}, 400, "pairs.0"),
        ("/score", {"pairs": [[PRIVATE, "b"]] * (MAX_ITEMS + 1)}, 413, "1024"),
        ("/search", {"query": "a", PRIVATE: 1}, 400, "Extra"),
        ("/search", {"query": PRIVATE, "top": PRIVATE}, 400, "top"),
        ("/search", {"query": PRIVATE * 2_000}, 413, "10000"),
        ("/search", f'{{"query": {PRIVATE}'.encode(), 400, "Invalid JSON"),
        ("/search", b"[" * 100_000, 400, "Invalid JSON"),
        ("/v1/rerank", {"query": "a", "documents": [{PRIVATE: PRIVATE}]}, 400, "rank_fields"),
        ("/v1/rerank", {"query": "", "documents": [PRIVATE]}, 400, "blank"),
    ],
    ids=range(10),
)
def test_a_bad_request_is_explained_and_not_quoted(path, body, status, said, server):
    reply = server.post(path, **{"content" if isinstance(body, bytes) else "json": body})
    assert reply.status_code == status and said in reply.json()["detail"]
    assert "private" not in reply.text


def test_an_oversized_request_is_refused_before_it_has_arrived(address, server):
    connection = HTTPConnection(address.removeprefix("http://"), timeout=30)
    headers = {"Content-Length": "1000000000", "Authorization": f"Bearer {TOKEN}"}
    connection.request("POST", "/score", b"{", headers)
    assert connection.getresponse().status == 413
    connection.close()
    unannounced = (b" " * (MAX_BODY_BYTES // 4) for _ in range(5))
    assert server.post("/score", content=unannounced).status_code == 413


def test_no_request_fails_while_the_model_and_the_faq_change(released_workspace, tmp_path):
    (faq := tmp_path / "faq.csv").write_text(FAQ, "utf-8")
    command = [SCRIPTS / "pairflow", "-C", released_workspace, "serve", "--faq", faq]
    with serving(command, tmp_path, {"PAIRFLOW_TOKEN": ""}) as address, client(address) as server:
        with searching(address, QUESTIONS, clients=2) as traffic:
            wait_for(lambda: traffic.used, "an answer")
            faq.write_text(f"{FAQ}F4,发票在哪里开,在订单页\n", "utf-8")
            promote(Workspace(released_workspace), 2)
            new = "2", hashlib.sha256(faq.read_bytes()).hexdigest()
            wait_for(lambda: new in traffic.used, "the new model and FAQ", 60)
        assert not traffic.errors and "1" in dict(traffic.used)
        found = server.post("/search", json={"query": "发票在哪里开"}).json()["results"]
        assert found[0]["match_id"] == "F4"
        assert server.get("/health", headers={"Host": "localhost:1"}).json()["problems"] == []
        assert server.post("/search", headers={"Host": "other.example"}).status_code == 403


def test_a_bad_model_or_faq_leaves_the_old_one_in_use(released, tmp_path, monkeypatch, capsys):
    link, faq = tmp_path / "current", tmp_path / "faq.csv"
    link.symlink_to(released / "bundles/student")
    faq.write_text(FAQ, "utf-8")
    follower, server = in_process(link, faq)
    first = server.get("/health").json()

    def state_after_two_looks(bundle=None):
        if bundle:
            link.unlink()
            link.symlink_to(bundle)
        before = follower.in_use
        follower.look()
        assert follower.in_use is before  # it may still be being written
        follower.look()
        assert server.post("/search", json={"query": QUESTIONS[3]}).json()["results"][0]["label"]
        return server.get("/health").json()

    faq.unlink()
    assert "does not exist" in state_after_two_looks()["problems"][0]
    faq.write_text(f"{FAQ}F4,{PRIVATE * 2_000},a\n", "utf-8")
    state = state_after_two_looks()
    assert (state["status"], state["faq"]) == ("stale", first["faq"])
    assert f"{faq}, line 5" in state["problems"][0] and "private" not in str(state)

    assert "classify" in state_after_two_looks(released / "bundles/esim-classify")["problems"][0]
    damaged = shutil.copytree(released / "bundles/bm25", tmp_path / "damaged")
    (damaged / "tokenizer.json").rename(tmp_path / "tokenizer.json")
    monkeypatch.setattr(following, "_RETRY_SECONDS", 0)
    state = state_after_two_looks(damaged)
    assert state["model_version"] == first["model_version"] and "missing" in state["problems"][0]

    (tmp_path / "tokenizer.json").rename(damaged / "tokenizer.json")
    follower.look()
    state = server.get("/health").json()
    assert state["model_version"] != first["model_version"] and state["faq"] == first["faq"]
    faq.write_text(FAQ, "utf-8")
    assert state_after_two_looks()["status"] == "ok"
    assert capsys.readouterr().err.count("The earlier FAQ") == 2  # once for each cause


def test_other_tasks_and_faults_are_answered_plainly(released, monkeypatch, capsys):
    body = {"query": QUESTIONS[0], "documents": QUESTIONS}
    _, graded = in_process(released / "bundles/esim-regress")
    results = graded.post("/v1/rerank", json=body).json()["results"]
    assert 1 >= results[0]["relevance_score"] > results[-1]["relevance_score"] >= 0
    assert "--faq" in graded.post("/search", json={"query": "a"}).json()["detail"]
    _, classes = in_process(released / "bundles/esim-classify")
    assert "cannot order" in classes.post("/v1/rerank", json=body).json()["detail"]
    (row,) = classes.post("/score", json={"pairs": [QUESTIONS[:2]]}).json()["results"]
    assert isinstance(row["label"], str)

    monkeypatch.setattr(Scorer, "score_given", lambda _, pairs: int(pairs[0][0]))
    reply = classes.post("/score", json={"pairs": [[PRIVATE, "b"]]})
    told = reply.text + capsys.readouterr().err
    assert reply.status_code == 500 and told.count("ValueError") == 2 and "private" not in told


def test_a_start_that_cannot_be_is_refused(tmp_path, monkeypatch):
    monkeypatch.delenv("PAIRFLOW_TOKEN", raising=False)
    with pytest.raises(InputError, match="needs a token"):
        serve("champion", tmp_path, None, "0.0.0.0", 0)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match=r"in use\. Choose another --host or --port"),
    ):
        serve("champion", tmp_path, None, *taken.getsockname())
