"""A hash of the code that a module runs, the same wherever pairflow is installed."""

import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_IMPORT = re.compile(r"^\s*from (pairflow\.[\w.]+) import ([\w, ]*)", re.MULTILINE)
# Code that a module names in a string, to import when it is needed.
_NAMED = re.compile(r'"(pairflow[\w.]+):\w+"')


def hash_source(*modules: str, without: tuple[str, ...] = ()) -> str:
    """Covers these modules and all of pairflow that they import."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module in sources or module in without or not (path := _find(module)):
            continue
        sources[module] = source = path.read_text(encoding="utf-8")
        for package, names in _IMPORT.findall(source):
            waiting += [package, *(f"{package}.{name.strip()}" for name in names.split(","))]
        waiting += _NAMED.findall(source)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def _find(module: str) -> Path | None:
    _, package, *rest = module.split(".")
    path = _origin(package)
    if path and rest:
        path = path.parent.joinpath(*rest).with_suffix(".py") if path.stem == "__init__" else None
    return path if path and path.is_file() else None


@cache
def _origin(package: str) -> Path | None:
    spec = find_spec(f"pairflow.{package}")
    return Path(spec.origin) if spec and spec.origin else None
