"""From the train settings to the named candidates of a run."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pairflow.errors import InputError, require_pretrained
from pairflow.models.catalog import ARCHITECTURES, Architecture, Round
from pairflow.models.training.search_space import search_space, with_options
from pairflow.pair_tasks.catalog import check_task_settings, task_named
from pairflow.settings.candidates import Candidate, Range
from pairflow.settings.file import describe_problem
from pairflow.settings.schema import Settings


def plan_candidates(settings: Settings, chosen: list[str] | None = None) -> dict[str, Candidate]:
    """Those of params.yaml with their defaults filled in, or the chosen ones.

    A chosen name may also be that of an architecture.
    """
    check_task_settings(settings)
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
    if min(map(round_of, plan.values())) >= Round.ENSEMBLE:
        raise InputError(f"{min(plan)} learns from other candidates. Add one, such as esim.")
    for name, candidate in plan.items():
        earlier = [other for other in plan if round_of(plan[other]) < round_of(candidate)]
        wanted = candidate.learns_from or []
        # Choosing a few candidates for one run may leave out some that others learn from.
        if (missing := [n for n in wanted if n not in earlier]) and not chosen:
            raise InputError(
                f"params.yaml, candidate {name}: it cannot learn from {missing[0]}. "
                f"Choose from: {', '.join(earlier)}."
            )
    if settings.featurize.encoder:
        require_pretrained("transformers", "featurize.encoder")
    return plan


def round_of(candidate: Candidate) -> Round:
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
    if architecture.round is Round.PRETRAINED:
        require_pretrained("transformers", f"The candidate {name}")
    if given.tokens == "word" and "vectors" in architecture.options:
        options.setdefault("vectors", "fasttext")
    seed = settings.seed if given.seed is None else given.seed
    filled = architecture.defaults | options | {"architecture": architecture_name, "seed": seed}
    candidate = Candidate.model_validate(filled)
    if conflict := _find_conflict(candidate, settings) or _find_bad_search(candidate, settings):
        raise InputError(f"{place}: {conflict}")
    return candidate


def options_in_use(candidate: Candidate) -> dict[str, Any]:
    options = candidate.model_dump(include=set(ARCHITECTURES[str(candidate.architecture)].options))
    if candidate.model and (path := Path(candidate.model).expanduser()).is_absolute():
        options["model"] = path.name  # a bundle does not say where the user's files are
    return options


def _find_conflict(candidate: Candidate, settings: Settings) -> str | None:
    if candidate.vectors == "pretrained" and not settings.embed.pretrained:
        return "`vectors: pretrained` needs a file. Name one in embed.pretrained."
    if candidate.vectors == "fasttext" and candidate.tokens != "word":
        return "fastText vectors are learned for words only. Add `tokens: word`."
    if candidate.positive_weight and candidate.class_weights != "fixed":
        return "positive_weight is only used with fixed weights. Add `class_weights: fixed`."
    if candidate.class_weights != "none" and not task_named(settings.task).is_binary:
        return f"class_weights are for yes-or-no labels, which {settings.task} has not. Remove it."
    if candidate.class_weights == "boosted" and "epochs" not in options_in_use(candidate):
        return "only networks have epochs to boost weights after. Use `class_weights: fixed`."
    return None


def _find_bad_search(candidate: Candidate, settings: Settings) -> str | None:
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
                tried = with_options(candidate, {name: value})
            except ValidationError as error:
                return f"in its search, {describe_problem(error.errors()[0], Candidate)}"
            if conflict := _find_conflict(tried, settings):
                return f"in its search, {conflict}"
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
        parts = [
            re.sub(r"[^\w.+=-]+", "_", f"{key}={value}".lower()) for key, value in options.items()
        ]
        name = "-".join([str(combination.architecture), *parts])
        yield name, Candidate(architecture=combination.architecture, **options)
