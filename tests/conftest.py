import os
import runpy
import tempfile
from pathlib import Path

from chromium import browser  # noqa: F401
from format_1 import released, released_workspace  # noqa: F401
from prefect_api import prefect_api, prefect_variables  # noqa: F401
from s3_server import bucket, s3_endpoint  # noqa: F401
from webhook import webhook  # noqa: F401
from workspaces import trained, trained_copy  # noqa: F401

os.environ.pop("PAIRFLOW_NOTIFY", None)  # or a developer's own chat would hear of every test
# No test may download a model, or use what this user has cached.
_CACHES = tempfile.TemporaryDirectory()
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": _CACHES.name, "PAIRFLOW_CACHE": _CACHES.name}

STARTUP = Path(__file__).parent / "startup"
os.environ["PYTHONPATH"] = str(STARTUP)
runpy.run_path(str(STARTUP / "sitecustomize.py"))

# These go first, so that no worker is left alone with a long file at the end.
SLOW_FILES = ("architectures", "pipeline", "unattended", "schedule", "tasks", "report_browser")
SLOW_FILES += ("demo", "python", "format_1", "machines", "nightly", "proxies")


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))
