"""The train stage: the train flow, with its server and its workers."""

from pairflow.flows.runtime.server import prefect_server
from pairflow.models.candidates import plan_candidates
from pairflow.tasks.stages import chosen_candidates
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    chosen = chosen_candidates()
    plan = plan_candidates(workspace.settings, chosen)
    with prefect_server(workspace):
        from pairflow.flows.runtime.cluster import task_runner
        from pairflow.flows.train import WithheldError, train_flow

        on_dask = train_flow.with_options(task_runner=task_runner(workspace, len(plan)))
        try:
            on_dask(str(workspace.folder), chosen)
        except WithheldError as withheld:
            raise withheld.error from withheld.error.__cause__
