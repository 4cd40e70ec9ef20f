"""The candidates that `init` starts a workspace with. The slowest come first, to end together."""

from typing import Any

# Words are rarer than characters, so their vectors need more guarding against overfitting.
_BY_WORD = {"architecture": "esim", "tokens": "word", "adversarial": 3, "dropout": 0.25}
STANDARD_MODELS: dict[str, dict[str, Any]] = {
    "esim": {"pretraining": 4},
    "esim_word": _BY_WORD | {"pretraining": 3},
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
