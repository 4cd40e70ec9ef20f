"""Settings of the train stage."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from pairflow.settings.section import Section

USUAL_BATCH_SIZE = 64
MOST_PRETRAINING_STEPS = 15_000
# A name is also a file name, so it is kept to characters that are safe in one.
CandidateName = Annotated[str, StringConstraints(pattern=r"^\w[\w.+=-]{0,119}$")]


class Range(Section):
    """Drawn on a log scale where high is at least ten times low."""

    low: int | float
    high: int | float


class Search(Section):
    """A search over one candidate's options. The first trial is the candidate as given."""

    minutes: float = Field(gt=0, allow_inf_nan=True)
    """The time budget. Any trial but the first is stopped when it runs out."""
    trials: int | None = Field(default=None, ge=1)
    """The most trials. A search that ends by this limit is repeatable."""
    space: dict[str, Range | Annotated[list[str | bool | int | float], Field(min_length=1)]] = {}
    """Option to choices or range: `{width: [64, 128], dropout: {low: 0, high: 0.4}}`."""


class Candidate(Section):
    """One model to train. An architecture accepts only the options that it uses."""

    architecture: str | None = None
    """Null: the candidate's name is its architecture."""
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    """Null: the workspace's seed."""
    class_weights: Literal["none", "fixed", "boosted"] = "none"
    """`boosted` sets the weights after each epoch from each label's validation accuracy."""
    positive_weight: float | None = Field(default=None, gt=0)
    """For `fixed`. Null: the weight that balances the two labels."""
    tokens: Literal["char", "word", "pinyin", "char+pinyin"] = "char"
    """What a network reads."""
    vectors: Literal["word2vec", "fasttext", "pretrained", "random"] = "word2vec"
    """Where its token vectors start. `fasttext` is for `tokens: word`, and its default."""
    freeze_vectors: bool = False
    """Keep the vectors as they start."""
    stand_ins: int = Field(default=0, ge=0, le=100_000)
    """Random vectors that unknown tokens share out by their hash. 0: one vector for them all."""
    overlap_flags: bool = True
    """Mark each token that also occurs in the other question."""
    encoder: Literal["cnn", "bilstm", "both"] = "bilstm"
    """What gives tokens their context."""
    matching: Literal["additive", "multiply"] = "additive"
    """How two question vectors are compared. `multiply` is bilinear."""
    pooling: Literal["max", "k_max", "chunk_max"] = "max"
    """How token states become one vector."""
    shortcuts: Literal["concat", "residual"] = "concat"
    """How stacked layers see the ones below."""
    width: int = Field(default=96, ge=2, le=2048, multiple_of=2)
    """The size of hidden states."""
    dropout: float = Field(default=0.15, ge=0, lt=1)
    """The share of activations dropped in training."""
    epochs: PositiveInt | PositiveFloat | None = None
    """The most passes over the data. Null: scaled to the data, and to the machine."""
    patience: int = Field(default=3, ge=1)
    """Stop after this many epochs without a gain on the validation pairs."""
    batch_size: int | None = Field(default=None, ge=1)
    """Pairs per step. Null: 64, or for a pretrained model on small data 16 or 32."""
    learning_rate: float = Field(default=2e-3, gt=0)
    """A network's peak rate, or the shrinkage of boosted trees."""
    pretraining: float = Field(default=0.0, ge=0)
    """Steps of guessing hidden tokens first, as a multiple of the training steps, up to 15,000."""
    adversarial: float = Field(default=0.0, ge=0)
    """Also learn from each batch with the token vectors moved this far for the worse."""
    trees: int = Field(default=1500, ge=1)
    """The most trees."""
    leaves: int = Field(default=31, ge=2, le=131_072)
    """The most leaves in a tree."""
    model: str | None = None
    """A pretrained model's Hugging Face name or folder. Null: one for the data's language."""
    layers: int | None = Field(default=None, ge=1)
    """Keep only its first layers. Null: all."""
    search: Search | None = None
    """Try other values of the options, such as `{minutes: 10}`, and keep the best model."""
    learns_from: Annotated[list[str], Field(min_length=1)] | None = None
    """The candidates that an ensemble blends, or whose best teaches a student. Null: all."""
    members: int = Field(default=4, ge=1)
    """The most candidates that an ensemble blends."""
    mined_pairs: int | None = Field(default=None, ge=0)
    """Unlabelled pairs that the teacher scores for a student. Null: scaled to the data."""

    def where_null(self, **values: object) -> Self:
        return self.model_copy(update={k: v for k, v in values.items() if getattr(self, k) is None})


class TrainSettings(Section):
    """The models that compete."""

    candidates: dict[CandidateName, Candidate | None] = {}
    """Name to options, such as `by_word: {architecture: esim, tokens: word}`."""
    grid: list[dict[str, Any]] = []
    """Each entry expands its lists: `{architecture: [mix, esim], tokens: [char, word]}`."""
    select_by: str | None = None
    """The validation metric that picks the champion. Null: f1, pearson, accuracy or map."""
    min_pairs_per_second: float = Field(default=0, ge=0)
    """The champion must score at least this fast on one core."""
    wanted_precision: float | None = Field(default=None, gt=0, le=1)
    """Set the threshold for the most recall at this validation precision. Null: for the best F1."""
    wanted_recall: float | None = Field(default=None, gt=0, le=1)
    """Set the threshold for the most precision at this validation recall."""

    @property
    def wish(self) -> tuple[str, float, str] | None:
        """The metric that must reach a level, that level, and the metric to make the most of."""
        if self.wanted_precision:
            return "precision", self.wanted_precision, "recall"
        return ("recall", self.wanted_recall, "precision") if self.wanted_recall else None

    @model_validator(mode="after")
    def _one_wish(self) -> Self:
        if self.wanted_precision and self.wanted_recall:
            raise ValueError("set wanted_precision or wanted_recall, not both")
        return self
