"""Settings of the registry, the workers and nightly scoring."""

from typing import Literal

from pydantic import Field

from pairflow.settings.section import Section


class ComputeSettings(Section):
    """Where the work runs."""

    workers: int | None = Field(None, ge=1)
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
