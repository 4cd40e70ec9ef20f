"""A pretrained model's own way of cutting text into pieces."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import is_chinese

SUBWORDS_FILE = "subwords.json"
PADDING, FIRST, SECOND, MARKER = range(4)
_COMMON_PIECES = 20_000


@dataclass(frozen=True)
class Subwords:
    definition: str
    """In the JSON of Hugging Face's tokenizers library."""

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.definition)
        tokenizer.encode_special_tokens = True  # a "</s>" in someone's question stays text
        return tokenizer

    def lengths(self, texts: list[str]) -> np.ndarray:
        return np.array([len(self._tokenizer.encode(text)) for text in texts], dtype=np.int64)

    def whole_words(self) -> list[str]:
        """The pieces that start a word, in the vocabulary's order: mostly the commonest first."""
        vocabulary = self._tokenizer.get_vocab(with_added_tokens=False)
        pieces = sorted(vocabulary, key=vocabulary.get)
        marked = [piece[1:] for piece in pieces if piece[1:] and piece[0] in "▁Ġ"]
        return marked or [piece for piece in pieces if not piece.startswith("##")]

    def for_chinese(self, texts: list[str]) -> tuple[Self, list[int] | None]:
        """Without other languages' pieces, which are most of a multilingual model's weights.

        Also the ids that are kept, in order. Any text can still be cut, into single characters.
        """
        definition = json.loads(self.definition)
        if definition["model"]["type"] != "Unigram" or not is_chinese(texts):
            return self, None
        pieces = definition["model"]["vocab"]
        used = {number for text in texts for number in self._tokenizer.encode(text).ids}
        kept = [
            number
            for number, (piece, _) in enumerate(pieces)
            if number in used
            or len(piece.lstrip("▁")) < 2
            or is_chinese([piece])
            or (number < _COMMON_PIECES and piece.lstrip("▁").isascii())
        ]
        unmoved = {number for place, number in enumerate(kept) if place == number}
        added = [token for token in definition["added_tokens"] if token["id"] in unmoved]
        if not {*self._tokenizer.encode("", "").ids, definition["model"]["unk_id"]} <= unmoved:
            return self, None
        definition["model"]["vocab"], definition["added_tokens"] = [pieces[n] for n in kept], added
        return type(self)(json.dumps(definition, ensure_ascii=False)), kept

    def pad(self, rows: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
        """Matrices with a row for each one or two texts, joined as the model expects.

        `pieces` and `segments` are the model's ids. `sides` says what each piece is part of.
        """
        encoded = [self._tokenizer.encode(*texts) for texts in rows]
        pieces, segments, sides = np.zeros((3, len(rows), max(map(len, encoded))), dtype=np.int64)
        for row, (each, texts) in enumerate(zip(encoded, rows, strict=True)):
            pieces[row, : len(each)] = self._ids(each, texts)
            segments[row, : len(each)] = each.type_ids
            sides[row, : len(each)] = [
                MARKER if n is None else FIRST + n for n in each.sequence_ids
            ]
        return {"pieces": pieces, "segments": segments, "sides": sides}

    @cached_property
    def _marker_ids(self) -> set[int]:
        added = self._tokenizer.get_added_tokens_decoder()
        return {number for number, token in added.items() if token.special}

    def _ids(self, encoded: Any, texts: Sequence[str]) -> list[int]:
        """Each unknown piece gets a rare one as its stand-in, so that two never look alike."""
        ids, rare = encoded.ids, self._tokenizer.get_vocab_size(with_added_tokens=False) // 2
        for place, side in enumerate(encoded.sequence_ids):
            if side is not None and ids[place] in self._marker_ids:
                start, end = encoded.token_to_chars(place)
                ids[place] = rare + int(hash_texts([texts[side][start:end]])[0]) % rare
        return ids

    def save(self, folder: Path) -> None:
        (folder / SUBWORDS_FILE).write_bytes(self.definition.encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / SUBWORDS_FILE).read_bytes().decode())
