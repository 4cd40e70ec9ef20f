"""pairflow check"""

from typing import Annotated

import typer

from pairflow.cli.context import JsonOption, print_json, workspace_folder
from pairflow.cli.read_options import with_read_options


@with_read_options
def check(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A path or an s3:// address.")],
    valid: Annotated[
        str | None, typer.Option(metavar="FILE", help="A validation file to compare with.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="A test file to compare with.")
    ] = None,
    task: Annotated[
        str | None, typer.Option(help="What the labels say. Default: the workspace's, or match.")
    ] = None,
    as_json: JsonOption = False,
    *,
    read: dict[str, object],
) -> None:
    """Show how a pair file is read and what is wrong with it."""
    from pairflow.evaluation.data_checks import check_files
    from pairflow.pair_tasks.catalog import task_named
    from pairflow.workspace import read_settings, task_name

    others = {part: other for part, other in (("valid", valid), ("test", test)) if other}
    folder = workspace_folder(context)
    settings = read_settings(folder).with_options(read)
    kind = task_named(task or task_name(folder))
    findings = check_files({"train" if others else "data": file, **others}, settings, kind)
    if as_json:
        print_json(findings.to_json())
        return
    print("\n".join(findings.brief()))
    if not findings.problems:
        print("No problems found.")
