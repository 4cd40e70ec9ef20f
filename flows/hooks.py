"""One line on standard error for each scheduled run, since Prefect's own log is kept quiet."""

from prefect import Flow
from prefect.client.schemas import FlowRun, State

from pairflow.progress import say
from pairflow.registry.history import now


def tell_outcome(flow: Flow, flow_run: FlowRun, state: State) -> None:
    if flow_run.deployment_id:
        cause = "" if state.is_completed() else f": {state.message}"
        say(f"{now()} {flow.name} {str(state.name).lower()}{cause}")
