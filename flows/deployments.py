"""The two deployments, as `pairflow schedule` serves them and as prefect.yaml gives them."""

import asyncio
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from ruamel.yaml import YAML

from pairflow.errors import InputError
from pairflow.flows.runtime.processes import as_parent
from pairflow.process import environment
from pairflow.settings.schedule import CRON_FORM, ScheduleSettings
from pairflow.storage.lease import hold_alone
from pairflow.workspace import Workspace

# A run that finds another under way is dropped: that one, or the next, takes its work.
_ONE_AT_A_TIME = {"limit": 1, "collision_strategy": "CANCEL_NEW"}
SCHEDULE_LOCK = "schedule.lock"
_DEPLOYED_FROM = "{{ $PWD }}"
_HEADER = """\
# From the schedule in params.yaml, by `pairflow schedule --work-pool {pool} > prefect.yaml`.
# Run `prefect deploy --all` in the workspace, which the pool's workers must see at the same path.
"""


def crons(settings: ScheduleSettings) -> dict[str, str | None]:
    """Each flow's expression. Refuses one that cannot run, and names its setting."""
    given = {"nightly": settings.nightly, "retrain": settings.retrain}
    for flow, cron in given.items():
        try:
            if cron:
                next_due(cron, settings.timezone, datetime.now(UTC))
        except InputError as error:
            raise InputError(f"params.yaml: schedule.{flow}: {error}") from None
    return given


def next_due(cron: str, timezone: str, after: datetime) -> datetime:
    """The first time later than `after` at which Prefect's server would start a run."""
    # The import would make a home folder, outside the workspace.
    with environment(PREFECT_HOME=os.environ.get("PREFECT_HOME", os.devnull)):
        from prefect.server.schemas.schedules import CronSchedule

    start = after.replace(microsecond=0) + timedelta(seconds=1)
    if len(cron.split()) == 5:  # Prefect would take a sixth for seconds, unlike other programs
        with suppress(ValueError):
            return asyncio.run(CronSchedule(cron=cron, timezone=timezone).get_dates(1, start))[0]
    raise InputError(f'"{cron}" is no schedule that can run. {CRON_FORM}.')


@contextmanager
def serving_alone(workspace: Workspace) -> Iterator[None]:
    refusal = f"Another `pairflow schedule` is serving {workspace.folder}."
    with hold_alone(workspace.runtime / SCHEDULE_LOCK, refusal):
        (workspace.runtime / SCHEDULE_LOCK).touch()  # `status` counts missed runs from then
        yield


def deployment_name(workspace: Workspace) -> str:
    return workspace.settings.schedule.name or re.sub(r"\W+", "-", workspace.folder.name)


def serve_deployments(workspace: Workspace) -> None:
    """Until it is interrupted. Needs a Prefect server."""
    from prefect import Flow
    from prefect.client.schemas.objects import ConcurrencyLimitConfig
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from pairflow.flows.nightly import nightly_flow
    from pairflow.flows.retrain import retrain_flow
    from pairflow.flows.runtime.runner import SettlingRunner

    settings = workspace.settings.schedule
    flows: dict[str, Flow] = {"nightly": nightly_flow, "retrain": retrain_flow}
    runner = SettlingRunner(workspace)
    for name, cron in crons(settings).items():
        deployment: Any = flows[name].to_deployment(
            deployment_name(workspace),
            schedules=[Cron(cron, timezone=settings.timezone)] if cron else [],
            concurrency_limit=ConcurrencyLimitConfig.model_validate(_ONE_AT_A_TIME),
            parameters={"folder": str(workspace.folder)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        runner.add_deployment(deployment)
    with environment(**as_parent()):
        asyncio.run(runner.start())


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
