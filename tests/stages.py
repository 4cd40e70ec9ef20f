"""The pipeline's steps in this process, for tests that are not about DVC or Prefect."""

from pairflow.models.candidates import plan_candidates, round_of
from pairflow.tasks.parts import read_task
from pairflow.tasks.stages import augment, embed, featurize, split, tokenize
from pairflow.tasks.training.candidate import run_candidate
from pairflow.tasks.training.publish import publish_reports
from pairflow.tasks.training.register import register_winners
from pairflow.tasks.training.results import Result
from pairflow.tasks.training.select import rank
from pairflow.workspace import Workspace


def prepare_data(folder):
    workspace = Workspace(folder)
    for stage in (split, augment, tokenize, embed, featurize):
        stage.run(workspace)
    return workspace


def train_here(workspace):
    plan, finished = plan_candidates(workspace.settings), []
    for name in sorted(plan, key=lambda name: round_of(plan[name])):
        run_candidate(workspace, name, plan[name], list(finished), threads=1)
        finished.append(name)
    results = [Result.read(workspace.artifacts, name) for name in finished]
    ranked = rank(results, workspace.settings.train, read_task(workspace.artifacts))
    publish_reports(workspace, ranked, {})
    register_winners(workspace, ranked)
    return {result.name: result for result in ranked}
