"""The presets: each is some sections of params.yaml."""

from copy import deepcopy
from typing import Any

from pairflow.errors import InputError

Sections = dict[str, dict[str, Any]]

# Words are rarer than characters, so their vectors need more guarding against overfitting.
_BY_WORD = {"architecture": "esim", "tokens": "word", "adversarial": 3, "dropout": 0.25}
# The slowest come first, to end together.
SMALL_MODELS: dict[str, dict[str, Any]] = {
    "esim": {"pretraining": 3},
    "esim_word": _BY_WORD | {"pretraining": 2},
    "boosted_trees": {},
}
_CHEAPLY = {"trained_layers": 6, "most_pairs": 12_000, "average_folds": True}
_TEACHERS = SMALL_MODELS | {"bi_encoder": {"learning_rate": 3e-5, **_CHEAPLY}}
_QUICK = {"esim": {"adversarial": 0}, "boosted_trees": {}, "mix": {}, "ensemble": {}}
_STANDARD: Sections = _TEACHERS | {
    "small_encoder": {},
    "untrained_encoder": {},
    "ensemble": {},
    "student": {},
    "cascade": {},
}
# A cross-encoder would take hours over the mined pairs, so the others teach.
_BEST = _TEACHERS | {
    "small_encoder": {},
    "cross_encoder": {},
    "untrained_encoder": {},
    "ensemble": {},
    "small_ensemble": {"architecture": "ensemble", "learns_from": list(_TEACHERS)},
    "student": {"learns_from": ["small_ensemble", *_TEACHERS]},
    "cascade": {"unsure": 0.2},
}

PRESETS: dict[str, Sections] = {
    "quick": {"embed": {"encoder": None}, "train": {"candidates": _QUICK}},
    "standard": {"embed": {"encoder": "auto"}, "train": {"candidates": _STANDARD}},
    "best": {
        "split": {"most_scored": 5_000},
        "embed": {"encoder": "auto"},
        "train": {"candidates": _BEST},
    },
}


def _for_an_faq(encoder: str | None, candidates: dict[str, Any]) -> Sections:
    # Its wordings are too few to spare any for a test.
    split = {"test_fraction": 0.0}
    return {"split": split, "embed": {"encoder": encoder}, "train": {"candidates": candidates}}


_ENCODERS: Sections = {"small_encoder": {}, "tuned_encoder": {}, "untrained_encoder": {}}
FAQ_PRESETS = {
    "quick": _for_an_faq(None, {"small_encoder": {}}),
    "standard": _for_an_faq("auto", _ENCODERS),
    "best": _for_an_faq("auto", _ENCODERS),
}


def preset_named(name: str, task: str = "match") -> Sections:
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"Unknown preset {name}. Choose from: {', '.join(PRESETS)}.")
    sections = deepcopy((FAQ_PRESETS if task == "faq" else PRESETS)[name])
    if task == "classify":  # a cosine names no class
        sections["train"]["candidates"].pop("small_encoder", None)
    return sections
