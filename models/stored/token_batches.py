"""Batches for networks that read pairflow's own characters, words or pinyin."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.stored.batches import Apart, Batcher
from pairflow.text.lexicon import LexiconIndex
from pairflow.text.pairs import Texts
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
        if names == ["tokens"]:
            pairs = inputs.pairs.focused()
            return Apart(pairs, SingleTexts(pairs.texts, self))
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


class SingleTexts(Batcher):
    """N texts as `tokens` [N, L, channels], with one channel for each token style.

    A lexicon adds two channels, with the rows of each token's word and its own.
    """

    def __init__(self, texts: Texts, encoding: TokenEncoding) -> None:
        styles = list(encoding.vocabularies)
        channels = [texts.tokens(style) for style in styles]
        self._sequences = first = channels[0]
        self.lengths = first.lengths
        ids = [encoding.ids(s, each)[each.codes] for s, each in zip(styles, channels, strict=True)]
        # By code and not by id, so that two different unknown tokens do not overlap.
        codes = [each.codes for each in channels]
        if lexicon := encoding.lexicon:
            rows = (
                lexicon.read_words(first.types)[first.codes]
                if styles == ["word"]
                else lexicon.read(texts.tokens("char"))
            )
            ids += [*rows.T]
            codes += [rows[:, 0], lexicon.sounds[rows[:, 1]]]
        # Each ends with padding's value, which the place -1 picks.
        self.ids = np.full((len(first.codes) + 1, len(ids)), PADDING, np.int64)
        self.codes = np.full((len(codes), len(first.codes) + 1), -1, np.int32)
        self.ids.T[:, :-1], self.codes[:, :-1] = ids, codes

    def places(self, rows: np.ndarray) -> np.ndarray:
        return self._sequences.places(rows, MIN_LENGTH)

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        return {"tokens": self.ids.take(self.places(rows), axis=0)}


class _TokenBatcher(Batcher):
    """A batch of B pairs has:

    tokens    [2B, L, channels], all first questions and then all second ones
    overlap   [2B, L, channels], 1 where the token also occurs in the other question
    words     [2B, L], the number of the word that each character is in
    features  [B, F]

    A lexicon adds three channels to `overlap`: whether the other question has the token's word,
    whether it has its sound, and whether the word is longer than the token.
    """

    def __init__(self, inputs: Inputs, encoding: TokenEncoding, names: list[str]) -> None:
        self._pairs = pairs = inputs.pairs.focused()
        self._features = inputs.dense if "features" in names else None
        self._has_lexicon = bool(encoding.lexicon)
        self._texts = SingleTexts(pairs.texts, encoding) if encoding.vocabularies else None
        self.lengths = np.ones(len(pairs), dtype=np.int64)
        if self._texts:
            self.lengths = np.maximum(self._texts.lengths[pairs.a], self._texts.lengths[pairs.b])
        self._is_start = None
        if "words" in names:
            starts = pairs.texts.tokens("start")
            is_start = np.array([kind == "start" for kind in starts.types], dtype=bool)
            self._is_start = np.append(is_start[starts.codes], False)

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        batch = {} if self._features is None else {"features": self._features[rows]}
        if not (texts := self._texts):
            return batch
        places = texts.places(np.concatenate([self._pairs.a[rows], self._pairs.b[rows]]))
        tokens = texts.ids.take(places, axis=0)
        overlap = np.empty((*places.shape, len(texts.codes) + self._has_lexicon), dtype=np.float32)
        # With the pairs as the last axis, numpy's inner loops are long.
        codes = texts.codes.take(places.T, axis=1)  # [channels, L, 2B]
        equal = codes[:, :, None, : len(rows)] == codes[:, None, :, len(rows) :]
        shared = np.concatenate([equal.any(2), equal.any(1)], axis=2) & (codes >= 0)
        overlap[:, :, : len(codes)] = shared.T
        if self._has_lexicon:
            overlap[:, :, -1] = tokens[:, :, -2] != tokens[:, :, -1]
        if self._is_start is not None:
            batch["words"] = self._is_start[places].cumsum(axis=1) - 1
        return batch | {"tokens": tokens, "overlap": overlap}
