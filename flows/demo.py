"""The demo's workspace."""

import shutil
from itertools import chain, count
from pathlib import Path

from pairflow.errors import InputError
from pairflow.flows.setup import init_workspace
from pairflow.sample import NEW_PAIRS, PAIRS
from pairflow.workspace import PARAMS_FILE, Workspace

_SAMPLE = "data/sample-pairs.tsv"
_CANDIDATES: dict[str, dict] = {
    "esim": {"epochs": 8, "pretraining": 0.5, "adversarial": 0},
    "boosted_trees": {"trees": 300},
    "mix": {"epochs": 10},
    "ensemble": {},
}


def demo_workspace(folder: Path | None) -> Workspace:
    """The sample in a workspace, with its new pairs in the inbox. By default in a new folder."""
    if folder is None:
        names = chain(["pairflow-demo"], (f"pairflow-demo-{number}" for number in count(2)))
        folder = next(Path(name) for name in names if not Path(name).exists())
    folder = folder.expanduser().resolve()
    if not (folder / PARAMS_FILE).exists():
        _copy(PAIRS, folder / _SAMPLE)
        init_workspace(folder, str(folder / _SAMPLE), candidates=_CANDIDATES)
    workspace = Workspace(folder)
    settings = workspace.settings
    trains_on = Path(workspace.locate(settings.data.files("train")[0]))
    if trains_on not in (folder / _SAMPLE, PAIRS) or "://" in settings.nightly.inbox:
        raise InputError(
            f"{folder} is a workspace for other data, which the demo would disturb. "
            "Give a new folder: pairflow -C FOLDER demo"
        )
    _copy(NEW_PAIRS, Path(workspace.locate(settings.nightly.inbox), NEW_PAIRS.name))
    return workspace


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
