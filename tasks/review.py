"""A workbook of the pairs most worth a person's time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from pairflow.artifacts import Artifacts
from pairflow.data.reader import open_pairs
from pairflow.data.review_workbook import write_review
from pairflow.errors import InputError
from pairflow.features.featurizer import Featurizer
from pairflow.features.inputs import Inputs
from pairflow.pair_tasks.task import Task
from pairflow.progress import Watch, unwatched
from pairflow.review.choosing import OffLimits, choose_new, choose_suspects
from pairflow.review.second_opinion import SecondOpinion
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings
from pairflow.splitting.reviews import DRAWN, read_review
from pairflow.storage.files import atomic_write, is_remote
from pairflow.tasks.parts import (
    read_examples,
    read_pairs,
    read_table,
    read_task,
    read_tokenizer,
)
from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace, expand_home


@dataclass(frozen=True)
class Review:
    path: Path
    new: pd.DataFrame
    suspects: pd.DataFrame


def prepare_review(
    workspace: Workspace,
    scorer: Scorer,
    unlabelled: Sequence[str] = (),
    output: str | None = None,
    *,
    new: int = 500,
    suspects: int = 100,
    settings: ReadSettings | None = None,
    watch: Watch = unwatched,
) -> Review:
    """Writes a workbook with up to so many new and suspect pairs. It never replaces a file."""
    _free_path(workspace, output)  # fail before the long work
    artifacts = workspace.artifacts
    if not artifacts.sparse("train").exists():
        raise InputError("The prepared training data is missing. Run `pairflow train` first.")
    task = scorer.task
    if task.name != (prepared := read_task(artifacts)).name or {*task.choices} != {
        *prepared.choices
    }:
        raise InputError(
            f"Model {scorer.version} has other labels than the prepared training data. "
            "Name the last run's version with --model."
        )
    reviewed = _reviewed_pairs(workspace, scorer)
    training, opinion = _read_training(artifacts, task)
    chosen = choose_new(
        scorer,
        _read_batches(unlabelled if new else (), settings or workspace.settings.read, watch),
        new,
        _off_limits(artifacts, scorer, np.append(training["pair"], reviewed)),
        lambda rows: opinion.on_new(_featurize(artifacts, rows)),
    )
    doubted = training[:0]
    if suspects:
        unreviewed = ~np.isin(training["pair"], reviewed)
        opinions = opinion.on_training()[unreviewed]
        doubted = choose_suspects(scorer, training[unreviewed], opinions, suspects)
    reasons = [
        f"labelled {task.verdict(row.label)}, but looks {task.verdict(row.predicted)}"
        for row in doubted.itertuples()
    ]
    why = np.where(chosen.get("drawn", []), DRAWN, "new, and the model is unsure")
    rows = pd.concat([chosen.assign(reason=why), doubted.assign(reason=reasons)])
    if rows.empty:
        raise InputError(
            "There is nothing to review: no training label was found suspect, and no pair was "
            "given that is new and free of held-out questions. Give a file of new pairs."
        )
    path = _free_path(workspace, output)
    workspace.keep_text_out_of_git()
    with atomic_write(str(path)) as file:
        write_review(file, rows.drop(columns="label"), task.label_hint, task.choices)
    return Review(path, chosen, doubted)


def _free_path(workspace: Workspace, output: str | None) -> Path:
    if output is None:
        paths = (workspace.folder / "reviews" / f"review-{number}.xlsx" for number in count(1))
        return next(path for path in paths if not path.exists())
    path = expand_home(output)
    if is_remote(output) or path.suffix.lower() != ".xlsx":
        raise InputError(f"{output}: the review is a local workbook. Give a path ending in .xlsx.")
    if path.exists():
        raise InputError(f"{output} exists, and may hold someone's labels. Choose another name.")
    return path


def _reviewed_pairs(workspace: Workspace, scorer: Scorer) -> np.ndarray:
    """The hashes of the pairs that are labelled in earlier workbooks, trained on yet or not."""
    hashes, kind = [np.empty(0, dtype=np.uint64)], scorer.task.label_kind
    for location in map(workspace.locate, workspace.settings.data.files("train")):
        with open_pairs(location, workspace.settings.read, labelled=True, kind=kind) as batches:
            is_review = batches.layout.is_review
        if is_review:
            rows = read_review(location, kind)
            hashes.append(scorer.prepare(rows).hashes(symmetric=scorer.task.symmetric))
    return np.concatenate(hashes)


def _off_limits(artifacts: Artifacts, scorer: Scorer, labelled: np.ndarray) -> OffLimits:
    by_question = scorer.task.held_out_by_question

    def questions(pairs: TextPairs) -> np.ndarray:
        return hash_texts(pairs.texts.texts)[pairs.a if by_question else slice(None)]

    parts = [read_pairs(artifacts, part) for part in artifacts.held_out_parts()]
    if (reviewed := artifacts.split_part("reviewed")).exists():
        parts.append(scorer.prepare(pd.read_parquet(reviewed)))
    held_out = np.concatenate([*map(questions, parts)])
    trained = questions(read_pairs(artifacts, "train"))
    if not by_question:  # a standard question is in all parts, and may be in more pairs
        held_out = np.setdiff1d(held_out, trained)
    return OffLimits(labelled, held_out, trained)


def _read_batches(
    locations: Sequence[str], settings: ReadSettings, watch: Watch
) -> Iterator[pd.DataFrame]:
    for location in locations:
        with open_pairs(location, settings, labelled=False) as batches:
            done = 0
            for batch in batches:
                # With the file's name, so that they differ from the training file's ids.
                yield batch.assign(id=f"{PurePath(location).name}:" + batch["id"])
                done += len(batch)
                watch(len(batch), batches.rows_left(done))


def _read_training(artifacts: Artifacts, task: Task) -> tuple[pd.DataFrame, SecondOpinion]:
    """Without the augmented rows."""
    inputs, table = read_examples(artifacts, "train").inputs, read_table(artifacts, "train")
    own = np.flatnonzero(~table["augmented"])
    inputs = Inputs(inputs.pairs.take(own), dense=inputs.dense[own], sparse=inputs.sparse[own])
    table = table.iloc[own].assign(pair=inputs.pairs.hashes(symmetric=task.symmetric))
    return table, SecondOpinion(inputs, task.targets(table["label"]), task.is_binary)


def _featurize(artifacts: Artifacts, rows: pd.DataFrame) -> Inputs:
    first, second = rows["text_a"].tolist(), rows["text_b"].tolist()
    pairs = TextPairs.prepare(first, second, read_tokenizer(artifacts))
    return Inputs(pairs, Featurizer.load(artifacts.feature_tables))
