"""The split stage: the labelled files, checked and divided into parts."""

from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pairflow.bundles.seen_pairs import seen_by
from pairflow.data.labelled import Labelled, read_labelled, write_rejects
from pairflow.errors import InputError
from pairflow.evaluation.data_checks import check_pairs
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.catalog import task_named
from pairflow.pair_tasks.rank import FaqMatch
from pairflow.pair_tasks.task import Task
from pairflow.progress import say, say_passed_over
from pairflow.registry.versions import BUNDLES
from pairflow.splitting.divide import split_pairs
from pairflow.splitting.ledger import (
    LEFT_OUT,
    PARTS,
    REVIEWED,
    STANDARD,
    TRAIN,
    VALID,
    Ledger,
    is_skewed,
)
from pairflow.splitting.reviews import place_reviews, read_review
from pairflow.storage.files import fingerprint, fresh_folder, write_json
from pairflow.tasks.stages.split_faq import Tables, add_faq, split_faq
from pairflow.text.pairs import TextPairs, number_texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

_FEWEST_OF_A_LABEL = {"train": 5, "valid": 2, "test": 0}


def run(workspace: Workspace) -> None:
    settings, task = workspace.settings, task_named(workspace.settings.task)
    tables, ledgers, left_out = Tables(), {}, 0
    checks: dict[str, Any] = {"rows": 0, "problems": [], "files": {}}
    if settings.data.train:
        kind = Match if task is FaqMatch else task
        path = _ledger_path(workspace, _fractions(workspace), kind)
        tables, ledgers[path], checks, left_out = _split_files(workspace, kind, Ledger.load(path))
    else:
        write_rejects(str(workspace.reports / "rejects.tsv"), {})
    if task is FaqMatch:
        path = _ledger_path(workspace, settings.held_out_fractions, task)
        tables, ledgers[path] = split_faq(workspace, tables, Ledger.load(path))
    elif settings.data.faq:
        tables = add_faq(workspace, tables)

    fresh_folder(workspace.artifacts.split)
    tables = {part: tables[part] for part in [*PARTS, "reviewed"] if part in tables}
    for part, table in tables.items():
        if len(table):
            table.to_parquet(workspace.artifacts.split_part(part), index=False)
    hashes = {
        part: " ".join(fingerprint(workspace.locate(file)) for file in named)
        for part in [*PARTS, "faq"]
        if (named := settings.data.files(part))
    }
    write_json(workspace.artifacts.sources, hashes)
    sizes = {part: len(table) for part, table in tables.items()}
    write_json(workspace.reports / "split.json", {"pairs": sizes | {"left_out": left_out}})
    write_json(workspace.reports / "data-checks.json", checks)
    for path, ledger in ledgers.items():  # last, so that a refused split binds no later one
        ledger.save(path)
    say("Pairs: " + ", ".join(f"{size:,} {part}" for part, size in sizes.items()))


def _split_files(
    workspace: Workspace, task: type[Task], ledger: Ledger
) -> tuple[Tables, Ledger, dict[str, Any], int]:
    """The parts, the new ledger, the data checks, and how many pairs are left out."""
    data, only_train = workspace.settings.data, workspace.settings.task == "faq"
    files = {part: data.files(part) for part in PARTS[: 1 if only_train else 3] if data.files(part)}
    read = _read_files(files, workspace, task)
    overlay = partial(_overlay, task=task)
    given = {part: reduce(overlay, map(read.__getitem__, files[part])) for part in files}
    given = _respell(given, task)
    findings = check_pairs(given, task)
    for line in findings.brief():
        say(line)
    for part in [] if only_train else given:
        _require_variety(task, given[part].pairs, part, files[part][0], "Check its label column.")

    reviews = [
        read_review(workspace.locate(file), task.label_kind)
        for file in files["train"][0 if only_train else 1 :]
        if read[file].layout.is_review
    ]
    pairs = given["train"].pairs
    parts, ledger = _divide(pairs, reviews, workspace, task, ledger)
    tables = {part: pairs[parts == number] for number, part in enumerate(PARTS)}
    tables |= {part: given[part].pairs for part in given if part != "train"}
    for part in [] if only_train else PARTS:
        fix = "Label more pairs, change split.valid_fraction, or give a file in data.valid."
        _require_variety(task, tables[part], part, f"the {part} part of {files['train'][0]}", fix)
        _check_foreign_labels(task.fit(tables["train"]["label"]), tables[part]["label"], part)
    if len(reviewed := pairs[parts == REVIEWED]):
        tables["reviewed"] = reviewed
    if standard := (ledger.parts == STANDARD).sum():
        say(f"{standard:,} standard questions link most pairs: only the others are held out")
    elif ledger.entangled:
        say("The questions are entangled: a held-out pair may have one question that is trained on")
    if left_out := int((parts == LEFT_OUT).sum()):
        say(f"{left_out:,} pairs are left out, since their questions are in different parts")
    return tables, ledger, findings.to_json(), left_out


def _read_files(
    files: dict[str, list[str]], workspace: Workspace, task: type[Task]
) -> dict[str, Labelled]:
    read = {
        file: read_labelled(workspace.locate(file), workspace.settings.read, task.label_kind)
        for named in files.values()
        for file in named
    }
    for file in files["train"][1:]:  # the first file's are among the findings
        say_passed_over(file, read[file].layout.reading.passed_over)
    rejects = workspace.reports / "rejects.tsv"
    write_rejects(str(rejects), {file: labelled.rejects for file, labelled in read.items()})
    if count := sum(len(labelled.rejects) for labelled in read.values()):
        say(f"{count:,} bad rows are listed in {rejects}")
    return read


