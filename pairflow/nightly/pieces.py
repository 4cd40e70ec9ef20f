"""One large file, read and written on this machine, and scored in pieces on others."""

import io
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd

from pairflow.errors import PairflowError
from pairflow.nightly.pairs import Batch, PairScorer
from pairflow.process import map_in_order
from pairflow.storage.folders import Folder

_BATCHES_IN_A_PIECE = 4


@dataclass(frozen=True, kw_only=True)
class SpreadScorer(PairScorer):
    exchange: Folder
    send: Callable[[str], None]
    """Has a worker call `score_piece` on the piece of this name."""
    workers: int

    def score_rows(self, batches: Iterable[pd.DataFrame]) -> Iterator[Batch]:
        pieces = map(pd.concat, batched(batches, _BATCHES_IN_A_PIECE, strict=False))
        # One more, so that a piece is on its way while every worker has one.
        for table, observed in map_in_order(self._score_elsewhere, pieces, self.workers + 1):
            self.count_rows(len(table))
            yield table, observed

    def _score_elsewhere(self, rows: pd.DataFrame) -> Batch:
        name = f"pieces/{uuid.uuid4().hex}"
        self.exchange.write(f"{name}.rows", rows.to_parquet(index=False))
        self.send(name)
        scores, observed = (_read(self.exchange, f"{name}.{end}") for end in ("scores", "observed"))
        for end in ("rows", "scores", "observed"):
            self.exchange.delete(f"{name}.{end}")
        return scores, observed.to_numpy()


def score_piece(scorer: PairScorer, exchange: Folder, name: str) -> None:
    tables, observed = zip(*scorer.score_rows([_read(exchange, f"{name}.rows")]), strict=True)
    exchange.write(f"{name}.scores", pd.concat(tables).to_parquet(index=False))
    exchange.write(f"{name}.observed", pd.DataFrame(np.concatenate(observed)).to_parquet())


def _read(exchange: Folder, name: str) -> pd.DataFrame:
    if (content := exchange.read(name)) is None:
        raise PairflowError(f"{exchange.locate(name)} has gone. Keep others out of that prefix.")
    return pd.read_parquet(io.BytesIO(content))
