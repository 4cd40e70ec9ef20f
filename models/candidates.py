"""From the train settings to the named candidates of a run."""

import itertools
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from pairflow.errors import InputError
from pairflow.models.catalog import ARCHITECTURES, Architecture
from pairflow.settings.candidates import Candidate
from pairflow.settings.file import describe_problem
from pairflow.settings.schema import Settings


def plan_candidates(settings: Settings, chosen: list[str] | None = None) -> dict[str, Candidate]:
    """Those of params.yaml with their defaults filled in, or the chosen ones.

    A chosen name may also be that of an architecture.
    """
    listed = {name: given or Candidate() for name, given in settings.train.candidates.items()}
    for entry in settings.train.grid:
        listed = listed | {name: c for name, c in _expand(entry) if name not in listed}
    if chosen:
        known = {name: Candidate() for name in ARCHITECTURES} | listed
        if unknown := [name for name in chosen if name not in known]:
            raise InputError(f"unknown candidate {unknown[0]}. Choose from: {', '.join(known)}.")
        listed = {name: known[name] for name in chosen}
    if not listed:
        raise InputError("params.yaml has no train.candidates. Add one, such as `esim: {}`.")
    plan = {name: complete(name, candidate, settings) for name, candidate in listed.items()}
    if all(map(round_of, plan.values())):
        raise InputError(f"{min(plan)} learns from other candidates. Add one, such as esim.")
    return plan


def round_of(candidate: Candidate) -> int:
    return ARCHITECTURES[str(candidate.architecture)].round


def complete(name: str, given: Candidate, settings: Settings) -> Candidate:
    place = f"params.yaml, candidate {name}"
    architecture_name = given.architecture or name
    architecture = _architecture(architecture_name, place)
    options = given.model_dump(exclude_unset=True, exclude={"architecture"})
    if foreign := options.keys() - architecture.options:
        raise InputError(
            f"{place}: {architecture_name} has no option {min(foreign)}. "
            f"Its options are: {', '.join(sorted(architecture.options))}."
        )
    if given.tokens == "word":
        options.setdefault("vectors", "fasttext")
    seed = settings.seed if given.seed is None else given.seed
    filled = architecture.defaults | options | {"architecture": architecture_name, "seed": seed}
    candidate = Candidate.model_validate(filled)
    if conflict := _find_conflict(candidate, settings):
        raise InputError(f"{place}: {conflict}")
    return candidate


def options_in_use(candidate: Candidate) -> dict[str, Any]:
    return candidate.model_dump(include=set(ARCHITECTURES[str(candidate.architecture)].options))


def _find_conflict(candidate: Candidate, settings: Settings) -> str | None:
    if candidate.vectors == "pretrained" and not settings.embed.pretrained:
        return "`vectors: pretrained` needs a file. Name one in embed.pretrained."
    if candidate.vectors == "fasttext" and candidate.tokens != "word":
        return "fastText vectors are learned for words only. Add `tokens: word`."
    if candidate.positive_weight and candidate.class_weights != "fixed":
        return "positive_weight is only used with fixed weights. Add `class_weights: fixed`."
    if candidate.class_weights == "boosted" and "epochs" not in options_in_use(candidate):
        return "only networks have epochs to boost weights after. Use `class_weights: fixed`."
    return None


def _architecture(name: object, place: str) -> Architecture:
    if not isinstance(name, str) or name not in ARCHITECTURES:
        raise InputError(
            f"{place}: {name} is not an architecture. "
            f"Set `architecture` to one of: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[name]


def _expand(entry: dict[str, Any]) -> Iterator[tuple[str, Candidate]]:
    """Every combination, without the options that its architecture has no use for."""
    place = "params.yaml, train.grid"
    choices = {key: value if isinstance(value, list) else [value] for key, value in entry.items()}
    for values in itertools.product(*choices.values()):
        try:
            combination = Candidate.model_validate(dict(zip(choices, values, strict=True)))
        except ValidationError as error:
            raise InputError(f"{place}: {describe_problem(error.errors()[0], Candidate)}") from None
        accepted = _architecture(combination.architecture, place).options
        options = {key: getattr(combination, key) for key in choices if key in accepted}
        parts = [f"{key}={value}".lower() for key, value in options.items()]
        name = "-".join([str(combination.architecture), *parts])
        yield name, Candidate(architecture=combination.architecture, **options)
