"""Every architecture, listed once, with the options that it accepts."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Architecture:
    source: str
    """A `Network` class, or a function that returns a `Model`. Imported only to train."""
    options: frozenset[str]
    defaults: dict[str, object] = field(default_factory=dict)
    """Where they differ from those of `Candidate`."""
    round: int = 0
    """A later round learns from the candidates of the earlier ones."""


_ANY = frozenset({"seed", "class_weights", "positive_weight"})
_TREES = _ANY | {"trees", "leaves"}
_NETWORK = _ANY | {"width", "dropout", "epochs", "patience", "batch_size", "learning_rate"}
_TEXT = _NETWORK | {"tokens", "vectors", "freeze_vectors", "overlap_flags", "adversarial"}
_SIAMESE = _TEXT | {"matching", "pooling"}

ARCHITECTURES = {
    "boosted_trees": Architecture(
        "pairflow.models.trees:train_boosted_trees",
        _TREES | {"learning_rate", "patience"},
        {"learning_rate": 0.06},
    ),
    "random_forest": Architecture(
        "pairflow.models.trees:train_random_forest", _TREES, {"trees": 100, "leaves": 512}
    ),
    "features_only": Architecture("pairflow.models.features_only:FeaturesOnly", _NETWORK),
    "dual_cnn": Architecture("pairflow.models.dual:Dual", _SIAMESE, {"encoder": "cnn"}),
    "dual_bilstm": Architecture("pairflow.models.dual:Dual", _SIAMESE, {"encoder": "bilstm"}),
    "dual_bilstm_cnn": Architecture("pairflow.models.dual:Dual", _SIAMESE, {"encoder": "both"}),
    "bilstm_attention": Architecture(
        "pairflow.models.bilstm_attention:BiLstmAttention", _TEXT | {"matching"}
    ),
    "shortcut_stacked": Architecture(
        "pairflow.models.shortcut_stacked:ShortcutStacked", _TEXT | {"shortcuts", "pooling"}
    ),
    "mix": Architecture("pairflow.models.mix:Mix", _SIAMESE | {"encoder"}),
    "esim": Architecture(
        "pairflow.models.esim:Esim",
        _TEXT | {"encoder", "pooling", "pretraining"},
        {"pretraining": 1.0, "adversarial": 1.5},
    ),
    "ensemble": Architecture("pairflow.models.ensemble:blend", frozenset({"members"}), round=1),
    "student": Architecture(
        "pairflow.models.student:Student",
        _TEXT | {"mined_pairs"},
        {"width": 64, "dropout": 0.0, "batch_size": 128, "epochs": 5, "learning_rate": 4e-3},
        round=2,
    ),
}
