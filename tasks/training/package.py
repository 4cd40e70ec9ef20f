"""Calibrating a trained model, bundling it, and measuring the bundle."""

import json
import time
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from pairflow.artifacts import Artifacts
from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import REFERENCE_FILE, Manifest
from pairflow.bundles.seen_pairs import save_cross_fitted, save_trained_pairs
from pairflow.evaluation.drift import Reference
from pairflow.evaluation.leaderboard import Result
from pairflow.metrics.calibration import best_threshold
from pairflow.models.candidates import options_in_use
from pairflow.models.model import Model
from pairflow.models.options import Candidate
from pairflow.models.stored.cosine import TokenCosine
from pairflow.models.stored.kinds import load_tables
from pairflow.progress import say
from pairflow.storage.files import fresh_folder, write_json
from pairflow.tasks.parts import (
    count_labelled,
    read_examples,
    read_pairs,
    read_table,
    read_task,
    read_tokenizer,
)
from pairflow.tasks.training.cache import parent_digest
from pairflow.tasks.training.judged import Judged, stack
from pairflow.workspace import Workspace

_TIMED_PAIRS = 2000
# Sections that shape the model, without the settings that say where the user's files are.
_PARAMETERS = {"task", "seed", "split", "augment", "tokenize", "embed", "featurize"}
_LOCATIONS = {
    "tokenize": {"dictionary"},
    "embed": {"corpus", "pretrained", "encoder"},
    "featurize": {"encoder"},
}


@dataclass(frozen=True)
class Made:
    candidate: Candidate
    """With the options that training settled."""
    model: Model
    logits: dict[str, np.ndarray]
    """Of each held-out part, and under cross-validation of the labelled training pairs."""
    train_seconds: float
    train_cpu_seconds: float
    curve: list[dict[str, float]]
    is_cross_fitted: bool = False
    is_cross_validated: bool = True
    """Whether the training pairs' logits, if there are any, are its own."""


def package_model(
    workspace: Workspace, name: str, made: Made, retriever: TokenCosine | None
) -> None:
    """Writes the candidate's bundle, its logits and scores, and last its result."""
    artifacts, settings = workspace.artifacts, workspace.settings
    task, model, logits = read_task(artifacts), made.model, made.logits
    fresh_folder(artifacts.result(name).parent)
    parts = {part: read_examples(artifacts, part) for part in artifacts.held_out_parts()}
    valid = parts["valid"].inputs.pairs
    judged = Judged.read(artifacts, cross_validated="train" in logits)
    calibration = usual = judged.calibrate(stack(logits), settings.train)
    cross_validated = {}
    if "train" in logits:
        np.save(artifacts.logits(name, "train"), logits["train"])
        if made.is_cross_validated:
            pooled = task.scores(stack(logits), judged.identical, calibration)
            cross_validated = judged.predictions(pooled, calibration.threshold).measure_all()
    scores = {
        part: task.scores(logits[part], examples.inputs.pairs.identical, calibration)
        for part, examples in parts.items()
    }
    rows = task.deciding_rows(parts["valid"].targets, valid.a, scores["valid"])
    if settings.train.constraint:  # a promise about the validation pairs, which reports show
        labels = parts["valid"].targets[rows]
        threshold = best_threshold(labels, scores["valid"][rows], settings.train)
        calibration = replace(usual, threshold=threshold)
    predictions = {}
    for part, examples in parts.items():
        predictions[part] = examples.predictions(task, scores[part], calibration.threshold)
        np.save(artifacts.logits(name, part), logits[part])
        np.save(artifacts.scores(name, part), scores[part])
    metrics = {"test": dict[str, float]()} | {
        part: each.measure_all() for part, each in predictions.items()
    }

    options = options_in_use(made.candidate)
    manifest = Manifest(
        name=name,
        architecture=made.candidate.architecture,
        # The same model is the same bundle, whichever list its teacher or members came from.
        options={key: value for key, value in options.items() if key != "learns_from"},
        parameters=settings.model_dump(include=_PARAMETERS, exclude=_LOCATIONS),
        parent=parent_digest(workspace),
        data_hashes=json.loads(artifacts.sources.read_bytes()),
        pairs={part: len(read_table(artifacts, part)) for part in artifacts.parts()}
        | {"train": count_labelled(artifacts)},
        task=task.to_json(),
        calibration=asdict(calibration),
        selected_by=task.goal(settings.train),
        valid=metrics["valid"],
        test=metrics["test"],
    )
    trained = read_pairs(artifacts, "train", augmented=False)
    bundle = fresh_folder(artifacts.bundle(name))
    save_trained_pairs(trained, bundle, workspace.parent)
    if made.is_cross_fitted:
        save_cross_fitted(valid.hashes(symmetric=task.symmetric), logits["valid"], bundle)
    levels = task.levels(predictions["valid"].scores)
    reference = Reference.fit(trained, valid.take(rows), levels, calibration.threshold)
    (bundle / REFERENCE_FILE).write_bytes(reference.model_dump_json().encode())
    tables = load_tables(model, artifacts.feature_tables)
    Bundle(manifest, read_tokenizer(artifacts), tables, model, retriever).save(bundle)

    mistakes = Counter(task.mistakes(predictions["valid"]))
    result = Result(
        **manifest.model_dump(exclude={"options"}),
        options=options,
        train_seconds=round(made.train_seconds, 1),
        train_cpu_seconds=round(made.train_cpu_seconds, 1),
        curve=made.curve,
        cross_validated=cross_validated,
        is_heavy=model.is_heavy,
        threshold=calibration.threshold,
        usual_threshold=usual.threshold,
        false_positives=mistakes["false_positive"] if task.is_binary else None,
        false_negatives=mistakes["false_negative"] if task.is_binary else None,
        pairs_per_second=measure_speed(bundle, artifacts),
    )
    write_json(artifacts.result(name), result.model_dump())
    how = "cross-validated" if cross_validated else "validation"
    say(f"{name}: done, {how} {result.selected_by} {result.judged[result.selected_by]:.3f}")


def measure_speed(folder: Path, artifacts: Artifacts) -> float:
    """From raw text to scores, in the CPU time of one thread."""
    bundle = Bundle.load(folder)
    table = read_table(artifacts, "valid")[: min(_TIMED_PAIRS, bundle.chunk_pairs)]
    first, second = table["text_a"].tolist(), table["text_b"].tolist()
    bundle.scores(bundle.prepare(first[:2], second[:2]))  # loads the dictionaries
    started = time.thread_time()
    bundle.scores(bundle.prepare(first, second))
    return round(len(table) / max(time.thread_time() - started, 1e-6))
