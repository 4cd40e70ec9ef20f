"""The candidates that `init` starts a workspace with. The slowest come first, to end together."""

from typing import Any

_ESIM = {"architecture": "esim"}
_STANDARD: dict[str, dict[str, Any]] = {
    "esim": {},
    "esim_word": _ESIM | {"tokens": "word"},
    "boosted_trees": {},
    "mix": {},
}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {"esim": {"adversarial": 0}, "boosted_trees": {}, "mix": {}, "ensemble": {}},
    "standard": _STANDARD | {"ensemble": {}, "student": {}},
}
