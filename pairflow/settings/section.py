"""What all parts of the schema have in common."""

import re

from pydantic import BaseModel, ConfigDict, field_validator

NAME = r"^\w[\w .-]*$"
"""What Prefect and MLflow both accept as a name."""


class Section(BaseModel):
    """Refuses unknown keys. A field's docstring is its comment in params.yaml."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @field_validator("*")
    @classmethod
    def _usable_values(cls, value: object) -> object:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str) and re.search("[\0\ud800-\udfff]", item):
                raise ValueError("it holds a character that is not text. Put it in single quotes")
        return value

    def files(self, setting: str) -> list[str]:
        """Of a setting that names none, one or several."""
        given = getattr(self, setting) or []
        return [given] if isinstance(given, str) else given
