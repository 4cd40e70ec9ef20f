"""Settings of the report."""

from typing import Literal

from pairflow.settings.section import Section


class ReportSettings(Section):
    """The page that `train` and `report` write."""

    language: Literal["en", "zh"] | None = None
    """en for English, or zh for Chinese. Null: Chinese if the questions are, else English."""
