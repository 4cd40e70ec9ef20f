"""Runs, versions, aliases and their history in MLflow, with the bundles in a folder or on S3."""

import hashlib
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from mlflow.entities import Metric, Param
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from pairflow.bundles.manifest import Manifest
from pairflow.bundles.transfer import cached_bundle, holds_bundle, upload_bundle
from pairflow.progress import say
from pairflow.registry.history import Event, parse_event, took_effect
from pairflow.registry.store import connect, store_errors
from pairflow.registry.versions import BUNDLES, Version, find_version, note_versions
from pairflow.storage.files import is_remote
from pairflow.storage.folders import Folder
from pairflow.storage.lease import Lease, hold_lease
from pairflow.workspace import Workspace

_HISTORY = "history."
_VALID = "valid_"


@contextmanager
def open_registry(workspace: Workspace) -> Iterator[Registry]:
    with store_errors(workspace):
        yield (registry := Registry(workspace))
        note_versions(workspace, registry.versions)


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings.registry
        self._workspace = workspace
        self._name = settings.model_name
        self._bundles = Folder.at(settings.bundles or str(workspace.registry / BUNDLES))
        self._client = connect(workspace)
        self._lease: Lease | None = None

    @contextmanager
    def locked(self) -> Iterator[Lease]:
        """Keeps other writers out, on any machine: MLflow has no compare-and-set."""
        if self._lease:
            yield self._lease
            return
        with hold_lease(self._bundles, self._workspace.runtime) as self._lease:
            try:
                yield self._lease
            finally:
                self._lease = None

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

    def register(self, bundle: Path, run_id: str | None = None) -> Version:
        """A bundle that is already registered keeps its number, and mends its stored copy."""
        manifest = Manifest.verify(bundle)
        stored = self._bundles / manifest.digest
        with self.locked():
            if stored.is_remote:
                upload_bundle(bundle, stored)
                self._checked_mark(stored).touch()
            elif not holds_bundle(Path(stored.location), manifest.digest):
                upload_bundle(bundle, stored)
            if known := [each for each in self.versions() if each.digest == manifest.digest]:
                return known[0]
            if not self._model():
                self._client.create_registered_model(self._name)
            source = stored.location
            if not stored.is_remote:  # mlflow_plugin.py finds it, also in a moved workspace
                source = Path(source).as_uri().replace("file:", "pairflow:", 1)
            tags = {
                "digest": manifest.digest,
                "candidate": manifest.name,
                f"{_VALID}{manifest.selected_by}": manifest.valid[manifest.selected_by],
            }
            return _version(self._client.create_model_version(self._name, source, run_id, tags), {})

    def record(self, event: Event) -> None:
        """Adds the event to the history, and moves its alias unless it is a refusal."""
        with self.locked() as lease:
            lease.confirm()
            last = max(self._history_tags(self._model()), default=0)
            text, version = event.model_dump_json(), str(event.version)
            if event.gate:
                self._client.set_model_version_tag(self._name, version, f"gate.{event.alias}", text)
            self._client.set_registered_model_tag(self._name, f"{_HISTORY}{last + 1:06}", text)
            if event.action != "refused":
                self._client.set_registered_model_alias(self._name, event.alias, version)

    def history(self) -> list[Event]:
        """Oldest first."""
        model = self._model()
        events = [parse_event(text) for _, text in sorted(self._history_tags(model).items())]
        return took_effect(events, _aliases(model))

    def versions(self) -> list[Version]:
        aliases = _aliases(self._model())
        found = self._client.search_model_versions(f"name = '{self._name}'")
        # A shared server may also hold versions that are not pairflow's.
        versions = [_version(version, aliases) for version in found if "digest" in version.tags]
        return sorted(versions, key=lambda version: version.number)

    def holder(self, alias: str) -> Version | None:
        return next((version for version in self.versions() if alias in version.aliases), None)

    def find(self, ref: str) -> Version:
        return find_version(self.versions(), ref)

    def bundle_folder(self, version: Version) -> Path:
        return version.bundle_folder(self._workspace)

    def verify(self, version: Version) -> None:
        """Checks the stored bundle, which on S3 is downloaded only if it has changed."""
        if not is_remote(version.source):
            Manifest.verify(self.bundle_folder(version))
        elif not (mark := self._checked_mark(stored := Folder(version.source))).exists():
            with tempfile.TemporaryDirectory(dir=mark.parent) as empty:
                cached_bundle(stored, version.digest, Path(empty))
            mark.touch()

    def _checked_mark(self, stored: Folder) -> Path:
        """A file that exists if these objects, with these ETags, are known to be sound."""
        (marks := self._workspace.runtime / "checked-bundles").mkdir(parents=True, exist_ok=True)
        return marks / hashlib.sha256(ascii((stored, stored.entries())).encode()).hexdigest()

    def _model(self) -> RegisteredModel | None:
        if not self._client.search_registered_models(f"name = '{self._name}'"):
            return None
        return self._client.get_registered_model(self._name)

    @staticmethod
    def _history_tags(model: RegisteredModel | None) -> dict[int, str]:
        tags = model.tags.items() if model else []
        return {int(k.removeprefix(_HISTORY)): v for k, v in tags if k.startswith(_HISTORY)}

    def _experiment_id(self) -> str:
        with self.locked():
            if experiment := self._client.get_experiment_by_name(self._name):
                if experiment.lifecycle_stage == "deleted":  # it still holds its name
                    self._client.restore_experiment(experiment.experiment_id)
                    say(f"The MLflow experiment {self._name} had been deleted, and is restored.")
                return experiment.experiment_id
            local = (self._workspace.registry / "runs").as_uri()
            artifacts = self._bundles.locate("runs") if self._bundles.is_remote else local
            return self._client.create_experiment(self._name, artifacts)


def _aliases(model: RegisteredModel | None) -> dict[str, int]:
    return {alias: int(number) for alias, number in model.aliases.items()} if model else {}


def _version(version: ModelVersion, aliases: dict[str, int]) -> Version:
    number, tags, source = int(version.version), version.tags, str(version.source)
    return Version(
        number,
        tags.get("candidate"),
        {k.removeprefix(_VALID): float(v) for k, v in tags.items() if k.startswith(_VALID)},
        sorted(alias for alias in aliases if aliases[alias] == number),
        datetime.fromtimestamp(version.creation_timestamp // 1000, UTC).isoformat(),
        tags["digest"],
        source if is_remote(source) else f"{BUNDLES}/{tags['digest']}",
    )
