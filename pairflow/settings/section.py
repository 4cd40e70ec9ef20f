"""What all parts of the schema have in common."""

from pydantic import BaseModel, ConfigDict

NAME = r"^\w[\w .-]*$"
"""What Prefect and MLflow both accept as a name."""


class Section(BaseModel):
    """Refuses unknown keys. A field's docstring is its comment in params.yaml."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    def files(self, setting: str) -> list[str]:
        """Of a setting that names none, one or several."""
        given = getattr(self, setting) or []
        return [given] if isinstance(given, str) else given
