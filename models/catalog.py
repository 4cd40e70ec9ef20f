"""Every architecture, listed once, with its family of options."""

from dataclasses import dataclass, field
from typing import Any

from pairflow.models import options as family


@dataclass(frozen=True)
class Architecture:
    source: str
    """A `Network` class, or the function that fits the model. Imported only to train."""
    options: type[family.Candidate]
    defaults: dict[str, Any] = field(default_factory=dict)
    """Where they differ from the family's."""
    fixed: dict[str, Any] = field(default_factory=dict)
    """The family's options that this architecture settles itself."""

    @property
    def choices(self) -> list[str]:
        """The options that a user may set."""
        return sorted(self.options.model_fields.keys() - self.fixed.keys() - {"architecture"})


_TEXT = family.TextOptions
# These go by distances, in which one vector for all unknown tokens would make them look alike.
_BY_DISTANCE: dict[str, Any] = {"stand_ins": family.USUAL_STAND_INS}
_GENTLY = {"learning_rate": 5e-5, "dropout": 0.0}
_UNWEIGHTED: dict[str, Any] = {"class_weights": "none", "positive_weight": None}
_DUAL = "pairflow.models.architectures.dual:Dual"
_LEXICAL = Architecture("pairflow.models.stored.lexical:count_words", family.LexicalOptions)

ARCHITECTURES = {
    "boosted_trees": Architecture(
        "pairflow.models.training.trees:train_boosted_trees",
        family.BoostingOptions,
        {"learning_rate": 0.06},
    ),
    "random_forest": Architecture(
        "pairflow.models.training.trees:train_random_forest",
        family.ForestOptions,
        {"trees": 100, "leaves": 512},
    ),
    "features_only": Architecture(
        "pairflow.models.architectures.features_only:FeaturesOnly", family.NetworkOptions
    ),
    "dual_cnn": Architecture(_DUAL, family.SiameseOptions, fixed={"encoder": "cnn"}),
    "dual_bilstm": Architecture(_DUAL, family.SiameseOptions, fixed={"encoder": "bilstm"}),
    "dual_bilstm_cnn": Architecture(_DUAL, family.SiameseOptions, fixed={"encoder": "both"}),
    "bilstm_attention": Architecture(
        "pairflow.models.architectures.bilstm_attention:BiLstmAttention", family.MatchingOptions
    ),
    "shortcut_stacked": Architecture(
        "pairflow.models.architectures.shortcut_stacked:ShortcutStacked", family.StackedOptions
    ),
    "mix": Architecture("pairflow.models.architectures.mix:Mix", family.SiameseOptions),
    "esim": Architecture(
        "pairflow.models.architectures.esim:Esim", family.EsimOptions, {"adversarial": 1.5}
    ),
    "bm25": _LEXICAL,
    "tfidf": _LEXICAL,
    "malstm": Architecture("pairflow.models.architectures.malstm:MaLstm", _TEXT, _BY_DISTANCE),
    "siamese_cbow": Architecture(
        "pairflow.models.architectures.siamese_cbow:SiameseCbow",
        _TEXT,
        _BY_DISTANCE | {"learning_rate": 0.01, "dropout": 0.0, "overlap_flags": False},
        fixed={"width": 2},  # it has no hidden states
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
        _TEXT,
        fixed={"tokens": "char"},
    ),
    "echo_state": Architecture(
        "pairflow.models.architectures.echo_state:EchoState",
        _TEXT,
        {"width": 384},
        _BY_DISTANCE
        | {"dropout": 0.0, "freeze_vectors": True, "overlap_flags": False, "adversarial": 0.0},
    ),
    "small_encoder": Architecture(
        "pairflow.models.architectures.small_encoder:SmallEncoder",
        family.SmallEncoderOptions,
        _BY_DISTANCE | {"width": 128, "learning_rate": 0.01, "dropout": 0.25},
        _UNWEIGHTED | {"overlap_flags": False},
    ),
    "skip_thought": Architecture(
        "pairflow.models.architectures.skip_thought:SkipThought",
        family.SkipThoughtOptions,
        _BY_DISTANCE | {"learning_rate": 4e-3},
        _UNWEIGHTED | {"overlap_flags": False, "adversarial": 0.0, "from_parent": False},
    ),
    "tuned_encoder": Architecture(
        "pairflow.models.pretrained.tuned_encoder:TunedEncoder",
        family.TunedEncoderOptions,
        _GENTLY | {"batch_size": 32},
        _UNWEIGHTED,
    ),
    "cross_encoder": Architecture(
        "pairflow.models.pretrained.cross_encoder:CrossEncoder", family.PretrainedOptions, _GENTLY
    ),
    "bi_encoder": Architecture(
        "pairflow.models.pretrained.bi_encoder:BiEncoder", family.PretrainedOptions, _GENTLY
    ),
    "untrained_encoder": Architecture(
        "pairflow.models.pretrained.untrained:measure_encoder", family.UntrainedOptions
    ),
    "parent": Architecture(
        "pairflow.models.training.warm_start:borrow_parent", family.ParentOptions
    ),
    "ensemble": Architecture("pairflow.models.training.blending:blend", family.EnsembleOptions),
    "student": Architecture(
        "pairflow.models.architectures.student:Student",
        family.StudentOptions,
        {"width": 64, "dropout": 0.0, "batch_size": 128, "epochs": 5, "learning_rate": 4e-3},
    ),
    "cascade": Architecture("pairflow.models.stored.cascade:Cascade", family.CascadeOptions),
}
