"""The earlier model that a workspace starts from: keeping a copy of it, and opening that."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import Manifest
from pairflow.bundles.seen_pairs import seen_by
from pairflow.bundles.transfer import holds_bundle, upload_bundle
from pairflow.models.model import Model, Parent
from pairflow.models.stored.borrowed import Borrowed
from pairflow.models.stored.cascade import Cascade
from pairflow.models.stored.kinds import Ensemble
from pairflow.registry.refs import resolve_ref
from pairflow.storage.folders import Folder
from pairflow.tasks.parts import read_pairs
from pairflow.workspace import PARAMS_FILE, Workspace, expand_home

_LEAST_EFFORT = 0.3


def find_parent(ref: str | int | Path, workspace: Path) -> Path:
    """Besides what any REF can be, a workspace's folder stands for its champion."""
    if (expand_home(str(ref)) / PARAMS_FILE).is_file():
        return resolve_ref("champion", str(ref))[0]
    return resolve_ref(ref, workspace)[0]


def keep_parent(bundle: Path, workspace: Path) -> str:
    """Copies it, so that no later promotion changes it. Returns the value for train.parent."""
    digest = Manifest.verify(bundle).digest
    if not holds_bundle(workspace / (name := f"data/parent-{digest[:12]}"), digest):
        upload_bundle(bundle, Folder(str(workspace / name)))
    return name


def share_seen_by_parent(workspace: Workspace) -> float:
    """Of the labelled training pairs."""
    if not workspace.parent:
        return 0.0
    pairs = read_pairs(workspace.artifacts, "train", augmented=False)
    return float(np.mean(seen_by([workspace.parent], pairs)))


def effort_left(workspace: Workspace) -> float:
    return max(1 - share_seen_by_parent(workspace), _LEAST_EFFORT)


def open_parent(workspace: Workspace) -> Parent | None:
    if not workspace.parent:
        return None
    bundle = Bundle.load(workspace.parent)
    whole = Borrowed(bundle.model, bundle.tokenizer, bundle.featurizer)
    parts = [*_parts(bundle.model), *filter(None, [bundle.retriever])]
    return Parent(whole, bundle.task, parts, effort_left(workspace))


def _parts(model: Model) -> Iterator[Model]:
    match model:
        case Cascade(fast, slow):
            yield from (*_parts(fast), *_parts(slow))
        case Ensemble(members):
            yield from members.values()
        case _:
            yield model
