"""The retraining flow: the DVC stages that are out of date, and nothing else."""

from prefect import flow, get_run_logger

from pairflow.errors import PairflowError
from pairflow.flows.pipeline import reproduce
from pairflow.flows.runtime.flow_runs import tell_outcome
from pairflow.flows.runtime.processes import end_with_parent
from pairflow.workspace import Workspace


@flow(name="retrain", persist_result=False, on_completion=[tell_outcome], on_failure=[tell_outcome])
def retrain_flow(folder: str = ".") -> list[str]:
    """Runs the stages whose data, settings or code have changed. A new winner faces the gate."""
    end_with_parent()
    try:
        stages = reproduce(Workspace.open(folder))
    except PairflowError as error:  # without its notes, which Prefect would store
        raise type(error)(str(error)) from None
    outcome = f"Ran {', '.join(stages)}." if stages else "Nothing has changed since the last run."
    get_run_logger().info(outcome)
    return stages
