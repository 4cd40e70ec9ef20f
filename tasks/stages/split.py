"""The split stage: the labelled files, checked and divided into parts."""

from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.data.labelled import Labelled, read_labelled, write_rejects
from pairflow.errors import InputError
from pairflow.evaluation.data_checks import check_pairs
from pairflow.pair_tasks.catalog import task_named
from pairflow.pair_tasks.task import Task
from pairflow.progress import say
from pairflow.splitting import LEFT_OUT, PARTS, TRAIN, split_pairs
from pairflow.storage.files import atomic_write, fingerprint
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.text.pairs import TextPairs, number_texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

_FEWEST_OF_A_LABEL = {"train": 5, "valid": 2, "test": 0}


def run(workspace: Workspace) -> None:
    settings = workspace.settings
    files = {part: named for part in PARTS if (named := settings.data.files(part))}
    task = task_named(settings.task)
    read = _read_files(files, workspace, task)
    overlay = partial(_overlay, symmetric=task.symmetric)
    given = {part: reduce(overlay, map(read.__getitem__, files[part])) for part in files}
    given = _respell(given, task)
    findings = check_pairs(given, task)
    for line in findings.brief():
        say(line)
    for part, labelled in given.items():
        _require_variety(task, labelled.pairs, part, files[part][0], "Check its label column.")

    reviews = [read[file].pairs for file in files["train"][1:] if read[file].layout.is_review]
    tables, left_out = _divide(given["train"].pairs, reviews, workspace, task)
    tables |= {part: given[part].pairs for part in given if part != "train"}
    folder = fresh_folder(workspace.artifacts / "split")
    for part, table in tables.items():
        fix = "Label more pairs, change split.valid_fraction, or give a file in data.valid."
        _require_variety(task, table, part, f"the {part} part of {files['train'][0]}", fix)
        if len(table):
            _check_foreign_labels(task.fit(tables["train"]["label"]), table["label"], part)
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


def _read_files(
    files: dict[str, list[str]], workspace: Workspace, task: type[Task]
) -> dict[str, Labelled]:
    read = {
        file: read_labelled(workspace.locate(file), workspace.settings.read, task.label_kind)
        for named in files.values()
        for file in named
    }
    rejects = workspace.reports / "rejects.tsv"
    write_rejects(str(rejects), {file: labelled.rejects for file, labelled in read.items()})
    if count := sum(len(labelled.rejects) for labelled in read.values()):
        say(f"{count:,} bad rows are listed in {rejects}")
    return read


def _overlay(earlier: Labelled, later: Labelled, symmetric: bool) -> Labelled:
    """Both files' pairs. Where both have a pair, the later label holds."""
    pairs = pd.concat([earlier.pairs, later.pairs], ignore_index=True)
    keys = TextPairs.prepare(
        pairs["text_a"].tolist(), pairs["text_b"].tolist(), Tokenizer()
    ).hashes(symmetric=symmetric)
    old, new = np.split(keys, [len(earlier.pairs)])
    kept = pairs[np.append(~np.isin(old, new), np.ones(len(new), dtype=bool))]
    return Labelled(kept, pd.concat([earlier.rejects, later.rejects]), earlier.layout)


def _respell(given: dict[str, Labelled], task: type[Task]) -> dict[str, Labelled]:
    labels = task.respell(pd.concat({part: data.pairs["label"] for part, data in given.items()}))
    return {
        part: replace(data, pairs=data.pairs.assign(label=labels.loc[part].array))
        for part, data in given.items()
    }


def _divide(
    pairs: pd.DataFrame, reviews: list[pd.DataFrame], workspace: Workspace, task: type[Task]
) -> tuple[dict[str, pd.DataFrame], int]:
    settings = workspace.settings
    fractions = (
        0.0 if settings.data.valid else settings.split.valid_fraction,
        0.0 if settings.data.test else settings.split.test_fraction,
    )
    second = "text_a" if task.held_out_by_question else "text_b"
    texts, numbers = number_texts(pairs["text_a"].tolist() + pairs[second].tolist())
    # A ledger holds for one way of splitting, so each way has its own.
    way = "{}-{}-{}".format(*fractions, settings.seed) + "-by-question" * task.held_out_by_question
    path = workspace.artifacts / "ledger" / f"{way}.parquet"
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


def _require_variety(
    task: type[Task], pairs: pd.DataFrame, part: str, source: str, fix: str
) -> None:
    if shortfall := task.shortfall(pairs, _FEWEST_OF_A_LABEL[part]):
        raise InputError(f"{source} {shortfall}. {fix}")


def _check_foreign_labels(task: Task, labels: pd.Series, part: str) -> None:
    foreign = task.foreign_labels(labels)
    if foreign.empty:
        return
    cause = (
        f"{len(foreign):,} of {len(labels):,} {part} pairs have a label that no training pair "
        f"has, such as {foreign.iloc[0]!r}"
    )
    if 2 * len(foreign) > len(labels) or labels.nunique() - foreign.nunique() < 2:
        raise InputError(f"{cause}. Spell the classes alike in every file, or label more pairs.")
    say(f"{cause}. They count as mistakes")
