"""Saving and loading a model of any kind. Nothing is unpickled, and no stored name is imported."""

import json
import pkgutil
from pathlib import Path

from pairflow.models.model import Model

_KINDS = {
    "network": "pairflow.models.stored.network:ExportedNetwork",
    "trees": "pairflow.models.stored.trees:Trees",
    "lexical": "pairflow.models.stored.lexical:Lexical",
    "ensemble": "pairflow.models.stored.ensemble:Ensemble",
}


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "model.json").write_text(json.dumps({"kind": model.kind}))
    model.save(folder)


def load_model(folder: Path) -> Model:
    kind = json.loads((folder / "model.json").read_bytes())["kind"]
    return pkgutil.resolve_name(_KINDS[kind]).load(folder)
