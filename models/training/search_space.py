"""The values that a search tries."""

from typing import Any

from pairflow.models.catalog import ARCHITECTURES
from pairflow.settings.candidates import USUAL_BATCH_SIZE, Candidate, Range


def search_space(candidate: Candidate) -> dict[str, Range | list[Any]]:
    """The user's, or else one around the candidate's own values."""
    assert candidate.search
    if candidate.search.space:
        return {name: _typed(name, values) for name, values in candidate.search.space.items()}
    rate, width = candidate.learning_rate, candidate.width
    batch_size = candidate.batch_size or USUAL_BATCH_SIZE
    usual: dict[str, Range | list[Any]] = {
        "learning_rate": Range(low=rate / 4, high=rate * 4),
        "dropout": Range(low=0.0, high=0.4),
        "width": [2 * max(1, round(width * share / 2)) for share in (0.66, 1, 1.33, 2)],
        "batch_size": [max(1, batch_size // 2), batch_size, 2 * batch_size],
        "leaves": Range(low=max(2, candidate.leaves // 4), high=candidate.leaves * 4),
    }
    accepted = ARCHITECTURES[str(candidate.architecture)].options
    return {name: values for name, values in usual.items() if name in accepted}


def with_options(candidate: Candidate, options: dict[str, Any]) -> Candidate:
    return Candidate.model_validate(candidate.model_dump() | options)


def _typed(name: str, values: Range | list[Any]) -> Range | list[Any]:
    """`{low: 0, high: 2}` means whole numbers only for an option that takes no others."""
    kinds = Candidate.model_fields[name].annotation
    if isinstance(values, Range) and kinds in (float, float | None):
        return Range(low=float(values.low), high=float(values.high))
    return values
