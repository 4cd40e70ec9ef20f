"""pairflow demo"""

import shlex

import typer

from pairflow.cli.leaderboard import show_leaderboard
from pairflow.cli.tables import print_table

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
    from pairflow.flows.demo import demo_workspace
    from pairflow.flows.pipeline import reproduce
    from pairflow.flows.runtime.server import prefect_server
    from pairflow.sample import NEW_PAIRS
    from pairflow.scoring.scorer import load_scorer

    workspace = demo_workspace(context.obj)
    with prefect_server(workspace):
        from pairflow.flows.nightly import nightly_flow

        reproduce(workspace)
        run = nightly_flow(str(workspace.folder))

    print("\nCandidates, trained on a synthetic, model-labelled sample:\n")
    show_leaderboard(workspace)
    with open_pairs(str(NEW_PAIRS), labelled=False) as batches:
        pairs = next(iter(batches))[:_SHOWN_PAIRS]
    scores = load_scorer("champion", workspace.folder).score(pairs)
    print(f"\nSome of the new pairs, scored into {run.output}:\n")
    verdicts = ["same" if label else "different" for label in scores["label"]]
    print_table(
        ["first question", "second question", "score", "verdict"],
        zip(pairs["text_a"], pairs["text_b"], scores["score"].tolist(), verdicts, strict=True),
    )
    folder = shlex.quote(str(workspace.folder))
    print(_NEXT_STEPS.format(folder=folder, report=workspace.reports / "report.html"))
