"""The fingerprint stage, which runs every time and tells DVC what changed outside the workspace.

DVC cannot depend on an optional file, nor portably on an installed package. So each stage depends
on a small file with the hashes of its code and of the user's files that it reads.
"""

import hashlib
import os
import uuid

from pairflow.errors import InputError
from pairflow.evaluation.leaderboard import read_failures
from pairflow.models.candidates import list_candidates
from pairflow.process import usable_cores
from pairflow.storage.files import fingerprint, write_json
from pairflow.tasks.stages import CHOSEN_CANDIDATES, HUB_FAILURE_FILE, STAGES, chosen_candidates
from pairflow.tasks.stages.source_hash import hash_behaviour
from pairflow.tasks.training.cache import hash_model_folder, outside_inputs, parent_digest
from pairflow.workspace import Workspace

_IDENTITY_FILE = "identity.json"
_FILE_SETTINGS = {
    "split": ["data.train", "data.valid", "data.test", "data.faq"],
    "augment": ["tokenize.dictionary"],
    "tokenize": ["tokenize.dictionary"],
    "embed": ["embed.corpus", "embed.pretrained"],
    "featurize": [],
    "train": ["embed.corpus"],
}
# DVC sees what params.yaml spells out, but not the defaults of what it leaves out.
_SECTIONS = {
    "split": {"task", "seed", "data", "read", "split"},
    "augment": {"task", "seed", "augment", "tokenize"},
    "tokenize": {"task", "split", "tokenize"},
    "embed": {"seed", "embed"},
    "featurize": {"featurize"},
    "train": {"seed", "train", "registry"},
}


def run(workspace: Workspace) -> None:
    settings, cores = workspace.settings, usable_cores(workspace.settings.compute.workers)
    plan = list_candidates(settings, chosen_candidates())
    names = dict.fromkeys(name for names in _FILE_SETTINGS.values() for name in names)
    files = {name: _hash_files(workspace, name) for name in names}
    prints: dict[str, dict[str, object]] = {}
    for stage, named in _FILE_SETTINGS.items():
        values = settings.model_dump_json(include=_SECTIONS[stage])
        prints[stage] = {name: files[name] for name in named}
        prints[stage]["code"] = hash_behaviour(STAGES[stage])
        prints[stage]["settings"] = hashlib.sha256(values.encode()).hexdigest()
    if settings.embed.corpus:  # whatever is held out is taken out of it
        prints["embed"]["split"] = prints["split"]
    if encoder := settings.embed.encoder:
        failure = workspace.runtime / HUB_FAILURE_FILE
        prints["embed"]["encoder"] = hash_model_folder(workspace, encoder)
        prints["embed"]["failure"] = failure.read_text() if failure.exists() else None
    prints["featurize"]["encoder"] = hash_model_folder(workspace, settings.featurize.encoder)
    prints["tokenize"]["parent"] = prints["train"]["parent"] = parent_digest(workspace)
    if _had_failures(workspace):
        train_again(workspace)
    prints["train"] |= {
        "models": [outside_inputs(workspace, each, cores) for each in plan.values()],
        "chosen": os.environ.get(CHOSEN_CANDIDATES) or None,
        "registry": _registry_identity(workspace),
    }
    for stage, each in prints.items():
        write_json(workspace.artifacts.fingerprints / f"{stage}.json", each)


def train_again(workspace: Workspace) -> None:
    """Puts the train stage out of date, until it has next run to its end."""
    (workspace.registry / _IDENTITY_FILE).unlink(missing_ok=True)


def _had_failures(workspace: Workspace) -> bool:
    try:
        return bool(read_failures(workspace))
    except InputError, ValueError:  # DVC sees for itself that the report is missing or changed
        return False


def _hash_files(workspace: Workspace, setting: str) -> list[str]:
    section, key = setting.split(".")
    locations = getattr(workspace.settings, section).files(key)
    try:
        return [fingerprint(workspace.locate(location)) for location in locations]
    except InputError as error:
        raise InputError(f"params.yaml, {setting}: {error}") from None


def _registry_identity(workspace: Workspace) -> str:
    """New in a fresh clone, so that pulled stage outputs are still registered there."""
    path = workspace.registry / _IDENTITY_FILE
    if not path.exists():
        write_json(path, uuid.uuid4().hex)
    return path.read_text().strip('"\n')
