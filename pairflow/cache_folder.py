"""Where pairflow keeps what it builds or downloads once for all of a user's workspaces."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """It may not exist yet."""
    chosen = os.environ.get("PAIRFLOW_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("pairflow")
