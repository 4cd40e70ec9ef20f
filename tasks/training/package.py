"""Calibrating a trained model, bundling it, and measuring the bundle."""

import json
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pairflow.bundles.bundle import Bundle, load_tables
from pairflow.bundles.manifest import Manifest
from pairflow.evaluation.drift import Reference
from pairflow.evaluation.gate import save_cross_fitted, save_trained_pairs
from pairflow.models.candidates import options_in_use
from pairflow.models.model import Model
from pairflow.progress import say
from pairflow.settings.candidates import Candidate
from pairflow.tasks.examples import read_examples
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.tasks.parts import filled_parts, read_pairs, read_table, read_task, read_tokenizer
from pairflow.tasks.training.results import Result, result_folder
from pairflow.workspace import Workspace

_TIMED_PAIRS = 2000
# Sections that shape the model, without the settings that say where the user's files are.
_PARAMETERS = {"task", "seed", "split", "augment", "tokenize", "embed", "featurize"}
_LOCATIONS = {
    "tokenize": {"dictionary"},
    "embed": {"corpus", "pretrained"},
    "featurize": {"encoder"},
}


def package_model(
    workspace: Workspace,
    name: str,
    candidate: Candidate,
    model: Model,
    training: dict[str, Any],
    logits: dict[str, np.ndarray],
    *,
    cross_fitted: bool = False,
) -> None:
    """Writes the candidate's result folder, from the logits of each held-out part."""
    artifacts, settings = workspace.artifacts, workspace.settings
    task = read_task(artifacts)
    folder = fresh_folder(result_folder(artifacts, name))
    parts = {part: read_examples(artifacts, part) for part in logits}
    valid = parts["valid"].inputs.pairs
    calibration = task.calibrate(
        logits["valid"], valid.identical, parts["valid"].targets, settings.train
    )
    predictions = {}
    for part, examples in parts.items():
        scores = task.scores(logits[part], examples.inputs.pairs.identical, calibration)
        predictions[part] = examples.predictions(task, scores, calibration.threshold)
        np.save(folder / f"{part}-logits.npy", logits[part])
        np.save(folder / f"{part}-scores.npy", scores)
    metrics = {"test": dict[str, float]()} | {
        part: each.measure_all() for part, each in predictions.items()
    }

    options = options_in_use(candidate)
    manifest = Manifest(
        name=name,
        architecture=str(candidate.architecture),
        # The same model is the same bundle, whichever list its teacher or members came from.
        options={key: value for key, value in options.items() if key != "learns_from"},
        parameters=settings.model_dump(include=_PARAMETERS, exclude=_LOCATIONS),
        data_hashes=json.loads((artifacts / "split" / "sources.json").read_bytes()),
        pairs={part: len(read_table(artifacts, part)) for part in filled_parts(artifacts)},
        task=task.to_json(),
        calibration=asdict(calibration),
        selected_by=task.goal(settings.train),
        valid=metrics["valid"],
        test=metrics["test"],
    )
    trained = read_pairs(artifacts, "train", augmented=False)
    bundle = fresh_folder(folder / "bundle")
    save_trained_pairs(trained, bundle)
    if cross_fitted:
        save_cross_fitted(valid.hashes(symmetric=task.symmetric), logits["valid"], bundle)
    levels = task.levels(predictions["valid"].scores)
    Reference.fit(trained, valid, levels, calibration.threshold).save(bundle)
    tables = load_tables(model, artifacts / "featurize" / "tables")
    Bundle(manifest, read_tokenizer(artifacts), tables, model).save(bundle)

    mistakes = Counter(task.mistakes(predictions["valid"]))
    result = Result(
        **manifest.model_dump(exclude={"options"}),
        options=options,
        **training,
        threshold=calibration.threshold,
        false_positives=mistakes["false_positive"] if task.is_binary else None,
        false_negatives=mistakes["false_negative"] if task.is_binary else None,
        pairs_per_second=measure_speed(bundle, artifacts),
    )
    write_json(folder / "result.json", result.model_dump())
    say(f"{name}: done, validation {result.selected_by} {result.valid[result.selected_by]:.3f}")


def measure_speed(folder: Path, artifacts: Path) -> float:
    """From raw text to scores, in the CPU time of one thread."""
    bundle = Bundle.load(folder)
    table = read_table(artifacts, "valid")[: min(_TIMED_PAIRS, bundle.chunk_pairs)]
    first, second = table["text_a"].tolist(), table["text_b"].tolist()
    bundle.scores(bundle.prepare(first[:2], second[:2]))  # loads the dictionaries
    started = time.thread_time()
    bundle.scores(bundle.prepare(first, second))
    return round(len(table) / max(time.thread_time() - started, 1e-6))
