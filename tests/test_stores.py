"""S3-compatible stores as they differ from Amazon's, and the errors that they answer with."""

# ruff: noqa: F811 - the fixtures are imported

import os

import pytest
from s3_imitations import COS, OSS, STORES, moto_app, refusal, store, use_every_call  # noqa: F401
from workspaces import edit_params, pairflow

from pairflow.errors import InputError, PairflowError
from pairflow.storage import lease
from pairflow.storage.files import fingerprint, open_binary
from pairflow.storage.s3 import s3_client


def configure(text, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(f"[default]\n{text}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))


@pytest.mark.parametrize("store", STORES, indirect=True)
def test_a_store_works_from_its_endpoint_and_keys(store, monkeypatch):
    monkeypatch.setattr(lease, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(lease, "_POLL_SECONDS", 0.01)
    use_every_call(store.folder.location)
    assert any("partNumber" in request.args for request in store.requests)


@pytest.mark.parametrize("store", [OSS], indirect=True)
@pytest.mark.parametrize(
    ("profile", "variable", "answer"),
    [
        ("s3 =\n  addressing_style = path", None, "in the host name"),
        ("request_checksum_calculation = when_supported", None, "InvalidArgument"),
        ("", "AWS_REQUEST_CHECKSUM_CALCULATION", "InvalidArgument"),
    ],
)
def test_the_users_configuration_wins(store, profile, variable, answer, tmp_path, monkeypatch):
    configure(profile, tmp_path, monkeypatch)
    if variable:
        monkeypatch.setenv(variable, "when_supported")
    with pytest.raises(InputError, match=answer):
        store.folder.write("a", b"a")


def test_amazon_keeps_its_checksums_and_the_user_the_retries(store, monkeypatch):
    assert s3_client().meta.config.retries["mode"] == "standard"
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_RETRY_MODE", "adaptive")
    config = s3_client().meta.config  # no request is made
    assert config.request_checksum_calculation == "when_supported"
    assert config.retries["mode"] == "adaptive"


@pytest.mark.parametrize("store", [OSS, COS], indirect=True)
def test_dvc_pushes_with_the_documented_configuration(store, tmp_path, monkeypatch):
    from dvc.repo import Repo

    profile = "request_checksum_calculation = when_required\ns3 =\n  addressing_style = virtual"
    configure(profile, tmp_path, monkeypatch)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.tsv").write_text("pairs")
    with Repo.init(no_scm=True) as repo:
        remote = {"url": store.folder.location, "endpointurl": os.environ["AWS_ENDPOINT_URL"]}
        with repo.config.edit() as config:
            config["remote"]["store"] = remote
        repo.add("pairs.tsv")
        assert repo.push(remote="store") == 1
    assert [store.folder.read(entry.name) for entry in store.folder.entries()] == [b"pairs"]


def every_way_in(folder, tmp_path):
    def opened():
        with open_binary(folder.locate("a")):
            pass

    def locked():
        with lease.hold_lease(folder, tmp_path):
            pass

    return [
        lambda: folder.fetch("a", tmp_path / "a"),
        lambda: folder.write("a", b"a"),
        lambda: folder.delete("a"),
        lambda: fingerprint(folder.locate("a")),
        folder.entries,
        opened,
        locked,
    ]


PERMANENT = [
    (refusal(403, "RequestTimeTooSkewed"), "clock is wrong"),
    (refusal(400, "ExpiredToken"), "token has expired"),
    (refusal(403, "SecurityTokenExpired"), "token has expired"),
    (refusal(400, "KMS.DisabledException"), "KMS key"),
    (refusal(403, "InvalidObjectState"), "archived"),
    (refusal(301, "PermanentRedirect"), "another region"),
    (refusal(400, "AuthorizationHeaderMalformed"), "another region"),
    (refusal(403, "AccessDenied", "<Endpoint>elsewhere.example</Endpoint>"), "another region"),
    (refusal(403, "UserDisable"), r"denied \(UserDisable\)"),
    (refusal(451, "NeverHeardOf"), r"refused the request \(NeverHeardOf\)"),
]


def test_a_permanent_error_is_named_and_not_retried(store, tmp_path):
    for answer, words in PERMANENT:
        store.before = lambda request, answer=answer: answer
        for action in every_way_in(store.folder, tmp_path):
            store.requests.clear()
            with pytest.raises(InputError, match=words):
                action()
            # boto3 itself asks again after ExpiredToken, in case the credentials were renewed.
            most = 3 if answer is PERMANENT[1][0] else 1
            assert 1 <= sum(request.method != "HEAD" for request in store.requests) <= most, words


def test_a_passing_error_may_be_retried(store, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for status, code in [
        (503, "SlowDown"),
        (500, "InternalError"),
        (429, "TooManyRequests"),
        (400, "RequestTimeout"),
        (400, "KMS.ThrottlingException"),
        (409, "OperationAborted"),
    ]:
        store.before = lambda request, answer=refusal(status, code): answer  # noqa: B008
        for action in every_way_in(store.folder, tmp_path):
            with pytest.raises(PairflowError, match=code) as caught:
                action()
            assert not isinstance(caught.value, InputError)


def test_a_download_that_keeps_breaking_off_may_be_retried(store, tmp_path):
    def cut(request):
        answer = refusal(200, "cut short")
        answer.headers.update({"Content-Length": "999", "ETag": '"a"', "Connection": "close"})
        return answer

    store.before = cut
    fetch, *_, opened, _ = every_way_in(store.folder, tmp_path)
    for action in (fetch, opened):
        with pytest.raises(PairflowError, match="could not be reached") as caught:
            action()
        assert not isinstance(caught.value, InputError)


@pytest.mark.parametrize("store", [OSS], indirect=True)
def test_a_wrong_setup_is_named(store, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with_bucket = os.environ["AWS_ENDPOINT_URL"].replace("//", f"//{store.bucket}.")
    (tmp_path / "broken").write_text("no section")
    for name, value, words in [
        ("AWS_ENDPOINT_URL", with_bucket, "must not hold the bucket"),
        ("AWS_ENDPOINT_URL", OSS, "https://host"),
        ("AWS_PROFILE", "missing", "profile"),
        ("AWS_CONFIG_FILE", str(tmp_path / "broken"), "ConfigParseError"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(InputError, match=words):
            patch.setenv(name, value)
            store.folder.entries()
    monkeypatch.delenv("AWS_CA_BUNDLE")
    with pytest.raises(InputError, match="certificate is not trusted"):
        store.folder.entries()


@pytest.mark.parametrize("store", ["127.0.0.1"], indirect=True)
def test_a_refused_input_holds_up_no_other(store, released, released_workspace, prefect_api):
    inbox, output = store.folder / "in", store.folder / "out"
    for name in ("encrypted.tsv", "plain.tsv"):
        inbox.upload(name, released / "pairs.tsv")
    disabled = refusal(400, "KMS.DisabledException")
    store.before = lambda request: request.path.endswith("in/encrypted.tsv") and disabled
    edit_params(released_workspace, nightly={"inbox": inbox.location, "output": output.location})
    store.requests.clear()
    assert "KMS key" in pairflow(released_workspace, "nightly", code=1).stderr
    assert sum(request.path.endswith("in/encrypted.tsv") for request in store.requests) == 1
    scores = [entry.name for entry in output.entries() if entry.name.endswith(".parquet")]
    assert len(scores) == 1 and "plain" in scores[0]
