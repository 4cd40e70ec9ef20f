"""What MLflow calls. Stored bundles and registries name this module, so it must stay here.

MLflow imports it whenever it starts, so all else is imported when needed.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

import pairflow

if TYPE_CHECKING:
    import pandas as pd


class _Model:
    def __init__(self, folder: str) -> None:
        self._model = pairflow.load(Path(folder))

    # Quoted, since MLflow reads the signature.
    def predict(self, pairs: "pd.DataFrame") -> "pd.DataFrame":  # noqa: UP037
        scores = self._model.score_given(pairs).drop(columns="id")
        # The Spark UDF would spell a missing text "None", and JSON has no NaN.
        scores = scores.fillna(dict.fromkeys(scores.select_dtypes("str"), ""))
        gaps = [name for name in scores if scores[name].hasnans]
        return scores.astype(dict.fromkeys(gaps, object)).where(scores.notna(), None)


def _load_pyfunc(folder: str) -> _Model:
    return _Model(folder)


def bundle_repository(source: str, registry_uri: str | None = None, **_: Any) -> Any:
    """For a `pairflow:` source: the bundle beside the database, wherever the workspace is now."""
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository
    from sqlalchemy import make_url

    folder = Path(unquote(urlsplit(source).path))
    if registry_uri and registry_uri.startswith("sqlite:"):
        registry = Path(make_url(registry_uri).database or "").resolve().parent
        folder = registry / folder.parent.name / folder.name
    repository: Any = LocalArtifactRepository(folder.as_uri())
    if set(str(folder)) & set("%?#"):  # MLflow would misread the path, so it gets a temporary copy
        repository.download_artifacts = super(
            LocalArtifactRepository, repository
        ).download_artifacts
    return repository
