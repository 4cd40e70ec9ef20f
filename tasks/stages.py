"""The stages that dvc.yaml calls."""

import os

STAGES = {
    "fingerprint": "pairflow.tasks.fingerprint",
    "split": "pairflow.tasks.split",
    "augment": "pairflow.tasks.augment",
    "tokenize": "pairflow.tasks.tokenize",
    "embed": "pairflow.tasks.embed",
    "featurize": "pairflow.tasks.featurize",
    "train": "pairflow.flows.train_stage",
}
"""Each stage's module, which has a `run(workspace)`."""

CHOSEN_CANDIDATES = "PAIRFLOW_CANDIDATES"
"""How `train --candidates` reaches the stages, leaving params.yaml as it is."""


def chosen_candidates() -> list[str]:
    return os.environ.get(CHOSEN_CANDIDATES, "").replace(",", " ").split()
