"""Runs, versions and aliases in MLflow, with the bundles beside its database."""

import logging
import shutil
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from pairflow.errors import InputError
from pairflow.registry.manifest import Manifest
from pairflow.workspace import Workspace


@dataclass(frozen=True)
class Version:
    number: int
    aliases: list[str]
    created: str
    digest: str


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.registry
        self._name = workspace.settings.registry.model_name
        self._folder.mkdir(exist_ok=True)
        self._lock = FileLock(self._folder / "lock")
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        address = f"sqlite:///{self._folder / 'mlflow.db'}"
        with self._lock:  # processes that create one SQLite store together break it
            self._client = MlflowClient(address, address)
            self._client.search_registered_models(max_results=1)

    def log_run(self, manifest: Manifest, figures: dict[str, float], curve: list[dict]) -> str:
        """The id of this bundle's run, which is logged only once."""
        experiment = self._experiment_id()
        finished = f"tags.digest = '{manifest.digest}' and attributes.status = 'FINISHED'"
        if logged := self._client.search_runs([experiment], finished, max_results=1):
            return logged[0].info.run_id
        tags = {"digest": manifest.digest}
        run = self._client.create_run(experiment, tags=tags, run_name=manifest.name).info.run_id
        now = int(time.time() * 1000)
        for part, measured in (("valid", manifest.valid), ("test", manifest.test)):
            figures = figures | {f"{part}_{name}": value for name, value in measured.items()}
        metrics = [Metric(name, value, now, 0) for name, value in figures.items()] + [
            Metric(f"epoch_{name}", value, now, int(point["epoch"]))
            for point in curve
            for name, value in point.items()
            if name != "epoch"
        ]
        options = {"architecture": manifest.architecture} | manifest.options
        self._client.log_batch(run, metrics, [Param(k, str(v)) for k, v in options.items()])
        self._client.set_terminated(run)
        return run

    def register(self, bundle: Path, run_id: str) -> int:
        """The bundle's version number. A bundle that is already registered keeps its own."""
        digest = Manifest.verify(bundle).digest
        with self._lock:
            stored = self._bundle_folder(digest)
            if not stored.exists():
                stored.parent.mkdir(exist_ok=True)
                with tempfile.TemporaryDirectory(prefix=".", dir=stored.parent) as staging:
                    shutil.copytree(bundle, Path(staging, digest)).rename(stored)
            if known := [version for version in self.versions() if version.digest == digest]:
                return known[0].number
            if not self._client.search_registered_models(f"name = '{self._name}'"):
                self._client.create_registered_model(self._name)
            # A relative source keeps the workspace movable.
            created = self._client.create_model_version(
                self._name, f"bundles/{digest}", run_id, tags={"digest": digest}
            )
            return int(created.version)

    def set_alias(self, alias: str, number: int) -> None:
        with self._lock:  # MLflow's first writes of one alias collide
            self._client.set_registered_model_alias(self._name, alias, str(number))

    def versions(self) -> list[Version]:
        found = self._client.search_model_versions(f"name = '{self._name}'")
        aliases = self._client.get_registered_model(self._name).aliases if found else {}
        versions = [
            Version(
                int(version.version),
                [alias for alias, number in aliases.items() if int(number) == int(version.version)],
                datetime.fromtimestamp(version.creation_timestamp // 1000, UTC).isoformat(),
                version.tags["digest"],
            )
            for version in found
        ]
        return sorted(versions, key=lambda version: version.number)

    def find(self, ref: str) -> Version:
        versions = self.versions()
        if not versions:
            raise InputError("The registry has no model yet. Run `pairflow train` first.")
        for version in versions:
            if ref in (str(version.number), *version.aliases):
                return version
        aliases = ", ".join(alias for version in versions for alias in version.aliases)
        raise InputError(
            f"The registry has no model {ref}. Give an alias ({aliases}), a version from "
            f"`pairflow models list`, or the path of a bundle."
        )

    def bundle_folder(self, version: Version) -> Path:
        return self._bundle_folder(version.digest)

    def _bundle_folder(self, digest: str) -> Path:
        return self._folder / "bundles" / digest

    def _experiment_id(self) -> str:
        with self._lock:
            if experiment := self._client.get_experiment_by_name(self._name):
                return experiment.experiment_id
            return self._client.create_experiment(self._name, (self._folder / "runs").as_uri())
