"""A hash of the code that a module runs, the same wherever pairflow is installed.

It covers the syntax trees of the definitions that can be reached from the module by name. So
comments, docstrings, layout and a neighbouring function that it never uses change nothing.
"""

import ast
import hashlib
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

# These move bytes, start processes and talk. The values of settings are hashed apart from the code.
_PLUMBING = tuple(
    f"pairflow.{name}."
    for name in (
        *("errors", "notify", "process", "progress", "storage", "workspace"),
        *("flows.runtime", "settings.file", "settings.schema", "tasks.stages.source_hash"),
    )
)
_DISTRIBUTIONS = {
    "fasttext": "fasttext-community",
    "mlflow": "mlflow-skinny",
    "ruamel": "ruamel.yaml",
    "sklearn": "scikit-learn",
}
_WHOLE, _ON_IMPORT = "*", ""
Name = tuple[str, str]
"""A module, and a name at its top level."""


@dataclass
class _Definition:
    trees: list[str] = field(default_factory=list)
    uses: set[Name] = field(default_factory=set)


def hash_source(*roots: str, without: tuple[str, ...] = ()) -> str:
    """Each root is a module, or `module:name`."""
    return _hash(_reach(roots, without)[0])


def hash_behaviour(*roots: str, without: tuple[str, ...] = ()) -> str:
    """Also covers the versions of the libraries that the code uses."""
    trees, libraries = _reach(roots, without)
    return _hash([trees, {name: library_version(name) for name in libraries}])


@cache
def library_version(module: str) -> str | None:
    try:
        return version(_DISTRIBUTIONS.get(module, module))
    except PackageNotFoundError:  # an extra
        return None


def _reach(roots: tuple[str, ...], without: tuple[str, ...]) -> tuple[list[object], list[str]]:
    """The definitions that the roots use, and the libraries."""
    skipped = _PLUMBING + tuple(f"{module}." for module in without)
    reached: dict[Name, list[str]] = {}
    libraries = set()
    waiting = [(root.partition(":")[0], root.partition(":")[2] or _WHOLE) for root in roots]
    while waiting:
        module, name = key = waiting.pop()
        if (package := module.partition(".")[0]) != "pairflow":
            libraries.add(package)
        elif key not in reached and not f"{module}.{name}.".startswith(skipped):
            definitions = _read_module(module)
            found = definitions.get(name, _Definition())
            reached[key] = found.trees
            waiting += [*found.uses, (module, _ON_IMPORT)]
            if name == _WHOLE:
                waiting += [(module, each) for each in definitions]
            elif name and name not in definitions and _find(f"{module}.{name}"):
                waiting.append((f"{module}.{name}", _WHOLE))
    trees: list[object] = [item for item in sorted(reached.items()) if item[1]]
    return trees, sorted(libraries - sys.stdlib_module_names)


@cache
def _read_module(module: str) -> dict[str, _Definition]:
    """By name. The statements that define nothing are under `_ON_IMPORT`."""
    if not (path := _find(module)):
        return {}
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    definitions: dict[str, _Definition] = defaultdict(_Definition)
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for name, origin in _imports(statement, package):
                definitions[name].uses.add(origin)
                definitions[name].trees.append(repr(origin))
        elif _has_effect(statement):
            uses = _strip_and_list_uses(statement, module, package)
            for name in _defined_by(statement):
                definitions[name].uses |= uses
                definitions[name].trees.append(ast.dump(statement))
    # A local variable or a built-in is no use of the module's.
    for each in definitions.values():
        each.uses = {use for use in each.uses if use[0] != module or use[1] in definitions}
    return dict(definitions)


def _has_effect(node: ast.AST) -> bool:
    """A docstring has none, nor has what only a type checker sees."""
    if isinstance(node, ast.If):
        return getattr(node.test, "id", "") != "TYPE_CHECKING"
    return not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if all(isinstance(target, ast.Name) for target in targets):
            return [ast.unparse(target) for target in targets]
    return [_ON_IMPORT]


def _strip_and_list_uses(statement: ast.stmt, module: str, package: str) -> set[Name]:
    uses: set[Name] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            uses.add((module, node.id))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            uses.update(origin for _, origin in _imports(node, package))
        elif isinstance(node, ast.Constant) and str(node.value).startswith("pairflow."):
            named, _, name = str(node.value).partition(":")  # to be imported when it is needed
            uses.update([(named, name)] if name.isidentifier() else [])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.body = [child for child in node.body if _has_effect(child)]
    return uses


def _imports(node: ast.Import | ast.ImportFrom, package: str) -> list[tuple[str, Name]]:
    """Each name that it binds, and where that comes from."""
    if isinstance(node, ast.Import):
        return [(a.asname or a.name.partition(".")[0], (a.name, _WHOLE)) for a in node.names]
    module = resolve_name("." * node.level + (node.module or ""), package)
    return [(a.asname or a.name, (module, a.name)) for a in node.names]


def _find(module: str) -> Path | None:
    """Without importing it. The top-level folders may be installed apart from each other."""
    names = module.split(".")
    if not (spec := find_spec(".".join(names[:2]))) or not spec.origin:
        return None
    if not names[2:]:
        return Path(spec.origin)
    base = Path(spec.origin).parent.joinpath(*names[2:])
    paths = [base.with_suffix(".py"), base / "__init__.py"] if spec.parent == spec.name else []
    return next(filter(Path.is_file, paths), None)


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
