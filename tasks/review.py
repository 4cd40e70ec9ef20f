"""A workbook of the pairs most worth a person's time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from pairflow.data.labelled import read_whole
from pairflow.data.reader import open_pairs
from pairflow.data.review_workbook import write_review
from pairflow.data.storage import atomic_write, is_remote
from pairflow.errors import InputError
from pairflow.features.featurizer import Featurizer
from pairflow.features.inputs import Inputs
from pairflow.scoring.scorer import Scorer
from pairflow.scoring.second_opinion import SecondOpinion
from pairflow.scoring.suspects import choose_suspects
from pairflow.scoring.uncertain import OffLimits, choose_uncertain
from pairflow.settings.reading import ReadSettings
from pairflow.tasks.examples import read_examples
from pairflow.tasks.parts import filled_parts, read_pairs, read_table, read_tokenizer
from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace

_SUSPECT_REASONS = {1: "labelled 1, but looks different", 0: "labelled 0, but looks the same"}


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
    watch: Callable[[int], object] = lambda pairs: None,
) -> Review:
    """Writes a workbook with up to so many new and suspect pairs. It never replaces a file."""
    _free_path(workspace, output)  # fail before the long work
    artifacts = workspace.artifacts
    if not (artifacts / "featurize" / "train-sparse.npz").exists():
        raise InputError("The prepared training data is missing. Run `pairflow train` first.")
    reviewed = _reviewed_pairs(workspace, scorer)
    training, opinion = _read_training(artifacts)
    uncertain = choose_uncertain(
        scorer,
        _read_batches(unlabelled if new else (), settings or workspace.settings.read, watch),
        new,
        OffLimits(np.append(training["pair"], reviewed), _held_out_questions(artifacts)),
        lambda rows: opinion.on_new(_featurize(artifacts, rows)),
    )
    doubted = training[:0]
    if suspects:
        training = training.assign(second_opinion=opinion.on_training())
        unreviewed = training[~np.isin(training["pair"], reviewed)]
        doubted = choose_suspects(scorer, unreviewed, suspects)
    rows = pd.concat(
        [
            uncertain.assign(reason="new, and the model is unsure"),
            doubted.assign(reason=doubted["label"].map(_SUSPECT_REASONS)),
        ]
    )
    if rows.empty:
        raise InputError(
            "There is nothing to review: no training label was found suspect, and no pair was "
            "given that is new and free of validation and test questions. Give a file of new pairs."
        )
    path = _free_path(workspace, output)
    with atomic_write(str(path)) as file:
        write_review(file, rows.drop(columns="label"))
    return Review(path, uncertain, doubted)


def _free_path(workspace: Workspace, output: str | None) -> Path:
    if output is None:
        paths = (workspace.folder / "reviews" / f"review-{number}.xlsx" for number in count(1))
        return next(path for path in paths if not path.exists())
    path = Path(output).expanduser()
    if is_remote(output) or path.suffix.lower() != ".xlsx":
        raise InputError(f"{output}: the review is a local workbook. Give a path ending in .xlsx.")
    if path.exists():
        raise InputError(f"{output} exists, and may hold someone's labels. Choose another name.")
    return path


def _reviewed_pairs(workspace: Workspace, scorer: Scorer) -> np.ndarray:
    """The hashes of the pairs that are labelled in earlier workbooks, trained on yet or not."""
    hashes = [np.empty(0, dtype=np.uint64)]
    for location in map(workspace.locate, workspace.settings.data.files("train")):
        with open_pairs(location, workspace.settings.read, labelled=True) as batches:
            is_review = batches.layout.is_review
        if is_review:
            rows = read_whole(location, ReadSettings(), labelled=True).pairs
            pairs = scorer.bundle.prepare(rows["text_a"].tolist(), rows["text_b"].tolist())
            hashes.append(pairs.hashes())
    return np.concatenate(hashes)


def _held_out_questions(artifacts: Path) -> np.ndarray:
    parts = (read_pairs(artifacts, part) for part in filled_parts(artifacts)[1:])
    return hash_texts(text for pairs in parts for text in pairs.texts.texts)


def _read_batches(
    locations: Sequence[str], settings: ReadSettings, watch: Callable[[int], object]
) -> Iterator[pd.DataFrame]:
    for location in locations:
        with open_pairs(location, settings, labelled=False) as batches:
            for batch in batches:
                # With the file's name, so that they differ from the training file's ids.
                yield batch.assign(id=f"{PurePath(location).name}:" + batch["id"])
                watch(len(batch))


def _read_training(artifacts: Path) -> tuple[pd.DataFrame, SecondOpinion]:
    """Without the augmented rows."""
    inputs, table = read_examples(artifacts, "train").inputs, read_table(artifacts, "train")
    own = np.flatnonzero(~table["augmented"])
    inputs = Inputs(inputs.pairs.take(own), dense=inputs.dense[own], sparse=inputs.sparse[own])
    table = table.iloc[own].assign(pair=inputs.pairs.hashes())
    return table, SecondOpinion(inputs, table["label"].to_numpy())


def _featurize(artifacts: Path, rows: pd.DataFrame) -> Inputs:
    first, second = rows["text_a"].tolist(), rows["text_b"].tolist()
    pairs = TextPairs.prepare(first, second, read_tokenizer(artifacts))
    return Inputs(pairs, Featurizer.load(artifacts / "featurize" / "tables"))
