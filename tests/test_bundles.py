"""A bundle keeps its name and its scores, wherever and by whatever it is loaded."""

import json
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

import pairflow
from pairflow.bundles import probes
from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import Manifest
from pairflow.bundles.requirements import requirements
from pairflow.bundles.transfer import export_bundle
from pairflow.errors import InputError, PairflowError
from pairflow.text import pairs, tokenizer

PAIRS = pd.DataFrame({"text_a": ["怎么还款", " ", "取消订单"], "text_b": ["如何还钱", "空", None]})


def saved_anew(released, name, folder):
    Bundle.load(released / "bundles" / name).save(folder)
    return folder


def test_a_new_field_renames_no_stored_bundle(released):
    class Later(Manifest):
        added: str = "a default"

    for folder in (released / "bundles").iterdir():
        stored = json.loads((folder / "manifest.json").read_bytes())
        assert Later.verify(folder).model_dump(exclude_unset=True) == stored


def test_a_later_format_is_refused(released, tmp_path):
    path = saved_anew(released, "bm25", tmp_path) / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 3}))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        Bundle.load(tmp_path)


@pytest.mark.parametrize(
    ("name", "library", "owner", "step", "changed"),
    [
        ("student", "opencc", pairs, "normalise_all", list),
        ("bm25", "jieba", tokenizer.Tokenizer, "pieces", lambda _, text: text.split()),
        ("malstm", "pypinyin", tokenizer, "_syllables", tuple),
        ("bm25", "snowballstemmer", tokenizer, "_stem", str),
    ],
)
def test_a_library_that_moves_the_scores_is_named(
    name, library, owner, step, changed, released, tmp_path, monkeypatch
):
    recorded = Manifest.verify(saved_anew(released, name, tmp_path)).libraries
    assert recorded["pairflow"] == distribution("pairflow").version
    monkeypatch.setattr(probes, "installed_versions", lambda _: recorded | {library: "99"})
    Bundle.load(tmp_path)  # a new version is no fault in itself
    monkeypatch.setattr(owner, step, changed)
    with pytest.raises(PairflowError, match=rf"then, {library} was [\d.]+ and is now 99\. "):
        Bundle.load(tmp_path)


@pytest.mark.parametrize("name", ["esim-classify", "esim-regress"])
def test_probes_allow_for_rounding_and_no_more(name, released, tmp_path, monkeypatch):
    saved_anew(released, name, tmp_path)
    scores = Bundle.scores
    monkeypatch.setattr(Bundle, "scores", lambda *given: scores(*given) + 1e-3)
    Bundle.load(tmp_path)
    for shift in (0.1, np.nan):
        monkeypatch.setattr(Bundle, "scores", lambda *given, by=shift: scores(*given) + by)
        with pytest.raises(PairflowError, match="no version differs"):
            Bundle.load(tmp_path)


@pytest.mark.parametrize("name", ["student", "esim-classify", "esim-regress", "esim-rank"])
def test_an_exported_bundle_is_an_mlflow_model(name, released, tmp_path):
    import mlflow.pyfunc
    from mlflow.utils.proto_json_utils import _get_jsonable_obj

    source = released / "bundles" / name
    export_bundle(source, str(tmp_path))
    assert (tmp_path / "manifest.json").read_bytes() == (source / "manifest.json").read_bytes()
    model = mlflow.pyfunc.load_model(str(tmp_path))
    got, expected = model.predict(PAIRS), pairflow.load(source).score(PAIRS).drop(columns="id")
    served = json.loads(json.dumps(_get_jsonable_obj(got), allow_nan=False))
    for column in model.metadata.get_output_schema():
        missing = "" if column.type.name == "string" else None
        wanted = [missing if pd.isna(value) else value for value in expected[column.name]]
        assert [row[column.name] for row in served] == wanted
        for_spark = got[column.name].astype(column.type.to_numpy())  # as the UDF converts it
        assert [None if pd.isna(value) else value for value in for_spark] == wanted
    assert model.predict(PAIRS[:1])["score"].dtype.kind == "f"


