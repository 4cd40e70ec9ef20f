"""The pipeline's steps in this process, for tests that are not about DVC or Prefect."""

from importlib import import_module

from pairflow.tasks.stages import STAGES
from pairflow.tasks.training.rounds import conclude, start_run, train_rounds
from pairflow.workspace import Workspace


def prepare_data(folder):
    workspace = Workspace(folder)
    for stage in list(STAGES.values())[1:-1]:
        import_module(stage).run(workspace)
    return workspace


def train_here(workspace):
    plan = start_run(workspace)
    ranked = conclude(workspace, plan, train_rounds(workspace, plan))
    return {result.name: result for result in ranked}
