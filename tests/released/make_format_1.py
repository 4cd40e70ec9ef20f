"""Stores what a user of the first release would have, as format-1.zip.

python tests/released/make_format_1.py EMPTY_FOLDER    # with commit baa4c22 installed

The archive is the record of that release. Never make it again with later code.
"""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from pairflow.sample import NEW_PAIRS, PAIRS

sys.path.append(str(Path(__file__).parents[1]))
from tiny_models import save_tiny_model

ROOT = Path(sys.argv[1]).resolve()
KEPT = ROOT / "format-1"
SAMPLE = pd.read_csv(PAIRS, sep="\t")[:1500]
NEW = pd.read_csv(NEW_PAIRS, sep="\t")
ODD = [
    ("怎麼關閉花唄？", "ＨＯＷ do I close 花呗"),
    ("200元 👍", "二百元 👎"),
    ("How can I reset my password?", "I forgot the passwords"),
    ("借呗怎么还款" * 60, "借呗如何还钱"),
    ("怎么还款", "怎么还款。"),
]
TINY = {"epochs": 6, "width": 16, "learning_rate": 0.01}
SMALL = {
    "esim": TINY,
    "boosted_trees": {"trees": 20, "leaves": 6},
    "ensemble": {},
    "student": TINY | {"mined_pairs": 5000},
}
OTHERS = {
    "mix": TINY | {"tokens": "word"},
    "malstm": TINY | {"tokens": "char+pinyin", "stand_ins": 16},
    "hierarchical_attention": TINY,
    "random_forest": {"trees": 5, "leaves": 6},
    "bm25": {},
    "tfidf": {},
    "cross_encoder": {"model": "tiny", "epochs": 5, "layers": 1, "learning_rate": 2e-4},
    "bi_encoder": {"model": "tiny", "epochs": 5, "layers": 1, "learning_rate": 2e-4},
}


def run(folder, *arguments, code=0):
    command = [Path(sysconfig.get_path("scripts"), "pairflow"), "-C", folder, *arguments]
    assert subprocess.run(command, check=False).returncode == code


def edit(folder, **sections):
    params = YAML().load(folder / "params.yaml")
    for section, values in sections.items():
        params[section].update(values)
    YAML().dump(params, folder / "params.yaml")


def train(folder, pairs, candidates, task="match", **featurize):
    folder.mkdir(parents=True)
    pairs.to_csv(folder / "pairs.tsv", sep="\t", index=False)
    run(folder, "init", "--data", folder / "pairs.tsv", "--task", task)
    edit(folder, embed={"size": 8}, train={"candidates": candidates})
    edit(folder, featurize={"max_columns": 200} | featurize)
    if candidates is OTHERS or featurize:
        save_tiny_model(folder / "tiny", "bert", "".join(SAMPLE.iloc[:, 1]))
    run(folder, "train")
    return folder


def keep_bundles(folder, suffix=""):
    for bundle in folder.glob("artifacts/train/*/bundle"):
        name = bundle.parent.name + suffix
        shutil.copytree(bundle, KEPT / "bundles" / name)
        scores = KEPT / "expected" / f"{name}.jsonl"
        run(folder, "score", KEPT / "pairs.tsv", scores, "--model", bundle)


(KEPT / "expected").mkdir(parents=True)
probes = [*NEW.iloc[:40, 1:3].itertuples(index=False, name=None), *ODD]
pd.DataFrame(probes, columns=["text_a", "text_b"]).to_csv(KEPT / "pairs.tsv", sep="\t", index=False)

# A registry with every kind of event, and nightly records of good, partly bad and failed files.
main = train(KEPT / "workspace", SAMPLE, SMALL)
keep_bundles(main)
edit(main, train={"candidates": {"tfidf": {}}})
run(main, "train")
run(main, "models", "promote", "3")
run(main, "models", "rollback")
edit(main, train={"candidates": SMALL})
run(main, "train")
(main / "inbox" / "2027").mkdir(parents=True)
NEW[:120].to_csv(main / "inbox" / "2027" / "一月.csv", index=False)
NEW[120:130].to_csv(main / "inbox" / "_backfill.tsv", sep="\t", index=False)
NEW[130:150].replace(NEW.iloc[131, 1], "").to_csv(main / "inbox" / "one-blank.csv", index=False)
run(main, "nightly")
(main / "inbox" / "one-column.txt").write_text("怎么还款\n如何还钱\n")
run(main, "nightly", code=1)
for ref in ("champion", "fast"):
    run(main, "score", KEPT / "pairs.tsv", KEPT / "expected" / f"{ref}.jsonl", "--model", ref)
for made_again in [".pairflow", ".dvc/cache", ".dvc/tmp", *main.glob("artifacts/*")]:
    if Path(made_again).name != "ledger":
        shutil.rmtree(main / made_again)
(main / "reports" / "report.html").unlink()

keep_bundles(train(ROOT / "others", SAMPLE, OTHERS))
trees = {"boosted_trees": SMALL["boosted_trees"]}
keep_bundles(train(ROOT / "frozen", SAMPLE, trees, encoder="tiny"), "-frozen")
label, is_long = SAMPLE["label"], SAMPLE.iloc[:, 2].str.len() > 10
first, second = SAMPLE.columns[1:3]
right = SAMPLE[label == 1]
wrong = right.assign(label=0, **{second: right[second].array[::-1]})
for task, pairs in {
    "regress": SAMPLE.assign(label=3 * label + is_long + 0.5),
    "classify": SAMPLE.assign(label=label.map({1: "same", 0: "other"}).mask(is_long, "long")),
    "rank": pd.concat([right, wrong]).drop(columns="id"),
}.items():
    members = {name: SMALL[name] for name in ("esim", "boosted_trees", "ensemble")}
    keep_bundles(train(ROOT / task, pairs, members, task), f"-{task}")
shutil.make_archive(str(Path(__file__).with_name("format-1")), "zip", KEPT)