def test_each_kind_of_model_lists_what_it_imports(released):
    for folder in (released / "bundles").iterdir():
        bundle = Bundle.load(folder)
        listed = requirements(bundle.manifest)
        assert ("tokenizers" in listed) == bundle.is_heavy
        if "jieba" not in listed:
            bundle.scores(prepared := bundle.prepare(["怎么还款"], ["how to repay"]))
            assert set(prepared.texts._tokens) == {"char"}, folder.name


def scoring_machine(listed, folder):
    """An environment of links to the listed distributions, what they need, and pairflow."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    lines = [line for line in listed.read_text().splitlines() if not line.startswith("#")]
    waiting, found = [*map(Requirement, lines)], {"pairflow": distribution("pairflow")}
    for wanted in waiting:
        if (
            not wanted.marker or wanted.marker.evaluate({"extra": ""})
        ) and wanted.name not in found:
            found[wanted.name] = distribution(wanted.name)
            waiting += map(Requirement, found[wanted.name].requires or [])
    for each in found.values():
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(each.locate_file(top))
    return folder / "bin" / Path(sys.executable).name, set(found)


RUN = """
import json, sys
from pairflow.cli.app import app
for arguments in json.loads(sys.argv[1]):
    assert not app([*arguments, "--model", "model"], standalone_mode=False), arguments
"""
HEAVY = {
    "torch",
    "dvc",
    "prefect",
    "mlflow-skinny",
    "scikit-learn",
    "transformers",
    "fasttext",
    "pyarrow",
}


@pytest.mark.parametrize(
    ("name", "unwanted"),
    [
        ("student", {"lightgbm", "tokenizers", "rapidfuzz", "jieba"}),
        ("boosted_trees", {"onnxruntime", "tokenizers"}),
    ],
)
def test_the_requirements_are_enough_to_score(
    name, unwanted, released, released_workspace, tmp_path
):
    export_bundle(released / "bundles" / name, str(tmp_path / "model"))
    python, installed = scoring_machine(tmp_path / "model/requirements.txt", tmp_path / "venv")
    assert not installed & (HEAVY | unwanted)
    table = pd.DataFrame({"text_a": ["怎么还款", "取消订单"], "text_b": ["如何还钱", "发票在哪"]})
    inputs = tmp_path / "in"
    inputs.mkdir()
    table.to_csv(inputs / "a.csv", index=False, encoding="gb18030")
    table.to_csv(inputs / "a.tsv.gz", index=False, sep="\t")
    table.to_json(inputs / "a.json", orient="records")
    table.to_json(inputs / "a.jsonl", orient="records", lines=True)
    table.to_excel(inputs / "a.xlsx", index=False)
    (tmp_path / "asked.txt").write_text("怎么还款\n怎么还款呢\n取消订单\n", "utf-8")
    commands = [
        *(["score", str(path), f"{path.name}.out.csv"] for path in inputs.iterdir()),
        ["compare", "怎么还款", "how to repay"],
        ["match", "asked.txt", "groups.tsv"],
        ["match", "asked.txt", "answers.tsv", "--faq", "asked.txt"],
    ]
    subprocess.run([python, "-I", "-c", RUN, json.dumps(commands)], cwd=tmp_path, check=True)
    expected = pairflow.load(tmp_path / "model").score(table)["score"].tolist()
    scored = [pd.read_csv(path)["score"].tolist() for path in tmp_path.glob("*.out.csv")]
    assert scored == [pytest.approx(expected, abs=1e-4)] * 5
    assert len(pd.read_csv(tmp_path / "groups.tsv", sep="\t")) == 3
    for arguments, advice in {
        "score in/a.csv scores.parquet --model model": "pip install pyarrow",
        "init --data in/a.csv": "the whole of pairflow",
        **{f"-C {released_workspace} {each}": "the whole" for each in ("nightly", "models list")},
    }.items():
        command = [python, "-I", "-c", "from pairflow.cli.app import main; main()"]
        done = subprocess.run([*command, *arguments.split()], cwd=tmp_path, capture_output=True)
        assert done.returncode == 2 and advice.encode() in done.stderr, done.stderr
