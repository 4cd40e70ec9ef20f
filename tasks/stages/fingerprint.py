"""The fingerprint stage, which runs every time and tells DVC what changed outside the workspace.

DVC cannot depend on an optional file, nor portably on an installed package. So each stage depends
on a small file with the hashes of its code and of the user's files that it reads.
"""

import os
import uuid

from pairflow.cores import usable_cores
from pairflow.errors import InputError
from pairflow.models.candidates import plan_candidates
from pairflow.storage.files import fingerprint
from pairflow.tasks.outputs import write_json
from pairflow.tasks.stages import CHOSEN_CANDIDATES, STAGES, chosen_candidates
from pairflow.tasks.stages.source_hash import hash_source
from pairflow.tasks.training.cache import hash_model_folder, outside_inputs
from pairflow.workspace import Workspace

_FILE_SETTINGS = {
    "split": ["data.train", "data.valid", "data.test"],
    "augment": ["tokenize.dictionary"],
    "tokenize": ["tokenize.dictionary"],
    "embed": ["embed.corpus", "embed.pretrained"],
    "featurize": [],
    "train": ["embed.corpus"],
}


def run(workspace: Workspace) -> None:
    # First, so that a bad candidate fails before any long stage runs.
    plan = plan_candidates(workspace.settings, chosen_candidates())
    names = dict.fromkeys(name for names in _FILE_SETTINGS.values() for name in names)
    files = {name: _hash_files(workspace, name) for name in names}
    for stage, settings in _FILE_SETTINGS.items():
        prints: dict[str, object] = {name: files[name] for name in settings}
        prints["code"] = hash_source(STAGES[stage])
        if stage == "featurize":
            prints["encoder"] = hash_model_folder(workspace, workspace.settings.featurize.encoder)
        if stage == "train":
            cores = usable_cores(workspace.settings.compute.workers)
            prints["models"] = [outside_inputs(workspace, c, cores) for c in plan.values()]
            prints["chosen"] = os.environ.get(CHOSEN_CANDIDATES) or None
            prints["registry"] = _registry_identity(workspace)
        write_json(workspace.artifacts / "fingerprints" / f"{stage}.json", prints)


def _hash_files(workspace: Workspace, setting: str) -> list[str]:
    section, key = setting.split(".")
    locations = getattr(workspace.settings, section).files(key)
    try:
        return [fingerprint(workspace.locate(location)) for location in locations]
    except InputError as error:
        raise InputError(f"params.yaml, {setting}: {error}") from None


def _registry_identity(workspace: Workspace) -> str:
    """New in a fresh clone, so that pulled stage outputs are still registered there."""
    path = workspace.registry / "identity.json"
    if not path.exists():
        write_json(path, uuid.uuid4().hex)
    return path.read_text().strip('"\n')
