"""The whole of params.yaml."""

from typing import Literal

from pydantic import Field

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
    task: Literal["match", "regress", "classify", "rank"] = "match"
    """A label says: same or not (match), a grade (regress), a class (classify), right (rank)."""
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
