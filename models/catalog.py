"""Every architecture, listed once, with the options that it accepts."""

from dataclasses import dataclass, field
from enum import IntEnum


class Round(IntEnum):
    """The order of training. The last two learn from the candidates before them."""

    SMALL = 0
    PRETRAINED = 1
    ENSEMBLE = 2
    STUDENT = 3


@dataclass(frozen=True)
class Architecture:
    source: str
    """A `Network` class, or a function that returns a `Model`. Imported only to train.

    The ensemble has none: it is blended, not trained.
    """
    options: frozenset[str]
    defaults: dict[str, object] = field(default_factory=dict)
    """Where they differ from those of `Candidate`."""
    round: Round = Round.SMALL


_ANY = frozenset({"seed", "class_weights", "positive_weight", "search"})
_TREES = _ANY | {"trees", "leaves"}
_STEPS = _ANY | {"dropout", "epochs", "patience", "batch_size", "learning_rate"}
_NETWORK = _STEPS | {"width"}
_TEXT = _NETWORK | {
    "tokens",
    "vectors",
    "freeze_vectors",
    "overlap_flags",
    "adversarial",
    "stand_ins",
}
_SIAMESE = _TEXT | {"matching", "pooling"}
_FINE_TUNED = _STEPS | {"model", "layers"}
# These go by distances, in which one vector for all unknown tokens would make them look alike.
_BY_DISTANCE: dict[str, object] = {"stand_ins": 1024}
_GENTLY: dict[str, object] = {"learning_rate": 5e-5, "dropout": 0.0}

ARCHITECTURES = {
    "boosted_trees": Architecture(
        "pairflow.models.training.trees:train_boosted_trees",
        _TREES | {"learning_rate", "patience"},
        {"learning_rate": 0.06},
    ),
    "random_forest": Architecture(
        "pairflow.models.training.trees:train_random_forest", _TREES, {"trees": 100, "leaves": 512}
    ),
    "features_only": Architecture(
        "pairflow.models.architectures.features_only:FeaturesOnly", _NETWORK
    ),
    "dual_cnn": Architecture(
        "pairflow.models.architectures.dual:Dual", _SIAMESE, {"encoder": "cnn"}
    ),
    "dual_bilstm": Architecture(
        "pairflow.models.architectures.dual:Dual", _SIAMESE, {"encoder": "bilstm"}
    ),
    "dual_bilstm_cnn": Architecture(
        "pairflow.models.architectures.dual:Dual", _SIAMESE, {"encoder": "both"}
    ),
    "bilstm_attention": Architecture(
        "pairflow.models.architectures.bilstm_attention:BiLstmAttention", _TEXT | {"matching"}
    ),
    "shortcut_stacked": Architecture(
        "pairflow.models.architectures.shortcut_stacked:ShortcutStacked",
        _TEXT | {"shortcuts", "pooling"},
    ),
    "mix": Architecture("pairflow.models.architectures.mix:Mix", _SIAMESE | {"encoder"}),
    "esim": Architecture(
        "pairflow.models.architectures.esim:Esim",
        _TEXT | {"encoder", "pooling", "pretraining"},
        {"pretraining": 1.0, "adversarial": 1.5},
    ),
    "bm25": Architecture(
        "pairflow.models.stored.lexical:count_words", frozenset({"tokens"}), {"tokens": "word"}
    ),
    "tfidf": Architecture(
        "pairflow.models.stored.lexical:count_words", frozenset({"tokens"}), {"tokens": "word"}
    ),
    "malstm": Architecture("pairflow.models.architectures.malstm:MaLstm", _TEXT, _BY_DISTANCE),
    "siamese_cbow": Architecture(
        "pairflow.models.architectures.siamese_cbow:SiameseCbow",
        _TEXT - {"width"},
        _BY_DISTANCE | {"learning_rate": 0.01, "dropout": 0.0, "overlap_flags": False},
    ),
    "multi_perspective_cnn": Architecture(
        "pairflow.models.architectures.multi_perspective_cnn:MultiPerspectiveCnn", _TEXT
    ),
    "word_interaction": Architecture(
        "pairflow.models.architectures.word_interaction:WordInteraction", _TEXT, _BY_DISTANCE
    ),
    "scqa": Architecture("pairflow.models.architectures.scqa:Scqa", _TEXT, _BY_DISTANCE),
    "match_lstm": Architecture("pairflow.models.architectures.match_lstm:MatchLstm", _TEXT),
    "attention_over_attention": Architecture(
        "pairflow.models.architectures.attention_over_attention:AttentionOverAttention", _TEXT
    ),
    "memory_network": Architecture(
        "pairflow.models.architectures.memory_network:MemoryNetwork", _TEXT
    ),
    "hierarchical_attention": Architecture(
        "pairflow.models.architectures.hierarchical_attention:HierarchicalAttention",
        _TEXT - {"tokens"},
    ),
    "echo_state": Architecture(
        "pairflow.models.architectures.echo_state:EchoState",
        _NETWORK - {"dropout"} | {"tokens", "vectors"},
        _BY_DISTANCE
        | {"width": 384, "dropout": 0.0, "freeze_vectors": True, "overlap_flags": False},
    ),
    "cross_encoder": Architecture(
        "pairflow.models.pretrained.cross_encoder:CrossEncoder",
        _FINE_TUNED,
        _GENTLY,
        Round.PRETRAINED,
    ),
    "bi_encoder": Architecture(
        "pairflow.models.pretrained.bi_encoder:BiEncoder", _FINE_TUNED, _GENTLY, Round.PRETRAINED
    ),
    "ensemble": Architecture("", frozenset({"members", "learns_from"}), round=Round.ENSEMBLE),
    "student": Architecture(
        "pairflow.models.architectures.student:Student",
        _TEXT | {"mined_pairs", "learns_from"},
        {"width": 64, "dropout": 0.0, "batch_size": 128, "epochs": 5, "learning_rate": 4e-3},
        round=Round.STUDENT,
    ),
}
