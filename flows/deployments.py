"""The two deployments, as `pairflow schedule` serves them and as prefect.yaml gives them."""

import io
import re
from typing import Any

from ruamel.yaml import YAML

from pairflow.settings.schedule import ScheduleSettings
from pairflow.workspace import Workspace

# A run that finds another under way is dropped: that one, or the next, takes its work.
_ONE_AT_A_TIME = {"limit": 1, "collision_strategy": "CANCEL_NEW"}
_DEPLOYED_FROM = "{{ $PWD }}"
_HEADER = """\
# From the schedule in params.yaml, by `pairflow schedule --work-pool {pool} > prefect.yaml`.
# Run `prefect deploy --all` in the workspace, which the pool's workers must see at the same path.
"""


def crons(settings: ScheduleSettings) -> dict[str, str | None]:
    return {"nightly": settings.nightly, "retrain": settings.retrain}


def deployment_name(workspace: Workspace) -> str:
    return workspace.settings.schedule.name or re.sub(r"\W+", "-", workspace.folder.name)


def serve_deployments(workspace: Workspace) -> None:
    """Until it is interrupted. Needs a Prefect server."""
    from prefect import Flow, serve
    from prefect.client.schemas.objects import ConcurrencyLimitConfig
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from pairflow.flows.nightly import nightly_flow
    from pairflow.flows.retrain import retrain_flow
    from pairflow.flows.runtime.environment import environment
    from pairflow.flows.runtime.lifeline import as_parent

    settings = workspace.settings.schedule
    flows: dict[str, Flow] = {"nightly": nightly_flow, "retrain": retrain_flow}
    deployments: list[Any] = [
        flows[name].to_deployment(
            deployment_name(workspace),
            schedules=[Cron(cron, timezone=settings.timezone)] if cron else [],
            concurrency_limit=ConcurrencyLimitConfig.model_validate(_ONE_AT_A_TIME),
            parameters={"folder": str(workspace.folder)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for name, cron in crons(settings).items()
    ]
    with environment(**as_parent()):
        # Left unpaused, a run that falls due while this is down starts when it is back.
        serve(*deployments, pause_on_shutdown=False, print_starting_message=False)


def render_prefect_yaml(settings: ScheduleSettings, pool: str) -> str:
    deployments = [
        {
            "name": settings.name or "pairflow",
            "entrypoint": f"pairflow.flows.{flow}.{flow}_flow",
            "parameters": {"folder": _DEPLOYED_FROM},
            "schedules": [{"cron": cron, "timezone": settings.timezone}] if cron else [],
            "concurrency_limit": dict(_ONE_AT_A_TIME),
            "work_pool": {"name": pool},
        }
        for flow, cron in crons(settings).items()
    ]
    pull = [{"prefect.deployments.steps.set_working_directory": {"directory": _DEPLOYED_FROM}}]
    text = io.StringIO()
    YAML().dump({"name": "pairflow", "pull": pull, "deployments": deployments}, text)
    return _HEADER.format(pool=pool) + text.getvalue()
