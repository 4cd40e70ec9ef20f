"""pairflow models"""

from dataclasses import asdict
from typing import Annotated

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json, workspace_folder
from pairflow.cli.tables import print_table

models = typer.Typer(help="Look at the registry.", no_args_is_help=True, rich_markup_mode=None)

RefArgument = Annotated[str, typer.Argument(help="An alias, a version number or a bundle's path.")]


@models.command("list")
def list_versions(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the registered versions."""
    from pairflow.registry.registry import Registry

    versions = [asdict(version) for version in Registry(open_workspace(context)).versions()]
    if as_json:
        print_json(versions)
    else:
        print_table(list(versions[0]), [version.values() for version in versions])


@models.command()
def show(
    context: typer.Context, ref: RefArgument = "champion", as_json: JsonOption = False
) -> None:
    """Show a model's card, or with --json its manifest."""
    from pairflow.registry.manifest import Manifest
    from pairflow.registry.refs import resolve_ref

    folder, version = resolve_ref(ref, workspace_folder(context))
    manifest = Manifest.verify(folder)
    if as_json:
        print_json({"version": version, "bundle": str(folder)} | manifest.model_dump())
    else:
        print((folder / "MODEL_CARD.md").read_text(encoding="utf-8"))
