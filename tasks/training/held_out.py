"""A trained model's logits for the validation and test pairs."""

from pathlib import Path

import numpy as np

from pairflow.bundles.bundle import HEAVY_CHUNK_PAIRS
from pairflow.features.inputs import Inputs
from pairflow.models.model import Model
from pairflow.process import map_in_order
from pairflow.progress import Progress, watched
from pairflow.storage.files import atomic_write, fingerprint
from pairflow.tasks.examples import read_examples
from pairflow.tasks.parts import held_out_parts


def held_out_logits(
    artifacts: Path, name: str, model: Model, cache: Path, threads: int
) -> dict[str, np.ndarray]:
    """They are kept beside the trained model, since a pretrained one takes minutes over them."""
    logits = {}
    for part in held_out_parts(artifacts):
        rows = fingerprint(str(artifacts / "tokenize" / f"{part}.parquet"))
        path = cache / f"{part}-{rows}.npz"
        try:
            logits[part] = np.load(path)["logits"]  # the archive checks its own checksum
        except Exception:  # missing, or damaged in any of many ways
            inputs = read_examples(artifacts, part).inputs
            logits[part] = _run(model, inputs, threads, Progress(f"{name} on {part}", "pairs"))
            with atomic_write(str(path)) as file:
                np.savez(file, logits=logits[part])
    return logits


def _run(model: Model, inputs: Inputs, threads: int, progress: Progress) -> np.ndarray:
    if not model.is_heavy:
        return model.logits(inputs)
    chunks = map(Inputs, inputs.pairs.chunks(HEAVY_CHUNK_PAIRS))
    logits = map_in_order(model.logits, chunks, threads)
    return np.concatenate([*watched(logits, len(inputs), progress.watch, len)])
