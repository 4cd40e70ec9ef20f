"""pairflow demo"""

import shlex
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from pairflow import load
from pairflow.cli.leaderboard import show_leaderboard
from pairflow.cli.tables import print_table
from pairflow.errors import InputError

if TYPE_CHECKING:
    from pairflow.workspace import Workspace

_SAMPLE = "data/sample-pairs.tsv"
_CANDIDATES: dict[str, dict] = {
    "esim": {"encoder": "cnn", "width": 48, "epochs": 8, "learning_rate": 0.006}
    | {"pretraining": 0, "adversarial": 0},
    "boosted_trees": {"trees": 300},
    "features_only": {},
    "ensemble": {},
}
_SHOWN_PAIRS = 8
_NEXT_STEPS = """
Try a pair:
  pairflow -C {folder} compare 怎么关闭花呗 花呗如何停用
See the results:
  {report}
On your own data:
  pairflow -C my-model init --data pairs.csv
  pairflow -C my-model train"""


def demo(context: typer.Context) -> None:
    """Run the whole job on the bundled sample, in the workspace given or a new one."""
    from pairflow.data.reader import open_pairs
    from pairflow.flows.pipeline import reproduce
    from pairflow.flows.runtime.server import prefect_server
    from pairflow.sample import NEW_PAIRS

    workspace = _demo_workspace(context.obj)
    with prefect_server(workspace):
        from pairflow.flows.nightly import nightly_flow

        reproduce(workspace)
        run = nightly_flow(str(workspace.folder))

    print("\nCandidates, trained on a synthetic, model-labelled sample:\n")
    show_leaderboard(workspace)
    with open_pairs(str(NEW_PAIRS), labelled=False) as batches:
        pairs = next(iter(batches))[:_SHOWN_PAIRS]
    scores = load("champion", workspace.folder).score(pairs)
    print(f"\nSome of the new pairs, scored into {run.output}:\n")
    verdicts = ["same" if label else "different" for label in scores["label"]]
    print_table(
        ["first question", "second question", "score", "verdict"],
        zip(pairs["text_a"], pairs["text_b"], scores["score"].tolist(), verdicts, strict=True),
    )
    folder = shlex.quote(str(workspace.folder))
    print(_NEXT_STEPS.format(folder=folder, report=workspace.reports / "report.html"))


def _demo_workspace(folder: Path | None) -> Workspace:
    """The sample in a workspace, with its new pairs in the inbox. By default in a new folder."""
    from pairflow.flows.setup import init_workspace
    from pairflow.sample import NEW_PAIRS, PAIRS
    from pairflow.storage.folders import Folder
    from pairflow.workspace import PARAMS_FILE, Workspace, expand_home

    if folder is None:
        names = chain(["pairflow-demo"], (f"pairflow-demo-{number}" for number in count(2)))
        folder = next(Path(name) for name in names if not Path(name).exists())
    folder = expand_home(folder).resolve()
    if not (folder / PARAMS_FILE).exists():
        Folder(str(folder)).upload(_SAMPLE, PAIRS)
        init_workspace(folder, str(folder / _SAMPLE), candidates=_CANDIDATES)
    workspace = Workspace(folder)
    settings = workspace.settings
    trains_on = Path(workspace.locate((settings.data.files("train") or [""])[0]))
    if trains_on not in (folder / _SAMPLE, PAIRS) or "://" in settings.nightly.inbox:
        raise InputError(
            f"{folder} is a workspace for other data, which the demo would disturb. "
            "Give a new folder: pairflow -C FOLDER demo"
        )
    Folder(workspace.locate(settings.nightly.inbox)).upload(NEW_PAIRS.name, NEW_PAIRS)
    return workspace
