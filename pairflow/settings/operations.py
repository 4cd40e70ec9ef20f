"""Settings of the registry, the workers and nightly scoring."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from pairflow.settings.section import Section


class ComputeSettings(Section):
    """Where the work runs."""

    workers: int | None = Field(default=None, ge=1)
    """The most processes to run at once. Null: as many as the cores allow."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where networks train. `auto` takes CUDA or MPS when present."""


class RegistrySettings(Section):
    """Where runs and models are kept."""

    model_name: str = "pairflow"
    """The name of the registered model, and of the MLflow experiment."""


class NightlySettings(Section):
    """Scheduled scoring."""

    inbox: str = "inbox"
    """The folder or s3:// prefix in which new pair files arrive."""
    output: str = "scores"
    """The folder or s3:// prefix for their scores."""
    format: Literal["parquet", "tsv", "csv", "jsonl"] = "parquet"
    """parquet, tsv, csv or jsonl."""
    model: str = Field(default="champion", coerce_numbers_to_str=True)
    """The alias or version that scores them."""
    retry_seconds: list[NonNegativeFloat] = Field(default=[5, 20, 60], max_length=50)
    """How long to wait before each new attempt, when S3 or the registry cannot be reached."""
