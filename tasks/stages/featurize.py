"""The featurize stage: feature tables from the training part, then features for every part."""

import numpy as np
from scipy.sparse import save_npz

from pairflow.features.featurizer import Featurizer
from pairflow.process import usable_cores
from pairflow.progress import Progress
from pairflow.storage.files import fresh_folder
from pairflow.tasks.parts import read_pairs, read_task
from pairflow.workspace import Workspace

_CHECKED_TEXTS = 1_000


def run(workspace: Workspace) -> None:
    artifacts = workspace.artifacts
    fresh_folder(artifacts.features)
    training = read_pairs(artifacts, "train", augmented=False)
    settings, encoder = workspace.settings.featurize, None
    if settings.encoder:
        from pairflow.models.pretrained.backbone import freeze_encoder

        source = workspace.locate_model(settings.encoder)
        encoder = freeze_encoder(source, training.texts.seen()[:_CHECKED_TEXTS])
    symmetric = read_task(artifacts).symmetric
    featurizer = Featurizer.fit(training, artifacts.vectors, settings, symmetric, encoder)
    featurizer.save(artifacts.feature_tables)
    threads = usable_cores(workspace.settings.compute.workers)
    for part in artifacts.parts():
        pairs = read_pairs(artifacts, part)
        dense = featurizer.dense(pairs, threads, Progress(f"{part} features", "pairs").watch)
        np.save(artifacts.dense(part), dense)
        sparse = featurizer.sparse(pairs, Progress(f"{part} n-grams", "pairs").watch)
        save_npz(artifacts.sparse(part), sparse, compressed=False)
