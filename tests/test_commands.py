"""The commands and the Python interface, as users call them."""

import json
import shutil

import pandas as pd
import pytest
from workspaces import edit_params, pairflow, pairflow_here, small_workspace

from pairflow import load
from pairflow.errors import InputError, PairflowError
from pairflow.scoring.files import evaluate_file, score_file
from pairflow.scoring.match import match_file
from pairflow.settings.reading import ReadSettings
from pairflow.storage.files import open_binary

PAIRS = [("怎么取消订单", "订单如何撤销"), ("快递到哪了", "发票怎么开")]


@pytest.fixture(scope="module")
def model(trained):
    return load(workspace=trained)


def test_score_gives_a_row_for_each_row(trained, model, tmp_path):
    rows = [
        "id,q1,q2",
        "007,{},{}".format(*PAIRS[0]),
        "8,,快递",
        "=9,{},{}".format(*PAIRS[1]),
        "10,\u200e,快递",
    ]
    (tmp_path / "in.csv").write_text("\n".join(rows), encoding="utf-8")
    done = pairflow(trained, "score", tmp_path / "in.csv", tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert list(table) == ["id", "label", "score", "model_version", "error"]
    assert table["id"].tolist() == ["007", "8", "=9", "10"]
    assert table["score"][[0, 2]].tolist() == pytest.approx(
        model.score(PAIRS)["score"].tolist(), abs=1e-5
    )
    assert table["label"].isna().tolist() == [False, True, False, True]
    assert table["error"][[1, 3]].str.contains("first question .*blank").all()
    assert "2 errors" in done.stderr
    assert not done.stdout


def test_score_in_atec_format_to_s3(trained, model, bucket, tmp_path):
    (tmp_path / "in.txt").write_text("".join(f"{a}\t{b}\n" for a, b in PAIRS), encoding="utf-8")
    pairflow(trained, "score", tmp_path / "in.txt", f"{bucket}/out.csv", "--format", "atec")
    with open_binary(f"{bucket}/out.csv") as file:
        assert file.read().decode() == "1\t{}\n2\t{}\n".format(*model.score(PAIRS)["label"])


def test_evaluate_agrees_with_the_leaderboard(trained):
    test = trained / "artifacts/split/test.parquet"
    measured = json.loads(pairflow_here(trained, "evaluate", test, "--json").stdout)
    best = json.loads(pairflow_here(trained, "leaderboard", "--json").stdout)[0]
    assert {name: measured[name] for name in best["test"]} == pytest.approx(best["test"], abs=1e-4)


def test_compare_explains_by_leaving_words_out(trained, model):
    result = json.loads(pairflow_here(trained, "compare", *PAIRS[0], "--explain", "--json").stdout)
    whole, without = model.score([PAIRS[0], ("怎么取消", "如何撤销")])["score"]
    assert result["score"] == pytest.approx(whole, abs=1e-5)
    (shared,) = [effect for effect in result["explanation"] if effect["question"] == "both"]
    assert shared["word"] == "订单"
    assert shared["effect"] == pytest.approx(whole - without, abs=1e-4)


def test_python_takes_lists_and_frames(model):
    frame = pd.DataFrame(
        {"问题2": [b for _, b in PAIRS], "ID": ["a", "b"], "问题1": [a for a, _ in PAIRS]},
        index=[5, 3],
    )
    scored = model.score(frame)
    assert scored["id"].to_dict() == {5: "a", 3: "b"}
    assert scored["score"].tolist() == model.score(PAIRS)["score"].tolist()
    assert model.score([]).empty
    errors = model.score(
        [(None, "问"), ("问", float("nan")), ("长" * 10_001, "问"), (10086, "客服")]
    )["error"]
    assert errors.notna().tolist() == [True, True, True, False]
    with pytest.raises(InputError, match="Item 1 is not a pair"):
        model.score(PAIRS[0])


def test_many_pairs_keep_their_order(trained):
    fast = load("fast", trained)
    pairs = [(f"订单{n}", f"订单{n if n % 7 else n + 1}") for n in range(12_000)]
    scored = fast.score(pairs)
    assert scored["id"].tolist() == [str(n + 1) for n in range(12_000)]
    assert (scored["score"] == 1).tolist() == [bool(n % 7) for n in range(12_000)]


@pytest.mark.parametrize("name", ["tokenizer.json", "manifest.json"])
def test_a_changed_bundle_is_refused(name, trained, tmp_path):
    bundle = shutil.copytree(trained / "artifacts/train/esim/bundle", tmp_path / "bundle")
    (bundle / name).write_bytes((bundle / name).read_bytes().replace(b"256", b"255"))
    with pytest.raises(PairflowError, match=f"corrupt: {name} does not match its checksum"):
        load(bundle)


def test_mistakes_get_one_clear_message(trained, tmp_path):
    def refusal(folder, *arguments):
        run = pairflow if arguments == ("train",) else pairflow_here
        lines = run(folder, *arguments, code=2).stderr.splitlines()
        (message,) = [line for line in lines if "error" in line]
        return message

    new = tmp_path / "new"
    assert "not a workspace" in refusal(new, "train")
    assert "does not exist" in refusal(new, "init", "--data", tmp_path / "missing.csv")
    assert not new.exists()
    assert "no model 99" in refusal(trained, "compare", "一", "二", "--model", "99")
    assert "unknown candidate nope" in refusal(trained, "train", "--candidates", "nope")
    small_workspace(new)
    assert "already has a params.yaml" in refusal(new, "init", "--data", new / "pairs.tsv")
    assert "pairflow train" in refusal(new, "compare", "一", "二")
    assert "pairflow train" in refusal(new, "leaderboard")
    (new / "pairs.tsv").write_text(
        "".join(f"问题{n}\t另问{n}\t1\n" for n in range(50)), encoding="utf-8"
    )
    assert "Both classes are needed" in refusal(new, "train")
    (new / "pairs.tsv").unlink()
    assert "data.train" in refusal(new, "train")
    edit_params(new, embed={"sise": 3})
    assert "unknown setting embed.sise" in refusal(new, "train")


def test_python_obeys_the_workspaces_read_settings(released_workspace, tmp_path, capsys):
    def save(same, different):
        rows = f"十月\n来电,备注,库里,label\n甲,无,甲,{same}\n快递,无,发票,{different}\n"
        (tmp_path / "in.csv").write_text(rows, encoding="utf-8")
        return tmp_path / "in.csv"

    columns = {"text_columns": ["来电", "库里"]}
    plain = load(workspace=released_workspace)
    expected = evaluate_file(plain, save(1, 0), ReadSettings(**columns))
    edit_params(released_workspace, read=columns | {"positive_label": 0, "header": True})
    model = load(workspace=released_workspace)
    assert evaluate_file(model, save(0, 1)) == expected != evaluate_file(model, save(1, 0))
    assert evaluate_file(model, save(0, 1), ReadSettings(encoding="utf-8")) == expected
    capsys.readouterr()
    assert score_file(model, tmp_path / "in.csv", tmp_path / "out.csv").rows == 2
    assert "passed over a title on line 1" in capsys.readouterr().err
    assert model.score(pd.read_csv(tmp_path / "in.csv", header=1))["score"][0] == 1
    (tmp_path / "list.txt").write_text("客户原话\n快递到哪了\n", encoding="utf-8")
    rows = match_file(tmp_path / "list.txt", tmp_path / "out.csv", workspace=released_workspace)
    assert rows["question"].tolist() == ["快递到哪了"]


@pytest.mark.parametrize("wrong", [7, None, {"甲": "乙"}])
def test_python_refuses_a_wrong_type(released, wrong, tmp_path):
    model, output = load(workspace=released / "workspace"), tmp_path / "out.csv"
    for call in (
        lambda: model.score(wrong),
        lambda: score_file(model, wrong, output),
        lambda: score_file(wrong, released / "pairs.tsv", output),
        lambda: evaluate_file(model, wrong),
        lambda: match_file(wrong, output),
    ):
        with pytest.raises(InputError, match=r"not (int|NoneType|dict|str)"):
            call()
