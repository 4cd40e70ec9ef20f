"""Settings of the registry, the workers and nightly scoring."""

import re
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from pairflow.settings.section import NAME, Section

JobName = Literal["score", "match", "group"]
_S3_PREFIX = r"^s3://[\w.-]+(/.*)?$"


class ComputeSettings(Section):
    """Where the work runs."""

    workers: int | None = Field(default=None, ge=1)
    """The most processes to run at once. Null: as many as the cores allow."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where networks train. `auto` takes CUDA when present. MPS is untried."""
    scheduler: str | None = Field(default=None, pattern=r"^((tcp|tls)://)?[^/@]+:\d+$")
    """A Dask scheduler, such as tcp://host:8786, to train and score on. Null: this machine."""
    exchange: str | None = Field(default=None, pattern=_S3_PREFIX)
    """The s3:// prefix through which they get data. Null: in registry.bundles or nightly.output."""


class RegistrySettings(Section):
    """Where runs and models are kept."""

    model_name: str = Field(default="pairflow", pattern=NAME)
    """The name of the registered model, and of the MLflow experiment."""
    tracking_uri: str | None = None
    """An MLflow server, such as https://mlflow.example.com. Null: SQLite in the workspace."""
    bundles: str | None = Field(default=None, pattern=_S3_PREFIX)
    """The s3:// prefix for the models' files, which a server needs. Null: in the workspace."""
    tolerance: float = Field(default=0.0, ge=0, le=1)
    """How far a new model's validation metric may fall below the present one's, and replace it."""

    @field_validator("tracking_uri")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        # params.yaml is committed, and DVC copies this section into dvc.lock.
        if address is not None and not re.fullmatch(r"https?://[^@?#\s]+", address):
            raise ValueError(
                "write it as http(s)://host:port, with no password or token. Those go in "
                "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
            )
        return address

    @model_validator(mode="after")
    def _shared_bundles(self) -> Self:
        if self.tracking_uri and not self.bundles:
            raise ValueError("with a tracking_uri, set bundles to an s3:// prefix for the models")
        return self


class NightlySettings(Section):
    """Scheduled scoring."""

    inbox: str = "inbox"
    """The folder or s3:// prefix in which new files arrive."""
    output: str = "scores"
    """The folder or s3:// prefix for their scores."""
    job: JobName = "score"
    """score: files of pairs. match: questions, against the FAQ. group: each file's duplicates."""
    faq: str | None = None
    """For match: the FAQ, as a path or an s3:// address."""
    faq_column: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The name or number of the FAQ's question column. Null: worked out."""
    faq_entry_column: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The column that names each row's entry, or none. Null: worked out."""
    faq_wording_columns: str | list[str] | None = None
    """The columns of further wordings, or none. Null: worked out."""
    top: int = Field(default=1, ge=1, le=1000)
    """For match: how many entries to keep for each question."""
    column: str | None = Field(default=None, coerce_numbers_to_str=True)
    """For match and group: the name or number of the question column. Null: worked out."""
    format: Literal["parquet", "tsv", "csv", "jsonl"] = "parquet"
    """parquet, tsv, csv or jsonl."""
    keep: str | list[str] | None = None
    """The inputs' columns to copy beside their scores: a list of names, or all."""
    model: str = Field(default="champion", coerce_numbers_to_str=True)
    """The alias or version that scores them."""
    retry_seconds: list[NonNegativeFloat] = Field(default=[5, 20, 60], max_length=50)
    """How long to wait before each new attempt, when S3 or the registry cannot be reached."""
    silence_hours: float | None = Field(default=60, gt=0)
    """Warn when no file has arrived for so long. 60 lets a weekend pass. Null: never."""

    @model_validator(mode="after")
    def _faq_for_matching(self) -> Self:
        if (self.job == "match") != bool(self.faq):
            raise ValueError("set `job: match` and `faq: FILE` together, or neither")
        return self
