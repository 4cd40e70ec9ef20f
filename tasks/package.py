"""Calibrating a trained model, bundling it, and measuring the bundle."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pairflow.evaluation.calibration import Calibration
from pairflow.evaluation.drift import Reference
from pairflow.evaluation.gate import save_trained_pairs
from pairflow.evaluation.metrics import confusion, measure
from pairflow.models.candidates import options_in_use
from pairflow.models.model import Model
from pairflow.registry.bundle import Bundle, load_tables
from pairflow.registry.manifest import Manifest
from pairflow.settings.candidates import Candidate
from pairflow.tasks.examples import read_examples
from pairflow.tasks.outputs import fresh_folder, say, write_json
from pairflow.tasks.parts import filled_parts, read_pairs, read_table, read_tokenizer
from pairflow.tasks.results import Result, result_folder
from pairflow.workspace import Workspace

_TIMED_PAIRS = 2000
# Sections that shape the model, without the settings that say where the user's files are.
_PARAMETERS = {"task", "seed", "split", "augment", "tokenize", "embed", "featurize"}
_LOCATIONS = {"tokenize": {"dictionary"}, "embed": {"corpus", "pretrained"}}


def package_model(
    workspace: Workspace,
    name: str,
    candidate: Candidate,
    model: Model,
    training: dict[str, Any],
    valid_logits: np.ndarray | None = None,
) -> None:
    """Writes the candidate's result folder. `valid_logits` replace the model's own."""
    artifacts, settings = workspace.artifacts, workspace.settings
    folder = fresh_folder(result_folder(artifacts, name))
    parts = {part: read_examples(artifacts, part) for part in filled_parts(artifacts)[1:]}
    logits = {part: model.logits(examples.inputs) for part, examples in parts.items()}
    valid = parts["valid"]
    if valid_logits is not None:
        logits["valid"] = valid_logits
    calibration = Calibration.fit(
        logits["valid"], valid.inputs.pairs.identical, valid.targets, settings.train
    )
    scores, metrics = {}, {"test": dict[str, float]()}
    for part, examples in parts.items():
        scores[part] = calibration.scores(logits[part], examples.inputs.pairs.identical)
        metrics[part] = measure(examples.targets, scores[part], calibration.threshold)
        np.save(folder / f"{part}-scores.npy", scores[part])

    manifest = Manifest(
        name=name,
        architecture=str(candidate.architecture),
        options=options_in_use(candidate),
        parameters=settings.model_dump(include=_PARAMETERS, exclude=_LOCATIONS),
        data_hashes=json.loads((artifacts / "split" / "sources.json").read_bytes()),
        pairs={part: len(read_table(artifacts, part)) for part in filled_parts(artifacts)},
        calibration=asdict(calibration),
        valid=metrics["valid"],
        test=metrics["test"],
    )
    trained = read_pairs(artifacts, "train", augmented=False)
    bundle = fresh_folder(folder / "bundle")
    save_trained_pairs(trained, bundle)
    Reference.fit(trained, valid.inputs.pairs, scores["valid"], calibration.threshold).save(bundle)
    tables = load_tables(model, artifacts / "featurize" / "tables")
    Bundle(manifest, read_tokenizer(artifacts), tables, model).save(bundle)

    _, false_alarms, misses, _ = confusion(valid.targets, scores["valid"] >= calibration.threshold)
    result = Result(
        **manifest.model_dump(),
        **training,
        threshold=calibration.threshold,
        false_positives=false_alarms,
        false_negatives=misses,
        pairs_per_second=measure_speed(bundle, artifacts),
    )
    write_json(folder / "result.json", result.model_dump())
    say(f"{name}: done, validation F1 {result.valid['f1']:.3f}")


def measure_speed(folder: Path, artifacts: Path) -> float:
    """From raw text to scores, in the CPU time of one thread."""
    bundle, table = Bundle.load(folder), read_table(artifacts, "valid")[:_TIMED_PAIRS]
    first, second = table["text_a"].tolist(), table["text_b"].tolist()
    bundle.scores(bundle.prepare(first[:2], second[:2]))  # loads the dictionaries
    started = time.thread_time()
    bundle.scores(bundle.prepare(first, second))
    return round(len(table) / max(time.thread_time() - started, 1e-6))
