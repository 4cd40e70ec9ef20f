"""The candidates that `init` starts a workspace with."""

from typing import Any

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {"esim": {}, "mix": {}, "ensemble": {}},
    "standard": {"esim": {}, "boosted_trees": {}, "mix": {}, "ensemble": {}, "student": {}},
}
