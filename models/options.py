"""The options of each family of models. A candidate is one model to train: a name and these."""

from enum import IntEnum
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt

from pairflow.settings.schema import Settings
from pairflow.settings.section import Section

USUAL_BATCH_SIZE = 64
USUAL_STAND_INS = 1024
MOST_PRETRAINING_STEPS = 15_000
Tokens = Literal["char", "word", "pinyin", "char+pinyin"]


class Round(IntEnum):
    """The order of training."""

    SMALL = 0
    PRETRAINED = 1
    BLENDED = 2
    DISTILLED = 3
    CASCADED = 4


class Range(Section):
    """Drawn on a log scale where high is at least ten times low."""

    low: int | float
    high: int | float


Space = dict[str, Range | Annotated[list[str | bool | int | float], Field(min_length=1)]]


class Search(Section):
    """A search over one candidate's options. The first trial is the candidate as given."""

    minutes: float = Field(gt=0, allow_inf_nan=True)
    """The time budget. Any trial but the first is stopped when it runs out."""
    trials: int | None = Field(default=None, ge=1)
    """The most trials. A search that ends by this limit is repeatable."""
    space: Space = Field(default={})
    """Option to choices or range: `{width: [64, 128], dropout: {low: 0, high: 0.4}}`."""


class Candidate(Section):
    round: ClassVar[Round] = Round.SMALL
    trains_alone: ClassVar[bool] = False
    most_threads: ClassVar[int | None] = None
    """When it trains alone. None: as many as there are workers."""
    alias: ClassVar[str | None] = None
    """What the family's best is registered as, besides `champion` if it wins."""
    is_yardstick: ClassVar[bool] = False
    """Whether it is only there to be compared with: it never wins, teaches or is blended."""

    architecture: str
    """Left out: the candidate's name is its architecture."""

    def where_null(self, **values: object) -> Self:
        return self.model_copy(update={k: v for k, v in values.items() if getattr(self, k) is None})

    def with_values(self, values: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | values)

    def conflict(self, settings: Settings) -> str | None:
        """Why these options do not go together, or with the rest of the workspace."""
        return None


class LexicalOptions(Candidate):
    tokens: Tokens = "word"
    """What the model reads."""


class ParentOptions(Candidate):
    def conflict(self, settings: Settings) -> str | None:
        return None if settings.train.parent else "there is no train.parent. Remove the candidate."


class DerivedOptions(Candidate):
    """Of a model that is made from the candidates of earlier rounds."""

    learns_from: Annotated[list[str], Field(min_length=1)] | None = None
    """The candidates that an ensemble blends, or whose best teaches a student. Null: all."""


class EnsembleOptions(DerivedOptions):
    round = Round.BLENDED

    members: int = Field(default=4, ge=1)
    """The most candidates that an ensemble blends."""


class CascadeOptions(DerivedOptions):
    round = Round.CASCADED

    unsure: float | None = Field(default=None, gt=0, lt=1)
    """The share of pairs that the student hands on. Null: 0.8, or 0.4 to spare a transformer."""


class UntrainedOptions(Candidate):
    round, trains_alone, is_yardstick = Round.PRETRAINED, True, True

    model: str | None = None
    """A pretrained model's Hugging Face name or folder. Null: one for the data's language."""


class FittedOptions(Candidate):
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    """Null: the workspace's seed."""
    class_weights: Literal["none", "fixed", "boosted"] = "none"
    """`boosted` sets the weights after each epoch from each label's validation accuracy."""
    positive_weight: float | None = Field(default=None, gt=0)
    """For `fixed`. Null: the weight that balances the two labels."""
    search: Search | None = None
    """Try other values of the options, such as `{minutes: 10}`, and keep the best model."""

    def conflict(self, settings: Settings) -> str | None:
        if self.positive_weight and self.class_weights != "fixed":
            return "positive_weight is only used with fixed weights. Add `class_weights: fixed`."
        if self.class_weights != "none" and settings.task in ("regress", "classify"):
            return f"class_weights are for yes-or-no labels, unlike {settings.task}'s. Remove it."
        return None

    def usual_space(self) -> Space:
        """What a search tries unless it is told: values around the candidate's own."""
        return {}


