"""Bringing forward where two long texts differ, by leaving out most of what both have."""

import re
from collections import Counter
from os.path import commonprefix

SHORTEST_SHARED = 20
"""A shared opening or ending of this many characters, or English words, is shortened."""
_CONTEXT = 6
_TOKEN = re.compile(r"[a-z0-9']+ ?|. ?")
_CLAUSE = re.compile(r"[^,.!?;:。、]+[,.!?;:。、 ]*|[,.!?;:。、 ]+")


def focus(a: str, b: str, max_characters: int) -> tuple[str, str]:
    """For two different normalised texts. Swapping them swaps the results."""
    a, b = _without_shared_ends(a, b)
    if max(len(a), len(b)) > max_characters:
        a, b = _without_shared_clauses(a, b, max_characters)
    return a.strip(), b.strip()


def _without_shared_ends(a: str, b: str) -> tuple[str, str]:
    if a[:SHORTEST_SHARED] != b[:SHORTEST_SHARED] and a[-SHORTEST_SHARED:] != b[-SHORTEST_SHARED:]:
        return a, b
    tokens = [_TOKEN.findall(a), _TOKEN.findall(b)]
    for _ in ("opening", "ending"):
        shared = len(commonprefix(tokens))  # noqa: RUF071 - of lists, not of paths
        start = shared - _CONTEXT if shared >= SHORTEST_SHARED else 0
        tokens = [side[start:][::-1] for side in tokens]
    return "".join(tokens[0]), "".join(tokens[1])


def _without_shared_clauses(a: str, b: str, max_characters: int) -> tuple[str, str]:
    """The longest go first, until both texts fit. Each text keeps at least one."""
    clauses = _CLAUSE.findall(a), _CLAUSE.findall(b)
    shared = (Counter(clauses[0]) & Counter(clauses[1])).elements()
    excess, dropped = max(len(a), len(b)) - max_characters, Counter[str]()
    longest_first = sorted(shared, key=lambda clause: (-len(clause), clause))
    for clause in longest_first[: min(map(len, clauses)) - 1]:
        if excess > 0:
            dropped[clause] += 1
            excess -= len(clause)

    def rest(side: list[str]) -> str:
        left, kept = dropped.copy(), []
        for clause in side:
            left[clause] -= 1
            kept += [clause] * (left[clause] < 0)
        return "".join(kept)

    return rest(clauses[0]), rest(clauses[1])
