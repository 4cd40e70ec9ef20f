"""The whole of params.yaml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pairflow.settings.candidates import TrainSettings
from pairflow.settings.operations import (
    ComputeSettings,
    NightlySettings,
    RegistrySettings,
)
from pairflow.settings.reading import ReadSettings
from pairflow.settings.report import ReportSettings
from pairflow.settings.schedule import ScheduleSettings
from pairflow.settings.section import Section
from pairflow.settings.stages import (
    AugmentSettings,
    DataSettings,
    EmbedSettings,
    FeaturizeSettings,
    SplitSettings,
    TokenizeSettings,
)


class Settings(Section):
    format_version: Literal[1] = 1
    """The version of this workspace's layout."""
    task: Literal["match", "regress", "classify", "rank", "faq"] = "match"
    """Same or not (match), a grade (regress), a class (classify), right (rank), an entry (faq)."""
    seed: int = Field(default=13, ge=0, lt=2**31)
    """The same data, settings and seed give the same model."""
    data: DataSettings
    read: ReadSettings = Field(default_factory=ReadSettings)
    split: SplitSettings = Field(default_factory=SplitSettings)
    augment: AugmentSettings = Field(default_factory=AugmentSettings)
    tokenize: TokenizeSettings = Field(default_factory=TokenizeSettings)
    embed: EmbedSettings = Field(default_factory=EmbedSettings)
    featurize: FeaturizeSettings = Field(default_factory=FeaturizeSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    registry: RegistrySettings = Field(default_factory=RegistrySettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    nightly: NightlySettings = Field(default_factory=NightlySettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)

    @model_validator(mode="after")
    def _data_for_the_task(self) -> Self:
        needed = "faq" if self.task == "faq" else "train"
        if not getattr(self.data, needed):
            raise ValueError(f"the task {self.task} needs a file in data.{needed}")
        if self.data.faq and self.task not in ("faq", "match"):
            raise ValueError(f"data.faq is for the tasks faq and match, not for {self.task}")
        if self.augment.paraphrases and self.task not in ("faq", "match"):
            raise ValueError(f"augment.paraphrases is for faq and match, not for {self.task}")
        return self

    @property
    def held_out_fractions(self) -> tuple[float, float]:
        """The shares to split off for validation and for the test: none where a file is given."""
        data, split = self.data, self.split
        return (
            0.0 if data.valid else split.valid_fraction,
            0.0 if data.test else split.test_fraction,
        )
