"""Running pairflow as users do, and measuring the whole process tree."""

import json
import os
import subprocess
import sysconfig
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SCRIPTS = Path(sysconfig.get_path("scripts"))
_LEAST_SECONDS_BETWEEN_SAMPLES = 1.0
# Counting gigabytes of pages takes a core from the program, so large ones are sampled less often.
_SHARE_OF_TIME_SAMPLING = 0.01


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak of all its processes together, with shared pages counted once."""


def run(*arguments: object, cwd: Path | None = None) -> Cost:
    """Runs a program of this environment, such as `pairflow` or `dvc`."""
    command = [str(SCRIPTS / str(arguments[0])), *map(str, arguments[1:])]
    started, peak, pause = time.perf_counter(), 0, _LEAST_SECONDS_BETWEEN_SAMPLES
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.PIPE) as process:
        while process.returncode is None:
            try:
                process.communicate(timeout=pause)
            except subprocess.TimeoutExpired:
                before = time.process_time()
                peak = max(peak, _memory(process.pid))
                spent = time.process_time() - before
                pause = max(spent / _SHARE_OF_TIME_SAMPLING, _LEAST_SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(time.perf_counter() - started, peak / 1e6)


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.rss)
    return total


def ask(workspace: Path, *arguments: object) -> Any:
    command = [SCRIPTS / "pairflow", "-C", workspace, *arguments, "--json"]
    return json.loads(subprocess.check_output(list(map(str, command))))


def print_markdown(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", sep="\n", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
