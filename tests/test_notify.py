import logging
import os

from services import free_port

from pairflow.notify import notify
from pairflow.workspace import Workspace


def test_a_message_names_its_workspace(webhook, tmp_path):
    assert notify(Workspace(tmp_path), "晋级", "champion is version 2")
    (message,) = webhook
    assert message["title"] == "pairflow: 晋级"
    assert message["message"].startswith("champion is version 2")
    assert str(tmp_path) in message["message"]


def test_bad_addresses_hold_up_no_good_one_and_show_no_token(
    webhook, tmp_path, monkeypatch, capsys, caplog
):
    good = os.environ["PAIRFLOW_NOTIFY"]
    bad = ["nonsense://secret-token", f"json://127.0.0.1:{free_port()}/secret-token"]
    monkeypatch.setenv("PAIRFLOW_NOTIFY", f"{' '.join(bad)},{good}/refuse\n{good}")
    with caplog.at_level(logging.INFO):
        assert not notify(Workspace(tmp_path), "title", "body")
    said = capsys.readouterr().err
    assert [f"address {number} " in said for number in (1, 2, 3, 4)] == [True, True, True, False]
    assert len(webhook) == 2
    assert "secret-token" not in said + caplog.text
