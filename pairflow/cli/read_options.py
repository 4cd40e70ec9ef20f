"""The options for reading and scoring files, declared once for every command that has them."""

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
_FOR_QUESTIONS = ["id_column", "header", "separator", "quoting", "encoding", "sheet"]

Command = Callable[..., None]
OutputArgument = Annotated[
    str, typer.Argument(metavar="OUTPUT", help="Ends in .tsv, .csv, .jsonl, .parquet or .xlsx.")
]
KeepOption = Annotated[
    str | None,
    typer.Option(
        metavar="all|A,B",
        help="The input's columns to write beside the results. Default: none, or all in .xlsx.",
    ),
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(metavar="X", help="Say yes from this score up. Default: the model's own."),
]
FaqOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="An FAQ sheet, or a list of intents or questions."),
]
FaqColumnOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The name or number of the FAQ's question column."),
]
FaqEntryColumnOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|none", help="The FAQ's column that names each row's entry."),
]
FaqWordingColumnsOption = Annotated[
    str | None, typer.Option(metavar="A,B|none", help="The FAQ's columns of further wordings.")
]


def with_read_options(command: Command) -> Command:
    """Replaces a command's `read` parameter by the options; it gets those that the user gave.

    Apply them with `ReadSettings.with_options(read)`.
    """
    return _with_options(command, list(_OPTIONS), "")


def with_question_options(command: Command) -> Command:
    """The same for a list of questions, and again as `faq_read` for an FAQ."""
    return _with_options(_with_options(command, _FOR_QUESTIONS, ""), _FOR_QUESTIONS, "faq_")


def _with_options(command: Command, names: list[str], prefix: str) -> Command:
    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        options = {name: arguments.pop(prefix + name, None) for name in names}
        given = {name: value for name, value in options.items() if value is not None}
        command(**arguments, **{f"{prefix}read": given})

    own = inspect.signature(command).parameters
    parameters = [parameter for name, parameter in own.items() if name != f"{prefix}read"]
    for name in names:
        kind, metavar, meaning = _OPTIONS[name]
        meaning = f"As --{name.replace('_', '-')}, for the FAQ." if prefix else meaning
        annotation = Annotated[kind | None, typer.Option(metavar=metavar, help=meaning)]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(
            inspect.Parameter(prefix + name, keyword, default=None, annotation=annotation)
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
