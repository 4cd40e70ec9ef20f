"""Settings of the schedules."""

from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from pairflow.settings.section import NAME, Section

CRON_FORM = (
    'A cron expression has five fields (minute, hour, day, month, weekday), as in "0 2 * * *"'
)


class ScheduleSettings(Section):
    """When `pairflow schedule` runs the flows."""

    nightly: str | None = "0 2 * * *"
    """When to score the inbox, as a five-field cron expression. Null: only when started by hand."""
    retrain: str | None = "0 4 * * 0"
    """When to run whichever training stages are out of date."""
    timezone: str = "UTC"
    """The time zone of both, such as Asia/Shanghai."""
    name: str | None = Field(default=None, pattern=NAME)
    """The name of both deployments in Prefect. Null: the workspace folder's."""

    @field_validator("nightly", "retrain")
    @classmethod
    def _looks_like_cron(cls, cron: str | None) -> str | None:
        # Prefect is slow to import, so its parser is asked only where a schedule is used. Six
        # fields are refused there too: a stored workspace may have them, and has to open.
        if cron is not None and len(cron.split()) not in (5, 6):
            raise ValueError(CRON_FORM)
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except KeyError, ValueError, OSError:
            raise ValueError("unknown time zone. Give one such as UTC or Asia/Shanghai") from None
        return name
