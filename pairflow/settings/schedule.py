"""Settings of the schedules."""

from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator

from pairflow.settings.section import NAME, Section


class ScheduleSettings(Section):
    """When `pairflow schedule` runs the flows."""

    nightly: str | None = "0 2 * * *"
    """When to score the inbox, as a cron expression. Null: only when started by hand."""
    retrain: str | None = "0 4 * * 0"
    """When to run whichever training stages are out of date."""
    timezone: str = "UTC"
    """The time zone of both, such as Asia/Shanghai."""
    name: str | None = Field(default=None, pattern=NAME)
    """The name of both deployments in Prefect. Null: the workspace folder's."""

    @field_validator("nightly", "retrain")
    @classmethod
    def _valid_cron(cls, cron: str | None) -> str | None:
        try:
            if cron is not None:
                CronSim(cron, datetime.now())
        except CronSimError as error:
            raise ValueError(f'{error}. A cron expression looks like "0 2 * * *"') from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("unknown time zone. Give one such as UTC or Asia/Shanghai") from None
        return name
