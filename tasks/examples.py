"""A part with its features, ready for a model."""

from pathlib import Path

import numpy as np
from scipy.sparse import load_npz

from pairflow.features.inputs import Inputs
from pairflow.models.model import Examples
from pairflow.tasks.parts import read_pairs, read_table, read_task


def read_examples(artifacts: Path, part: str) -> Examples:
    inputs = Inputs(
        read_pairs(artifacts, part),
        dense=np.load(artifacts / "featurize" / f"{part}-dense.npy", mmap_mode="r"),
        sparse=load_npz(artifacts / "featurize" / f"{part}-sparse.npz"),
    )
    return Examples(inputs, read_task(artifacts).targets(read_table(artifacts, part)["label"]))
