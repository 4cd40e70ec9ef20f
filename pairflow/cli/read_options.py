"""The reading options, declared once for every command that reads a pair file."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

# Each key is a field of ReadSettings: (type, metavar, help).
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "text_columns": (str, "A,B", "The names or 1-based numbers of the two text columns."),
    "label_column": (str, "NAME", "The name or number of the label column."),
    "id_column": (str, "NAME", "The name or number of the id column."),
    "positive_label": (str, "VALUE", "The label that means the same; all others mean different."),
    "header": (bool, None, "Whether the table starts with a row of column names."),
    "separator": (str, "CHAR", "The character between columns, or the word tab."),
    "quoting": (bool, None, "Whether quote marks around a cell are CSV quoting, not text."),
    "encoding": (str, "NAME", "The encoding, such as utf-8, gbk or big5."),
    "sheet": (str, "NAME", "The name or number of the workbook's sheet."),
    "max_rejected": (float, "SHARE", "Refuse a labelled file with more bad rows. Default: 0.1."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's `read` parameter by the options; it gets those that the user gave.

    Apply them with `ReadSettings.with_options(read)`.
    """

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        options = {name: arguments.pop(name, None) for name in _OPTIONS}
        given = {name: value for name, value in options.items() if value is not None}
        command(**arguments, read=given)

    own = inspect.signature(command).parameters
    parameters = [parameter for name, parameter in own.items() if name != "read"] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(metavar=metavar, help=meaning)],
        )
        for name, (kind, metavar, meaning) in _OPTIONS.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
