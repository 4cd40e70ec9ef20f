import os

from chromium import browser  # noqa: F401
from format_1 import released, released_workspace  # noqa: F401
from prefect_api import prefect_api, prefect_variables  # noqa: F401
from s3_server import bucket, s3_endpoint  # noqa: F401
from webhook import webhook  # noqa: F401
from workspaces import trained, trained_copy  # noqa: F401

os.environ.pop("PAIRFLOW_NOTIFY", None)  # or a developer's own chat would hear of every test
