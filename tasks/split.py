"""The split stage: the labelled files, checked and divided into parts."""

from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.data.labelled import Labelled, read_labelled, write_rejects
from pairflow.data.split import LEFT_OUT, PARTS, TRAIN, split_pairs
from pairflow.data.storage import atomic_write, fingerprint
from pairflow.errors import InputError
from pairflow.evaluation.data_checks import check_pairs
from pairflow.tasks.outputs import fresh_folder, say, write_json
from pairflow.text.pairs import TextPairs, number_texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

_FEWEST_OF_A_LABEL = {"train": 5, "valid": 2, "test": 0}


def run(workspace: Workspace) -> None:
    settings = workspace.settings
    files = {part: named for part in PARTS if (named := settings.data.files(part))}
    read = _read_files(files, workspace)
    given = {part: reduce(_overlay, map(read.__getitem__, files[part])) for part in files}
    findings = check_pairs(given)
    for line in findings.brief():
        say(line)
    for part, labelled in given.items():
        _require_both_labels(labelled.pairs, part, files[part][0], "Check its label column.")

    reviews = [read[file].pairs for file in files["train"][1:] if read[file].layout.is_review]
    tables, left_out = _divide(given["train"].pairs, reviews, workspace)
    tables |= {part: given[part].pairs for part in given if part != "train"}
    folder = fresh_folder(workspace.artifacts / "split")
    for part, table in tables.items():
        fix = "Label more pairs, change split.valid_fraction, or give a file in data.valid."
        _require_both_labels(table, part, f"the {part} part of {files['train'][0]}", fix)
        if len(table):
            table.to_parquet(folder / f"{part}.parquet", index=False)
    hashes = {
        part: " ".join(fingerprint(workspace.locate(file)) for file in files[part])
        for part in files
    }
    write_json(folder / "sources.json", hashes)
    sizes = {part: len(table) for part, table in tables.items()}
    write_json(workspace.reports / "split.json", {"pairs": sizes | {"left_out": left_out}})
    write_json(workspace.reports / "data-checks.json", findings.to_json())
    say("Pairs: " + ", ".join(f"{size:,} {part}" for part, size in sizes.items()))
    if left_out:
        say(f"{left_out:,} pairs are left out, since their questions are in different parts")


def _read_files(files: dict[str, list[str]], workspace: Workspace) -> dict[str, Labelled]:
    read = {
        file: read_labelled(workspace.locate(file), workspace.settings.read)
        for named in files.values()
        for file in named
    }
    rejects = workspace.reports / "rejects.tsv"
    write_rejects(str(rejects), {file: labelled.rejects for file, labelled in read.items()})
    if count := sum(len(labelled.rejects) for labelled in read.values()):
        say(f"{count:,} bad rows are listed in {rejects}")
    return read


def _overlay(earlier: Labelled, later: Labelled) -> Labelled:
    """Both files' pairs. Where both have a pair, the later label holds."""
    pairs = pd.concat([earlier.pairs, later.pairs], ignore_index=True)
    keys = TextPairs.prepare(
        pairs["text_a"].tolist(), pairs["text_b"].tolist(), Tokenizer()
    ).hashes()
    old, new = np.split(keys, [len(earlier.pairs)])
    kept = pairs[np.append(~np.isin(old, new), np.ones(len(new), dtype=bool))]
    return Labelled(kept, pd.concat([earlier.rejects, later.rejects]), earlier.layout)


def _divide(
    pairs: pd.DataFrame, reviews: list[pd.DataFrame], workspace: Workspace
) -> tuple[dict[str, pd.DataFrame], int]:
    settings = workspace.settings
    fractions = (
        0.0 if settings.data.valid else settings.split.valid_fraction,
        0.0 if settings.data.test else settings.split.test_fraction,
    )
    texts, numbers = number_texts(pairs["text_a"].tolist() + pairs["text_b"].tolist())
    # A ledger holds for one way of splitting, so each way has its own.
    path = workspace.artifacts / "ledger" / "{}-{}-{}.parquet".format(*fractions, settings.seed)
    ledger = _keep_for_training(_read_ledger(path), reviews)
    parts, ledger = split_pairs(
        numbers.reshape(2, -1).T, hash_texts(texts), fractions, settings.seed, ledger
    )
    tables = {part: pairs[parts == number] for number, part in enumerate(PARTS)}
    with atomic_write(str(path)) as file:
        ledger.rename_axis("question").to_frame("part").to_parquet(file)
    return tables, int((parts == LEFT_OUT).sum())


def _read_ledger(path: Path) -> pd.Series:
    if path.exists():
        return pd.read_parquet(path)["part"]
    return pd.Series([], index=pd.Index([], dtype=np.uint64), dtype=np.int8)


def _keep_for_training(ledger: pd.Series, reviews: list[pd.DataFrame]) -> pd.Series:
    """Reviewed pairs were chosen for being hard, so they would skew a held-out part."""
    texts = [text for pairs in reviews for side in ("text_a", "text_b") for text in pairs[side]]
    new = np.setdiff1d(hash_texts(number_texts(texts)[0]), ledger.index)
    return pd.concat([ledger, pd.Series(TRAIN, index=new, dtype=np.int8)])


def _require_both_labels(pairs: pd.DataFrame, part: str, source: str, fix: str) -> None:
    different, same = np.bincount(pairs["label"], minlength=2)
    if min(different, same) < _FEWEST_OF_A_LABEL[part]:
        raise InputError(
            f"{source} has {same:,} pairs labelled as the same and {different:,} as different. "
            f"Both classes are needed, at least {_FEWEST_OF_A_LABEL[part]} of each. {fix}"
        )