class ForestOptions(FittedOptions):
    trees: int = Field(default=1500, ge=1)
    """The most trees."""
    leaves: int = Field(default=31, ge=2, le=131_072)
    """The most leaves in a tree."""

    def conflict(self, settings: Settings) -> str | None:
        if self.class_weights == "boosted":
            return "only networks have epochs to boost weights after. Use `class_weights: fixed`."
        return super().conflict(settings)

    def usual_space(self) -> Space:
        leaves = Range(low=max(2, self.leaves // 4), high=self.leaves * 4)
        return super().usual_space() | {"leaves": leaves}


class StepwiseOptions(FittedOptions):
    learning_rate: float = Field(default=2e-3, gt=0)
    """A network's peak rate, or the shrinkage of boosted trees."""
    patience: int = Field(default=3, ge=1)
    """Stop after this many epochs without a gain on the validation pairs."""

    def usual_space(self) -> Space:
        return {"learning_rate": Range(low=self.learning_rate / 4, high=self.learning_rate * 4)}


class BoostingOptions(ForestOptions, StepwiseOptions):
    pass


class GradientOptions(StepwiseOptions):
    dropout: float = Field(default=0.15, ge=0, lt=1)
    """The share of activations dropped in training."""
    epochs: PositiveInt | PositiveFloat | None = None
    """The most passes over the data. Null: scaled to the data, and to the machine."""
    batch_size: int | None = Field(default=None, ge=1)
    """Pairs per step. Null: 64, or for a pretrained model on small data 16 or 32."""

    def usual_space(self) -> Space:
        size = self.batch_size or USUAL_BATCH_SIZE
        return super().usual_space() | {
            "dropout": Range(low=0.0, high=0.4),
            "batch_size": [max(1, size // 2), size, 2 * size],
        }


class PretrainedOptions(GradientOptions):
    round, trains_alone = Round.PRETRAINED, True

    model: str | None = None
    """A pretrained model's Hugging Face name or folder. Null: one for the data's language."""
    layers: int | None = Field(default=None, ge=1)
    """Keep only its first layers. Null: all."""
    trained_layers: int | None = Field(default=None, ge=1)
    """Train only this many of its last layers. Null: all."""
    most_pairs: int | None = Field(default=None, ge=1)
    """Leave the candidate out where there are more training pairs than this. Null: never."""
    average_folds: bool = False
    """Under cross-validation, keep the mean of the folds' weights instead of training once more."""

    def conflict(self, settings: Settings) -> str | None:
        if self.average_folds and self.search:
            return "a search trains on all the pairs, so it cannot average_folds. Remove one."
        return super().conflict(settings)


class NetworkOptions(GradientOptions):
    width: int = Field(default=96, ge=2, le=2048, multiple_of=2)
    """The size of hidden states."""

    def usual_space(self) -> Space:
        shares = 0.66, 1, 1.33, 2
        return super().usual_space() | {"width": [2 * round(self.width * s / 2) for s in shares]}


class TextOptions(NetworkOptions):
    tokens: Tokens = "char"
    """What the model reads."""
    vectors: Literal["word2vec", "fasttext", "composed", "sparse", "pretrained", "random"] = Field(
        default_factory=lambda given: "fasttext" if given.get("tokens") == "word" else "word2vec"
    )
    """Start from word2vec, pretrained or random; for words also fasttext, composed or sparse."""
    lexicon: bool = True
    """Add the lexicon's vectors to each token's, if embed.encoder names an encoder."""
    from_parent: bool = True
    """Start from the weights of train.parent, if it holds a network of this shape."""
    freeze_vectors: bool = False
    """Keep the vectors as they start."""
    stand_ins: int = Field(default=0, ge=0, le=100_000)
    """Random vectors that unknown tokens share out by their hash. 0: one vector for them all."""
    overlap_flags: bool = True
    """Mark each token that also occurs in the other question."""
    vector_size: int | None = Field(default=None, ge=2)
    """Keep only this many of the vectors' most telling dimensions. Null: all."""
    adversarial: float = Field(default=0.0, ge=0)
    """Also learn from each batch with the token vectors moved this far for the worse."""

    def conflict(self, settings: Settings) -> str | None:
        if self.vectors == "pretrained" and not settings.embed.pretrained:
            return "`vectors: pretrained` needs a file. Name one in embed.pretrained."
        if self.vectors in ("fasttext", "composed", "sparse") and self.tokens != "word":
            return f"{self.vectors} vectors are learned for words only. Add `tokens: word`."
        if self.vectors in ("composed", "sparse") and not getattr(settings.embed, self.vectors):
            return f"`vectors: {self.vectors}` needs `{self.vectors}: true` under embed."
        return super().conflict(settings)


class CosineOptions(Candidate):
    def conflict(self, settings: Settings) -> str | None:
        if settings.task == "classify":
            return "it gives a cosine, which cannot name a class. Remove it."
        return super().conflict(settings)


class SmallEncoderOptions(CosineOptions, TextOptions):
    alias = "fast"


class SkipThoughtOptions(CosineOptions, TextOptions):
    pass


class TunedEncoderOptions(CosineOptions, PretrainedOptions):
    pass


class MatchingOptions(TextOptions):
    matching: Literal["additive", "multiply"] = "additive"
    """How two question vectors are compared. `multiply` is bilinear."""


class PoolingOptions(TextOptions):
    pooling: Literal["max", "k_max", "chunk_max"] = "max"
    """How token states become one vector."""


class StackedOptions(PoolingOptions):
    shortcuts: Literal["concat", "residual"] = "concat"
    """How stacked layers see the ones below."""


class EncoderOptions(PoolingOptions):
    encoder: Literal["cnn", "bilstm", "both", "memory"] = "bilstm"
    """What gives tokens their context."""


class SiameseOptions(EncoderOptions, MatchingOptions):
    pass


class EsimOptions(EncoderOptions):
    pretraining: float = Field(default=1.0, ge=0)
    """Steps of guessing hidden tokens first, as a multiple of the training steps, up to 15,000."""


class StudentOptions(TextOptions, DerivedOptions):
    round, trains_alone, most_threads, alias = Round.DISTILLED, True, 4, "fast"

    mined_pairs: int | None = Field(default=None, ge=0)
    """Unlabelled pairs that the teacher scores for a student. Null: scaled to the data."""
    lean: bool | None = None
    """Narrower, with no lexicon, and over twice as fast. Null: from 20,000 labelled pairs."""
