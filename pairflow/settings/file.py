"""Reading params.yaml with errors that say where, and writing it with its comments."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.constructor import ConstructorError, RoundTripConstructor

from pairflow.errors import InputError
from pairflow.settings.schema import Settings
from pairflow.settings.section import Section


class _LocatingConstructor(RoundTripConstructor):
    """The parser lets Python's own errors out, with no line, for a value such as 2027-13-45."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            problem = f"{error}. If the value is meant as text, put it in quotes."
            raise ConstructorError(problem=problem, problem_mark=node.start_mark) from None


def load_settings(path: Path) -> Settings:
    yaml = YAML()  # YAML 1.2, by the parser that DVC uses, so that both see the same values
    yaml.Constructor = _LocatingConstructor
    try:
        document = yaml.load(path)
    except (YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {error}") from None
    return validate_settings(document or {}, str(path))


def validate_settings(document: object, source: str) -> Settings:
    return validate_section(Settings, document, source, document)


def validate_section[Kind: Section](
    kind: type[Kind], values: object, source: str, parsed: object, prefix: str = ""
) -> Kind:
    """`parsed` is the section as it was read, which knows the line of each key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{source}{_line(parsed, each['loc'])}: {describe_problem(each, kind, prefix)}"
            for each in error.errors()
            if each["type"] != "default_factory_not_called"
        ]
        raise InputError("\n".join(problems)) from None


def describe_problem(problem: ErrorDetails, section: Any, prefix: str = "") -> str:
    *parents, key = place = problem["loc"] or ["the file"]
    name = prefix + ".".join(map(str, place))
    if problem["type"] == "missing":
        return f"the setting {name} is missing. Add it."
    if problem["type"] == "string_type":
        return f"{name}: this must be text. Put a number or a date in quotes."
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg'].removeprefix('Value error, ')}."
    for parent in parents:
        if field := section.model_fields.get(parent):
            section = _section_in(field.annotation)
    known = list(section.model_fields)
    guess = "".join(f" Did you mean {k}?" for k in difflib.get_close_matches(str(key), known, 1))
    return f"unknown setting {name}.{guess} The settings here are: {', '.join(known)}."


def _section_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _line(node: object, place: Sequence[int | str]) -> str:
    line = ""
    for key in place:
        if not isinstance(node, CommentedMap) or key not in node:
            break
        line = f", line {node.lc.key(key)[0] + 1}" if key in (node.lc.data or {}) else line
        node = node[key]
    return line


def render_settings(settings: Settings) -> str:
    return "\n".join(_render(settings, indent="")) + "\n"


def _render(section: Section, indent: str) -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from ["", f"# {type(value).__doc__}", f"{name}:", *_render(value, "  ")]
            continue
        yield f"{indent}# {field.description}"
        if isinstance(value, Mapping) and value:
            yield f"{indent}{name}:"
            yield from (f"{indent}  {key}: {_inline(each or {})}" for key, each in value.items())
        else:
            yield f"{indent}{name}: {_inline(value)}"


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)  # JSON is YAML too
