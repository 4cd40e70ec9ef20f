"""pairflow models"""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json, workspace_folder
from pairflow.cli.tables import print_table
from pairflow.errors import InputError

models = typer.Typer(
    help="Look at the registry, and choose the models in use.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

RefArgument = Annotated[str, typer.Argument(help="An alias, a version number or a bundle's path.")]
AliasOption = Annotated[str, typer.Option(help="champion or fast.")]


@models.command("list")
def list_versions(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the registered versions."""
    from pairflow.registry import refs
    from pairflow.registry.versions import NO_MODEL

    versions = refs.list_versions(open_workspace(context))
    if as_json:
        print_json([{"version": entry.pop("number")} | entry for entry in map(asdict, versions)])
        return
    if not versions:
        raise InputError(NO_MODEL)
    rows = [(v.number, v.candidate, v.figures, ", ".join(v.aliases), v.created) for v in versions]
    print_table(["version", "candidate", "validation", "aliases", "created"], rows)


@models.command()
def show(
    context: typer.Context, ref: RefArgument = "champion", as_json: JsonOption = False
) -> None:
    """Show a model's card, or with --json its manifest."""
    from pairflow.bundles.manifest import CARD_FILE, Manifest
    from pairflow.registry.refs import resolve_ref

    folder, version = resolve_ref(ref, workspace_folder(context))
    manifest = Manifest.verify(folder)
    if as_json:
        print_json({"version": version, "bundle": str(folder)} | manifest.model_dump())
    else:
        print((folder / CARD_FILE).read_text(encoding="utf-8"))


@models.command()
def promote(context: typer.Context, ref: RefArgument, alias: AliasOption = "champion") -> None:
    """Put a model in use, whatever the gate said of it."""
    from pairflow.registry import promotion

    event = promotion.promote(open_workspace(context), ref, alias)
    said = f"{alias} is now version {event.version}." if event else f"{ref} is already {alias}."
    print(said, file=sys.stderr)


@models.command()
def rollback(context: typer.Context, alias: AliasOption = "champion") -> None:
    """Return to the version that was in use before."""
    from pairflow.registry import promotion

    event = promotion.rollback(open_workspace(context), alias)
    print(f"{alias} is version {event.version} again, not {event.previous}.", file=sys.stderr)


@models.command()
def export(
    context: typer.Context,
    ref: RefArgument,
    folder: Annotated[str, typer.Argument(help="A new folder, or an s3:// prefix.")],
) -> None:
    """Copy a model's bundle, which then scores without a workspace."""
    from pairflow.bundles.transfer import export_bundle
    from pairflow.registry.refs import resolve_ref

    target = export_bundle(resolve_ref(ref, workspace_folder(context))[0], folder)
    print(f"Exported {ref} to {target.location}.", file=sys.stderr)


@models.command()
def history(context: typer.Context, as_json: JsonOption = False) -> None:
    """List every promotion, refusal and rollback, with its reason."""
    from pairflow.registry.registry import open_registry
    from pairflow.registry.versions import NO_MODEL

    with open_registry(open_workspace(context)) as registry:
        events = registry.history()
    if as_json:
        print_json([event.model_dump() for event in events])
        return
    if not events:
        raise InputError(NO_MODEL)
    columns = ["time", "alias", "action", "version", "previous", "reason"]
    print_table(columns, [[getattr(event, name) for name in columns] for event in events])
