"""The candidates that `init` starts a workspace with. The slowest come first, to end together."""

from typing import Any

_ESIM = {"architecture": "esim"}
STANDARD_MODELS: dict[str, dict[str, Any]] = {
    "esim": {},
    "esim_word": _ESIM | {"tokens": "word"},
    "boosted_trees": {},
    "mix": {},
}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {"esim": {"adversarial": 0}, "boosted_trees": {}, "mix": {}, "ensemble": {}},
    "standard": STANDARD_MODELS | {"ensemble": {}, "student": {}},
    # A pretrained teacher would take hours over the mined pairs, so the small models teach.
    "best": STANDARD_MODELS
    | {
        "cross_encoder": {},
        "ensemble": {},
        "small_ensemble": {"architecture": "ensemble", "learns_from": list(STANDARD_MODELS)},
        "student": {"learns_from": ["small_ensemble", *STANDARD_MODELS]},
    },
}