def _overlay(earlier: Labelled, later: Labelled, task: type[Task]) -> Labelled:
    """Both files' pairs. Where both have a pair, the later label holds."""
    pairs = pd.concat([earlier.pairs, later.pairs], ignore_index=True)
    old, new = np.split(_pair_hashes(pairs, task), [len(earlier.pairs)])
    kept = pairs[np.append(~np.isin(old, new), np.ones(len(new), dtype=bool))]
    return Labelled(kept, pd.concat([earlier.rejects, later.rejects]), earlier.layout)


def _respell(given: dict[str, Labelled], task: type[Task]) -> dict[str, Labelled]:
    labels = task.respell(pd.concat({part: data.pairs["label"] for part, data in given.items()}))
    return {
        part: replace(data, pairs=data.pairs.assign(label=labels.loc[part].array))
        for part, data in given.items()
    }


def _fractions(workspace: Workspace) -> tuple[float, float]:
    """Of the labelled pairs. In the task faq, only wordings are held out."""
    return (0.0, 0.0) if workspace.settings.task == "faq" else workspace.settings.held_out_fractions


def _ledger_path(workspace: Workspace, fractions: tuple[float, float], task: type[Task]) -> Path:
    """A ledger holds for one way of splitting, so each way has its own."""
    way = "{}-{}-{}".format(*fractions, workspace.settings.seed)
    way += "-wordings" if task is FaqMatch else "-by-question" * task.held_out_by_question
    return workspace.artifacts.ledgers / f"{way}.parquet"


def _divide(
    pairs: pd.DataFrame,
    reviews: list[pd.DataFrame],
    workspace: Workspace,
    task: type[Task],
    ledger: Ledger,
) -> tuple[np.ndarray, Ledger]:
    hashes, repair = _question_hashes(pairs, task), False
    if ledger.format_version == 1:
        ledger = _drop_unusable(ledger, pairs, hashes, workspace, task)
        labels = pairs["label"]
        labels = labels > labels.median() if task.label_kind == "grade" else labels
        if repair := is_skewed(ledger.look_up(hashes), labels):
            say("The earlier split was skewed, and is repaired. No trained pair is held out")
    held_out = np.zeros(len(pairs), dtype=bool)
    if reviews:
        rows = pd.concat(reviews)
        keys, known = _pair_hashes(pairs, task), _pair_hashes(rows, task)
        reviewed, drawn = np.isin(keys, known), np.isin(keys, known[rows["drawn"]])
        held_out, ledger = place_reviews(hashes, reviewed, drawn, ledger)
    fractions, seed = _fractions(workspace), workspace.settings.seed
    parts, rest = np.full(len(pairs), REVIEWED), ~held_out
    parts[rest], ledger = split_pairs(hashes[rest], fractions, seed, ledger, repair=repair)
    return parts, ledger


def _prepare(pairs: pd.DataFrame) -> TextPairs:
    return TextPairs.prepare(pairs["text_a"].tolist(), pairs["text_b"].tolist(), Tokenizer())


def _pair_hashes(pairs: pd.DataFrame, task: type[Task]) -> np.ndarray:
    return _prepare(pairs).hashes(symmetric=task.symmetric)


def _question_hashes(pairs: pd.DataFrame, task: type[Task]) -> np.ndarray:
    second = "text_a" if task.held_out_by_question else "text_b"
    texts, numbers = number_texts(pairs["text_a"].tolist() + pairs[second].tolist())
    return hash_texts(texts)[numbers.reshape(2, -1).T]


def _drop_unusable(
    ledger: Ledger, pairs: pd.DataFrame, hashes: np.ndarray, workspace: Workspace, task: type[Task]
) -> Ledger:
    """Format 1 was also written by refused runs, and could hold out most of the data."""
    placed, fractions = ledger.look_up(hashes), _fractions(workspace)
    valid = pairs[(placed == VALID).all(axis=1)]
    if fractions[0] and task.shortfall(valid, _FEWEST_OF_A_LABEL["valid"]):
        seen = seen_by(list(workspace.registry.glob(f"{BUNDLES}/*")), _prepare(pairs))
        others = Ledger(ledger.parts[~ledger.parts.index.isin(hashes.ravel())])
        return Ledger(others.with_parts(np.unique(hashes[seen]), TRAIN))
    if (placed > TRAIN).all(axis=1).mean() > 2 * sum(fractions) + 0.1:
        return Ledger(ledger.parts[ledger.parts == TRAIN])
    return ledger


def _require_variety(
    task: type[Task], pairs: pd.DataFrame, part: str, source: str, fix: str
) -> None:
    if shortfall := task.shortfall(pairs, _FEWEST_OF_A_LABEL[part]):
        raise InputError(f"{source} {shortfall}. {fix}")


def _check_foreign_labels(task: Task, labels: pd.Series, part: str) -> None:
    foreign = task.foreign_labels(labels)
    if foreign.empty:
        return
    cause = f"{len(foreign):,} of {len(labels):,} {part} pairs have a label that training lacks"
    example = f"One is {foreign.iloc[0]!r}."
    if 2 * len(foreign) > len(labels) or labels.nunique() - foreign.nunique() < 2:
        error = InputError(f"{cause}. Spell the classes alike in every file, or label more pairs.")
        error.add_note(example)
        raise error
    say(f"{cause}. They count as mistakes. {example}")
