"""From the train settings to the named candidates of a run."""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pairflow.errors import InputError
from pairflow.models.catalog import ARCHITECTURES, Architecture
from pairflow.models.options import Candidate, DerivedOptions, FittedOptions, Range
from pairflow.settings.file import describe_problem, validate_section
from pairflow.settings.schema import Settings

Plan = dict[str, Candidate]


def plan_candidates(settings: Settings, chosen: list[str] | None = None) -> Plan:
    from pairflow.pair_tasks.catalog import check_task_settings  # it brings pandas

    check_task_settings(settings)
    return list_candidates(settings, chosen)


def list_candidates(settings: Settings, chosen: list[str] | None) -> Plan:
    """Those of params.yaml with their defaults filled in, or the chosen ones.

    A chosen name may also be that of an architecture.
    """
    listed = dict(settings.train.candidates)
    for entry in settings.train.grid:
        listed |= {name: given for name, given in _expand(entry) if name not in listed}
    if chosen:
        known = dict.fromkeys(ARCHITECTURES) | listed
        if unknown := [name for name in chosen if name not in known]:
            raise InputError(f"unknown candidate {unknown[0]}. Choose from: {', '.join(known)}.")
        listed = {name: known[name] for name in chosen}
    if not listed:
        raise InputError("params.yaml has no train.candidates. Add one, such as `esim: {}`.")
    plan = {name: complete(name, given or {}, settings) for name, given in listed.items()}
    derived = {name: each for name, each in plan.items() if isinstance(each, DerivedOptions)}
    if derived == plan:
        raise InputError(f"{min(plan)} learns from other candidates. Add one, such as esim.")
    for name, candidate in derived.items():
        earlier = [other for other in plan if plan[other].round < candidate.round]
        # Choosing a few candidates for one run may leave out some that others learn from.
        if (missing := [n for n in candidate.learns_from or [] if n not in earlier]) and not chosen:
            raise InputError(
                f"params.yaml, candidate {name}: it cannot learn from {missing[0]}. "
                f"Choose from: {', '.join(earlier)}."
            )
    return plan


def complete(name: str, given: Mapping[str, Any], settings: Settings) -> Candidate:
    place = f"params.yaml, candidate {name}"
    kind = given.get("architecture") or name
    architecture = _architecture(kind, place)
    if fixed := architecture.fixed.keys() & given.keys():
        raise InputError(f"{place}: {kind} has no option {min(fixed)}. Remove it.")
    filled = {**architecture.defaults, **given, **architecture.fixed, "architecture": kind}
    candidate = validate_section(architecture.options, filled, "params.yaml", given, f"{name}.")
    conflict = candidate.conflict(settings)
    if isinstance(candidate, FittedOptions):
        candidate = candidate.where_null(seed=settings.seed)
        conflict = conflict or _find_bad_search(candidate, settings)
    if conflict:
        raise InputError(f"{place}: {conflict}")
    return candidate


def options_in_use(candidate: Candidate) -> dict[str, Any]:
    options = candidate.model_dump(include=set(ARCHITECTURES[candidate.architecture].choices))
    if (model := Path(options.get("model") or "")).is_absolute() or str(model).startswith("~"):
        options["model"] = model.name  # a bundle does not say where the user's files are
    return options


def search_space(candidate: FittedOptions) -> dict[str, Range | list[Any]]:
    """The user's, or else one around the candidate's own values."""
    assert candidate.search
    fixed, fields = ARCHITECTURES[candidate.architecture].fixed, type(candidate).model_fields
    space = dict(candidate.search.space or candidate.usual_space())
    for name, values in space.items():
        # `{low: 0, high: 2}` means whole numbers only for an option that takes no others.
        if isinstance(values, Range) and fields[name].annotation in (float, float | None):
            space[name] = Range(low=float(values.low), high=float(values.high))
    return {name: values for name, values in space.items() if name not in fixed}


def _find_bad_search(candidate: FittedOptions, settings: Settings) -> str | None:
    if not candidate.search:
        return None
    accepted = options_in_use(candidate).keys() - {"search", "seed", "learns_from", "mined_pairs"}
    if foreign := candidate.search.space.keys() - accepted:
        names = ", ".join(sorted(accepted))
        return f"it has no option {min(foreign)} to search. Choose from: {names}."
    for name, values in search_space(candidate).items():
        if isinstance(values, Range):
            if values.low > values.high or name == "width":
                return f"give the search of {name} a list of choices, or low below high."
            values = [values.low, values.high]
        for value in values:
            try:
                tried = candidate.with_values({name: value})
            except ValidationError as error:
                return f"in its search, {describe_problem(error.errors()[0], type(candidate))}"
            if conflict := tried.conflict(settings):
                return f"in its search, {conflict}"
    return None


def _architecture(name: object, place: str) -> Architecture:
    if not isinstance(name, str) or name not in ARCHITECTURES:
        raise InputError(
            f"{place}: {name} is not an architecture. "
            f"Set `architecture` to one of: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[name]


def _expand(entry: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every combination, without the options that only other architectures have."""
    place = "params.yaml, train.grid"
    choices = {key: value if isinstance(value, list) else [value] for key, value in entry.items()}
    known = {option for each in ARCHITECTURES.values() for option in each.choices}
    for values in itertools.product(*choices.values()):
        given = dict(zip(choices, values, strict=True))
        kind = given.pop("architecture", None)
        architecture = _architecture(kind, place)
        foreign = known - set(architecture.choices)
        options = {key: value for key, value in given.items() if key not in foreign}
        typed = validate_section(
            architecture.options, options | {"architecture": kind}, place, None
        )
        parts = [re.sub(r"[^\w.+=-]+", "_", f"{k}={getattr(typed, k)}".lower()) for k in options]
        yield "-".join([kind, *parts]), options | {"architecture": kind}
