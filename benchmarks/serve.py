"""Searches a second through `pairflow serve`, at rest and while the model and the FAQ change.

Usage: python benchmarks/serve.py CORPORA WORKSPACE [SECONDS]

CORPORA holds the folder atec. WORKSPACE has a `fast` model, and is only copied. Each row of the
table takes SECONDS, by default 30. The clients run on the same machine as the server.
"""

import json
import re
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from itertools import count, cycle
from pathlib import Path

import numpy as np
import pandas as pd
from commands import SCRIPTS, print_markdown
from services import running, wait_for

from pairflow.bundles.manifest import Manifest
from pairflow.data.labelled import read_labelled
from pairflow.registry.promotion import promote
from pairflow.registry.refs import resolve_ref
from pairflow.settings.reading import ReadSettings
from pairflow.workspace import Workspace

WORDINGS = 10_000
_SECONDS_BETWEEN_CHANGES = 4


@contextmanager
def serving(
    command: Sequence[object], folder: Path, variables: Mapping[str, str] | None = None
) -> Iterator[str]:
    """The address of a server on a free port. Its output goes to `log` in the folder."""
    with running([*command, "--port", 0], folder, variables) as process:

        def started() -> re.Match[str] | None:
            log = (folder / "log").read_text("utf-8")
            assert process.poll() is None, log
            return re.search(r"Serving .* at (http://\S+)\n", log)

        wait_for(started, "the server")
        yield (started() or [""] * 2)[1]


@dataclass
class Traffic:
    seconds: list[float] = field(default_factory=list)
    errors: list[int] = field(default_factory=list)
    used: set[tuple[str, str]] = field(default_factory=set)
    """Each model and FAQ that answered together."""


@contextmanager
def searching(address: str, questions: Sequence[str], clients: int) -> Iterator[Traffic]:
    """Each client asks again as soon as it has an answer. A dropped connection raises."""
    traffic, ended = Traffic(), threading.Event()

    def ask(number: int) -> None:
        with closing(HTTPConnection(address.removeprefix("http://"), timeout=60)) as connection:
            for question in cycle(questions[number::clients]):
                if ended.is_set():
                    return
                started = time.perf_counter()
                connection.request("POST", "/search", json.dumps({"query": question}).encode())
                answer = json.load(response := connection.getresponse())
                traffic.seconds.append(time.perf_counter() - started)
                if response.status == 200:
                    traffic.used.add((answer["model_version"], answer["faq_digest"]))
                else:
                    traffic.errors.append(response.status)

    with ThreadPoolExecutor(clients) as pool:
        asking = pool.map(ask, range(clients))
        try:
            yield traffic
        finally:
            ended.set()
        list(asking)


def _twin(bundle: Path, folder: Path) -> Path:
    """The same model under another digest, so that a promotion leaves the speed as it is."""
    manifest = Manifest.verify(shutil.copytree(bundle, folder))
    manifest.name += "-again"
    manifest.seal(folder, manifest.probes)
    return folder


def measure(corpora: Path, trained: Path, scratch: Path, seconds: float) -> Iterator[list[object]]:
    train, test = (
        read_labelled(str(corpora / "atec" / name), ReadSettings()).pairs
        for name in ("train.tsv", "test.tsv")
    )
    wordings, faq = train["text_b"].drop_duplicates(), scratch / "faq.csv"
    shutil.copytree(trained / "registry", scratch / "registry")
    shutil.copy(trained / "params.yaml", scratch)
    workspace, (bundle, version) = Workspace(scratch), resolve_ref("fast", scratch)
    models, edits = cycle([str(_twin(bundle, scratch / "twin")), str(version)]), count()
    promote(workspace, next(models), "fast")

    def write_faq() -> None:
        pd.DataFrame({"question": wordings[next(edits) :][:WORDINGS]}).to_csv(faq, index=False)

    changes = cycle([write_faq, lambda: promote(workspace, next(models), "fast")])
    write_faq()
    command = [SCRIPTS / "pairflow", "serve", "--model", "fast", "--faq", faq]
    with serving(command, scratch) as address:
        for clients, changing in ((1, False), (4, False), (16, False), (16, True)):
            started = time.perf_counter()
            with searching(address, test["text_a"].tolist(), clients) as traffic:
                while (left := started + seconds - time.perf_counter()) > 0:
                    if changing:
                        next(changes)()
                    time.sleep(min(left, _SECONDS_BETWEEN_CHANGES))
            rate = len(traffic.seconds) / (time.perf_counter() - started)
            waits = [f"{wait * 1000:.1f}" for wait in np.percentile(traffic.seconds, [50, 99])]
            yield [clients, len(traffic.used) - 1, f"{rate:,.0f}", *waits, len(traffic.errors)]


def main(corpora: str, workspace: str, seconds: str = "30") -> None:
    columns = ["clients", "changes seen", "searches/s", "median ms", "99th percentile", "errors"]
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(Path(corpora), Path(workspace), Path(scratch), float(seconds))
        print_markdown(columns, rows)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
