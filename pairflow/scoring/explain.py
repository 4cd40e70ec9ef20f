"""Which words moved a score, found by leaving each out. That works for any architecture."""

from typing import NamedTuple

from pairflow.bundles.bundle import Bundle
from pairflow.errors import InputError
from pairflow.text.normalise import normalise


class Effect(NamedTuple):
    word: str
    question: str
    """first, second or both"""
    effect: float
    """The score with the word, less the score without it."""


def explain_pair(bundle: Bundle, first: str, second: str) -> list[Effect]:
    """The largest effect first. A word that both questions have is left out of both."""
    if not all(isinstance(text, str) and normalise(text) for text in (first, second)):
        raise InputError("Give the two questions as texts that are not blank.")
    seen = bundle.prepare([first], [second]).focused()
    texts = seen.texts.texts[seen.a[0]], seen.texts.texts[seen.b[0]]
    a, b = (bundle.tokenizer.pieces(text[: bundle.tokenizer.max_characters]) for text in texts)
    words = [word for word in dict.fromkeys(a + b) if word != " "]
    left_out = [None, *words]
    without = [["".join(w for w in side if w != word) for word in left_out] for side in (a, b)]
    values = bundle.scores(bundle.prepare(*without))
    if values.ndim > 1:  # the probability of the class that the whole pair gets
        values = values[:, values[0].argmax()]
    whole, *scores = values.tolist()
    effects = [
        Effect(word, _side(word in a, word in b), round(whole - score, 6))
        for word, score in zip(words, scores, strict=True)
    ]
    return sorted(effects, key=lambda effect: -abs(effect.effect))


def _side(in_first: bool, in_second: bool) -> str:
    return "both" if in_first and in_second else "first" if in_first else "second"
