"""The stages that dvc.yaml calls."""

import os

STAGES = {
    "fingerprint": "pairflow.tasks.stages.fingerprint",
    "split": "pairflow.tasks.stages.split",
    "augment": "pairflow.tasks.stages.augment",
    "tokenize": "pairflow.tasks.stages.tokenize",
    "embed": "pairflow.tasks.stages.embed",
    "featurize": "pairflow.tasks.stages.featurize",
    "train": "pairflow.flows.train_stage",
}
"""Each stage's module, which has a `run(workspace)`."""

HUB_FAILURE_FILE = "hub-failure.json"
"""The embed stage changes it when it has to do without the lexicon, and so runs again."""

CHOSEN_CANDIDATES = "PAIRFLOW_CANDIDATES"
"""How `train --candidates` reaches the stages, leaving params.yaml as it is."""


def chosen_candidates() -> list[str]:
    return split_names(os.environ.get(CHOSEN_CANDIDATES, ""))


def split_names(typed: str) -> list[str]:
    return typed.replace(",", " ").split()
