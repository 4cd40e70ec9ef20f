"""Prefect's runner, made to leave no run unsettled. Run as a module, it executes one run.

A run that is never given a final state keeps its deployment's one slot, and so cancels all later
runs. The lease that should free the slot is only in the server's memory.
"""

import runpy
import shlex
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, Self
from uuid import UUID

from httpx import HTTPError
from prefect.client.schemas import FlowRun
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed

from pairflow.flows.runtime.processes import end_all, end_with_parent
from pairflow.flows.runtime.proxies import choose_proxy_by_address
from pairflow.flows.runtime.server import tell
from pairflow.workspace import Workspace

_UNDER_WAY = ["PENDING", "RUNNING", "CANCELLING"]


class SettlingRunner(Runner):
    def __init__(self, workspace: Workspace) -> None:
        # Left unpaused, a run that falls due while this is down starts when it is back.
        super().__init__(pause_on_shutdown=False)
        self._workspace, self._tmp_dir = workspace, workspace.runtime / "prefect" / "runner"
        self._unsettled: set[UUID] = set()
        self._server_answered: bool | None = None

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        poller: Any = self._scheduled_run_poller
        poller._resolve_starter = partial(self._starter, poller._resolve_starter)
        poller._get_and_submit_flow_runs = partial(self._poll, poller._get_and_submit_flow_runs)
        self._in_hand = poller._submitting_flow_run_ids
        return self

    def handle_sigterm(self, *_: object, **__: object) -> None:
        end_all(0)  # systemd stops the server too, so the next start settles what was running

    def _starter(self, resolve: Callable[[FlowRun], Any], run: FlowRun) -> Any:
        self._unsettled.add(run.id)
        starter = resolve(run)
        starter._command = shlex.join([sys.executable, "-P", "-m", __name__])
        return starter

    async def _poll(self, start_due_runs: Callable[[], Awaitable[None]]) -> None:
        try:
            if not self._server_answered:
                await self._find_abandoned()
            for run_id in self._unsettled - self._in_hand:
                with suppress(ObjectNotFound):
                    await self._settle(await self._client.read_flow_run(run_id))
                self._unsettled.remove(run_id)
            await start_due_runs()
            self._server_answered = True
        except HTTPError:
            if self._server_answered is not False:
                body = "No run starts until the Prefect server answers again."
                tell(self._workspace, "schedule is waiting", body)
            self._server_answered = False

    async def _find_abandoned(self) -> None:
        """What was under way when this command or its server last stopped."""
        served = DeploymentFilter.model_validate(
            {"id": {"any_": list(self._deployment_registry.get_deployment_ids())}}
        )
        under_way = FlowRunFilter.model_validate({"state": {"type": {"any_": _UNDER_WAY}}})
        runs = await self._client.read_flow_runs(
            deployment_filter=served, flow_run_filter=under_way
        )
        self._unsettled |= {run.id for run in runs}
        busy = {run.deployment_id for run in runs if run.id in self._in_hand}
        for deployment in await self._client.read_deployments(deployment_filter=served):
            # A run that was deleted has kept its slot too.
            if deployment.id not in busy and (limit := deployment.global_concurrency_limit):
                freed = GlobalConcurrencyLimitUpdate(active_slots=0)
                await self._client.update_global_concurrency_limit(limit.name, freed)

    async def _settle(self, run: FlowRun) -> None:
        """Its process is gone."""
        if run.state_type in _UNDER_WAY:
            cause = "`pairflow schedule` or its server stopped during the run."
            await self._client.set_flow_run_state(run.id, Crashed(message=cause), force=True)
        elif run.state_type != "CRASHED":
            return
        tell(
            self._workspace,
            f"{(await self._client.read_flow(run.flow_id)).name} crashed",
            f"The run {run.name} was cut short, as by a kill, a restart or too little memory. "
            "Finished work is kept, and the next run does the rest.",
        )


if __name__ == "__main__":
    end_with_parent()
    choose_proxy_by_address()
    engine: Any = find_spec("prefect.engine")
    runpy.run_path(engine.origin, run_name="__main__")
