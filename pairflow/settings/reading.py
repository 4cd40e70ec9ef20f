"""How to read pair files, for the cases that a file does not settle by itself."""

from collections.abc import Mapping
from typing import Self

from pydantic import ConfigDict, Field, PrivateAttr, ValidationError, field_validator

from pairflow.errors import InputError
from pairflow.settings.section import Section


class ReadSettings(Section):
    """Null means "work it out from the file"."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text_columns: list[str] | None = None
    """The names or 1-based numbers of the two text columns."""
    label_column: str | None = None
    """The name or 1-based number of the label column."""
    id_column: str | None = None
    """The name or 1-based number of the id column."""
    positive_label: str | None = None
    """The label that means "the same"; every other label then means "different"."""
    header: bool | None = None
    """Whether the table starts with a row of column names."""
    separator: str | None = None
    """The character between columns, or the word tab."""
    quoting: bool | None = None
    """Whether quote marks around a cell are CSV quoting (true) or part of the text (false)."""
    encoding: str | None = None
    """The encoding of text files, such as utf-8, gbk or big5."""
    sheet: str | None = None
    """The name or 1-based number of the workbook's sheet."""
    max_rejected: float | None = Field(default=None, ge=0, le=1)
    """The share of bad rows above which a labelled file is refused; null means 0.1."""

    _options: frozenset[str] = PrivateAttr(default=frozenset())
    _spelling: str | None = PrivateAttr(default=None)
    """How the user gives a setting here, with {} for its name. None: in params.yaml."""
    _remedy: str | None = PrivateAttr(default=None)

    def with_options(self, options: Mapping[str, object], prefix: str = "") -> Self:
        """These settings, overridden by the options that the user typed for the file at hand."""
        return self._with(options, f"--{prefix}{{}}")

    def with_keywords(self, keywords: Mapping[str, object]) -> Self:
        """The same for a Python call."""
        return self._with(keywords, "the argument {}")

    def _with(self, given: Mapping[str, object], spelling: str) -> Self:
        merged = self.model_copy()
        merged._spelling = spelling
        try:
            values = dict(self.model_validate({**self.model_dump(), **given})) if given else {}
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{merged.option(str(first['loc'][0]))}: {cause}") from None
        merged._options = self._options | set(given)
        return merged.model_copy(update=values)

    def overlaid(self, given: Self | None) -> Self:
        """These settings, with those that a Python caller has given on top."""
        if not isinstance(given, ReadSettings | None):
            raise InputError(f"The settings must be ReadSettings, not {type(given).__name__}.")
        if given is None:
            return self
        return given.model_copy(update=self.model_dump() | given.model_dump(exclude_none=True))

    def advising(self, remedy: str) -> Self:
        """These settings, for a source that takes no options."""
        copy = self.model_copy()
        copy._remedy = remedy
        return copy

    def option(self, name: str) -> str:
        """How the user can give a setting here: a command has options, and nightly has none."""
        is_switch = name in ("header", "quoting")
        if self._spelling and self._spelling.startswith("--"):
            option = self._spelling.format(name.replace("_", "-"))
            return option + f" or --no-{option[2:]}" * is_switch
        if self._spelling and not self._remedy:
            return self._spelling.format(name)
        if name == "column":
            return self._remedy or "the argument column, or faq_column for the FAQ"
        return self._remedy or f"read.{name}{' (true or false)' * is_switch} in params.yaml"

    def argument(self, name: str) -> str:
        """How the user gives what is no setting here: as an option, or in a Python call."""
        return self.option(name) if self._spelling else f"the argument {name}"

    def binds(self, name: str, *, labelled: bool) -> bool:
        """Whether a file must fit this setting.

        params.yaml describes the labelled files. A file to be scored may come from another
        system, so there a stored setting applies only if it fits.
        """
        return getattr(self, name) is not None and (labelled or name in self._options)

    @field_validator("text_columns", mode="before")
    @classmethod
    def _two_columns(cls, value: object) -> object:
        columns = value.replace("，", ",").split(",") if isinstance(value, str) else value
        if isinstance(columns, list | tuple) and len(columns) != 2:
            raise ValueError("give two columns, such as question1,question2 or 2,3")
        return columns

    @field_validator("positive_label", mode="before")
    @classmethod
    def _yaml_boolean_as_text(cls, value: object) -> object:
        return str(value).lower() if isinstance(value, bool) else value

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        words = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
        separator = value and words.get(value.lower(), value)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("give one character, or tab, comma, semicolon or space")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            if value is not None:
                "a".encode(value)
        except LookupError, UnicodeError:
            raise ValueError(f"{value!r} is not an encoding; try utf-8, gbk or big5") from None
        return value
