"""Settings of the train stage."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    Field,
    InstanceOf,
    StringConstraints,
    model_validator,
)

from pairflow.settings.section import Section

# A name is also a file name, so it is kept to characters that are safe in one.
CandidateName = Annotated[str, StringConstraints(pattern=r"^\w[\w.+=-]{0,119}$")]


class Constraint(NamedTuple):
    metric: str
    level: float
    free: str
    """The metric to make the most of, once the other has reached its level."""


class TrainSettings(Section):
    """The models that compete."""

    candidates: dict[CandidateName, InstanceOf[dict] | None] = {}  # as they are, with their lines
    """Name to options, such as `by_word: {architecture: esim, tokens: word}`."""
    grid: list[dict[str, Any]] = []
    """Each entry expands its lists: `{architecture: [mix, esim], tokens: [char, word]}`."""
    parent: str | None = None
    """The bundle of an earlier model to start from. `--from` copies one and sets this."""
    select_by: str | None = None
    """The validation metric that picks the champion. Null: f1, pearson, accuracy or map."""
    folds: Literal[0] | Annotated[int, Field(ge=2, le=20)] | None = None
    """Cross-validate on the training pairs too. Null: 3 if validation pairs are few. 0: never."""
    min_pairs_per_second: float = Field(default=0, ge=0)
    """The champion must score at least this fast on one core."""
    wanted_precision: float | None = Field(default=None, gt=0, le=1)
    """Set the threshold for the most recall at this validation precision. Null: for the best F1."""
    wanted_recall: float | None = Field(default=None, gt=0, le=1)
    """Set the threshold for the most precision at this validation recall."""

    @property
    def constraint(self) -> Constraint | None:
        if self.wanted_precision:
            return Constraint("precision", self.wanted_precision, "recall")
        return Constraint("recall", self.wanted_recall, "precision") if self.wanted_recall else None

    @model_validator(mode="after")
    def _one_constraint(self) -> Self:
        if self.wanted_precision and self.wanted_recall:
            raise ValueError("set wanted_precision or wanted_recall, not both")
        return self
