"""Batches for networks that read pairflow's own characters, words or pinyin."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.stored.batches import Batcher
from pairflow.text.lexicon import LexiconIndex
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vocabulary

PADDING, UNKNOWN, FIRST_TOKEN = 0, 1, 2
MIN_LENGTH = 3  # k-max pooling takes this many steps


@dataclass(frozen=True)
class TokenEncoding:
    vocabularies: dict[str, Vocabulary]
    """One for each token style that the network reads."""
    stand_ins: int
    """The ids after a vocabulary's, which unknown tokens share out by their hash."""
    lexicon: LexiconIndex | None = None

    def batcher(self, inputs: Inputs, names: list[str]) -> Batcher:
        return _TokenBatcher(inputs, self, names)

    def save(self, folder: Path) -> None:
        tokens = {style: vocabulary.tokens for style, vocabulary in self.vocabularies.items()}
        stored = json.dumps({"tokens": tokens, "stand_ins": self.stand_ins}, ensure_ascii=False)
        (folder / "vocabulary.json").write_bytes(stored.encode())
        if self.lexicon:
            self.lexicon.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "vocabulary.json").read_bytes())
        vocabularies = {style: Vocabulary(listed) for style, listed in stored["tokens"].items()}
        return cls(vocabularies, stored["stand_ins"], LexiconIndex.load(folder))

    def ids(self, style: str, sequences: Sequences) -> np.ndarray:
        """For each of the sequences' distinct tokens."""
        vocabulary = self.vocabularies[style]
        rows = vocabulary.rows(sequences.types)  # -1 where unknown, which gives the id UNKNOWN
        if self.stand_ins:
            drawn = (sequences.type_hashes % self.stand_ins).astype(np.int64)
            rows = np.where(rows < 0, len(vocabulary.tokens) + drawn, rows)
        return rows + FIRST_TOKEN


class _TokenBatcher(Batcher):
    """A batch of B pairs has, with one channel for each token style:

    tokens    [2B, L, channels], all first questions and then all second ones
    overlap   [2B, L, channels], 1 where the token also occurs in the other question
    words     [2B, L], the number of the word that each character is in
    features  [B, F]

    A lexicon adds two channels to `tokens`, with the rows of each token's word and its own, and
    three to `overlap`: whether the other question has that word, whether it has that sound, and
    whether the word is longer than the token.
    """

    def __init__(self, inputs: Inputs, encoding: TokenEncoding, names: list[str]) -> None:
        self._pairs = pairs = inputs.pairs.focused()
        self._features = inputs.dense if "features" in names else None
        self._styles = styles = list(encoding.vocabularies)
        self.lengths = np.ones(len(pairs), dtype=np.int64)
        if not styles:
            return
        channels = [pairs.texts.tokens(style) for style in styles]
        self._sequences = first = channels[0]
        self.lengths = np.maximum(first.lengths[pairs.a], first.lengths[pairs.b])
        ids = [encoding.ids(s, each)[each.codes] for s, each in zip(styles, channels, strict=True)]
        # By code and not by id, so that two different unknown tokens do not overlap.
        codes = [each.codes for each in channels]
        if lexicon := encoding.lexicon:
            rows = (
                lexicon.read_words(first.types)[first.codes]
                if styles == ["word"]
                else lexicon.read(pairs.texts.tokens("char"))
            )
            ids += [*rows.T]
            codes += [rows[:, 0], lexicon.sounds[rows[:, 1]]]
        # Each ends with padding's value, which the place -1 picks.
        self._ids = np.pad(np.column_stack(ids).astype(np.int64), ((0, 1), (0, 0)))
        self._codes = [np.append(each, -1).astype(np.int32) for each in codes]
        self._is_start = None
        if "words" in names:
            starts = pairs.texts.tokens("start")
            is_start = np.array([kind == "start" for kind in starts.types], dtype=bool)
            self._is_start = np.append(is_start[starts.codes], False)

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        batch = {} if self._features is None else {"features": self._features[rows]}
        if not self._styles:
            return batch
        texts = np.concatenate([self._pairs.a[rows], self._pairs.b[rows]])
        places = self._sequences.places(texts, MIN_LENGTH)
        tokens = self._ids.take(places, axis=0)
        has_lexicon = len(self._codes) > len(self._styles)
        overlap = np.empty((*places.shape, len(self._codes) + has_lexicon), dtype=np.float32)
        for channel, all_codes in enumerate(self._codes):
            codes = all_codes[places]
            equal = codes[: len(rows), :, None] == codes[len(rows) :, None, :]
            overlap[:, :, channel] = np.concatenate([equal.any(2), equal.any(1)]) & (codes >= 0)
        if has_lexicon:
            overlap[:, :, -1] = tokens[:, :, -2] != tokens[:, :, -1]
        if self._is_start is not None:
            batch["words"] = self._is_start[places].cumsum(axis=1) - 1
        return batch | {"tokens": tokens, "overlap": overlap}
