"""The featurize stage: feature tables from the training part, then features for every part."""

import numpy as np
from scipy.sparse import save_npz

from pairflow.features.featurizer import Featurizer
from pairflow.tasks.outputs import fresh_folder
from pairflow.tasks.parts import filled_parts, read_pairs
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    artifacts = workspace.artifacts
    folder = fresh_folder(artifacts / "featurize")
    training = read_pairs(artifacts, "train", augmented=False)
    featurizer = Featurizer.fit(training, artifacts / "embed", workspace.settings.featurize)
    featurizer.save(folder / "tables")
    for part in filled_parts(artifacts):
        pairs = read_pairs(artifacts, part)
        np.save(folder / f"{part}-dense.npy", featurizer.dense(pairs))
        save_npz(folder / f"{part}-sparse.npz", featurizer.sparse(pairs), compressed=False)
