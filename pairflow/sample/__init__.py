"""The bundled demo sample: synthetic, model-labelled pairs of Chinese customer-service questions.

A language model wrote the wordings in `questions.txt` and grouped them by intent, and every
label follows from that grouping. One wording appears in several surface forms, which a split may
put on different sides, so scores on the sample say nothing about accuracy on real questions.
"""

from collections.abc import Sequence
from pathlib import Path

PAIRS = Path(__file__).with_name("pairs.tsv")
NEW_PAIRS = Path(__file__).with_name("new_pairs.tsv")


def write_sample(folder: Path) -> None:
    """Generate `pairs.tsv` and `new_pairs.tsv` in `folder`, the same bytes every time."""
    # Imported late so that the generator can also be run with `python -m`.
    from pairflow.sample.generator import build_sample

    labelled, new = build_sample()
    folder.mkdir(parents=True, exist_ok=True)
    _write_table(
        folder / PAIRS.name,
        ("id", "text_a", "text_b", "label"),
        [(pair.first.text, pair.second.text, str(pair.label)) for pair in labelled],
    )
    _write_table(folder / NEW_PAIRS.name, ("id", "text_a", "text_b"), new, id_prefix="new-")


def _write_table(
    path: Path, header: tuple[str, ...], rows: Sequence[tuple[str, ...]], id_prefix: str = ""
) -> None:
    numbered = [(f"{id_prefix}{number}", *row) for number, row in enumerate(rows, start=1)]
    lines = ["\t".join(row) + "\n" for row in (header, *numbered)]
    path.write_text("".join(lines), encoding="utf-8", newline="\n")
