"""pairflow schedule"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pairflow.cli.context import open_workspace


def schedule(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the Prefect server, if one is started.")
    ] = 4200,
    work_pool: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Serve nothing: print a prefect.yaml for this pool."),
    ] = None,
) -> None:
    """Serve nightly scoring and retraining, on the schedule in params.yaml."""
    from pairflow.flows import deployments
    from pairflow.flows.runtime.processes import end_on_interrupt
    from pairflow.flows.runtime.server import prefect_server, without_password

    workspace = open_workspace(context)
    settings = workspace.settings.schedule
    if work_pool:
        print(deployments.render_prefect_yaml(settings, work_pool), end="")
        return
    inbox = Path(workspace.locate(workspace.settings.nightly.inbox))
    if inbox.parent == workspace.folder:
        inbox.mkdir(exist_ok=True)
    end_on_interrupt()
    with (
        deployments.serving_alone(workspace),
        prefect_server(workspace, lasting_port=port) as address,
    ):
        crons = deployments.crons(settings)
        print(f"Prefect: {without_password(address).removesuffix('/api')}", file=sys.stderr)
        for flow, cron in crons.items():
            when = f"{cron} ({settings.timezone})" if cron else "only when started by hand"
            print(f"{flow}/{deployments.deployment_name(workspace)}: {when}", file=sys.stderr)
        deployments.serve_deployments(workspace)
