"""Settings of the data stages."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pairflow.settings.section import Section


class DataSettings(Section):
    """What to learn from: paths (relative to the workspace) or s3:// addresses."""

    train: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The labelled pairs: a file, or a list in which later files correct earlier ones' labels."""
    valid: str | None = None
    """Validation pairs, used as they are. Null: split them off the training file."""
    test: str | None = None
    """Test pairs, used as they are. Null: split them off the training file."""
    faq: str | None = None
    """An FAQ sheet or a list of intents. In the task faq, valid and test are such lists too."""
    faq_column: str | None = Field(default=None, coerce_numbers_to_str=True)
    """Its question column, by name or number. Null: worked out."""
    faq_entry_column: str | None = Field(default=None, coerce_numbers_to_str=True)
    """Its column of entries' names, or none. Null: worked out."""
    faq_wording_columns: str | list[str] | None = None
    """Its columns of further wordings, or none. Null: worked out."""


class SplitSettings(Section):
    """How much to hold out where no file is given."""

    valid_fraction: float = Field(default=0.1, gt=0, lt=1)
    """The share of pairs for stopping, calibration, thresholds and selection."""
    test_fraction: float = Field(default=0.1, ge=0, lt=1)
    """The share of pairs that is only reported on. 0 for none."""
    most_scored: int | None = Field(default=None, ge=100)
    """Score only this many pairs of each held-out part, for the sake of slow models. Null: all."""

    @model_validator(mode="after")
    def _leave_pairs_to_train_on(self) -> Self:
        if self.valid_fraction + self.test_fraction > 0.8:
            raise ValueError("valid_fraction and test_fraction may add up to at most 0.8")
        return self


class AugmentSettings(Section):
    """Extra training rows."""

    contrasts: int | None = Field(default=None, ge=0)
    """Made-up pairs, such as a question and its negation, for `match`. Null: scaled to the data."""
    paraphrases: int = Field(default=0, ge=0, le=10)
    """New wordings for each question, from a model trained on the matches. For match and faq."""
    swap: bool = False
    """Add each pair with its questions swapped."""
    shuffle_words: float = Field(default=0.0, ge=0, le=1)
    """The share of pairs to add again with one question's words in random order."""


class TokenizeSettings(Section):
    """How text becomes characters, words and pinyin."""

    words: list[str] = ["花呗", "借呗", "余额宝", "支付宝", "网商贷", "微粒贷", "芝麻信用"]
    """Domain words to keep whole."""
    dictionary: str | None = None
    """A file of more words, one a line, each with an optional frequency as for jieba."""
    max_characters: int = Field(default=256, ge=8, le=2000)
    """Models see this much of a text. Longer texts are cut, and counted."""


class EmbedSettings(Section):
    """Token vectors."""

    encoder: str | None = None
    """The sentence encoder behind the lexicon: a Hugging Face name, a folder, or auto."""
    size: int = Field(default=96, ge=2, le=1024)
    """The length of each learned vector."""
    algorithm: Literal["skipgram", "cbow"] = "skipgram"
    """skipgram or cbow."""
    window: int = Field(default=5, ge=1)
    """How many tokens on each side count as context."""
    epochs: int = Field(default=5, ge=1)
    """The most passes over the text. It gets fewer if they would read over 5 million tokens."""
    min_count: int = Field(default=2, ge=1)
    """Rarer tokens get no vector of their own."""
    composed: bool = False
    """Also make word vectors that are composed with their characters, for `vectors: composed`."""
    sparse: bool = False
    """Also make word vectors in which a rare word is a few common ones, for `vectors: sparse`."""
    corpus: str | None = None
    """More text to learn from: a file with one question a line."""
    pretrained: str | None = None
    """A word2vec or fastText file, text or binary, for candidates with `vectors: pretrained`."""


class FeaturizeSettings(Section):
    """The features: which n-grams two texts share and which differ, and an optional encoder."""

    max_ngram: int = Field(default=3, ge=1, le=6)
    """The longest run of characters."""
    min_count: int = Field(default=8, ge=1)
    """An n-gram needs this many training pairs to get a column."""
    max_columns: int = Field(default=20_000, ge=1)
    """The most frequent ones are kept."""
    encoder: str | None = None
    """A sentence encoder whose distances become features: a Hugging Face name or a folder."""
