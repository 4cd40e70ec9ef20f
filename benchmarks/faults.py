"""Kills and starves pairflow, and checks after each fault that nothing is lost or done twice.

python benchmarks/faults.py --minio PATH [--quick] [--small-disk FOLDER] [--only FAULT[=KILLS] ...]
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count, cycle, islice, product
from pathlib import Path

from commands import print_markdown
from fault_rig import Rig
from services import (
    Served,
    child_running,
    dask_cluster,
    family,
    free_port,
    kill_dask_workers,
    kill_tree,
    minio_server,
    use_only_s3,
    wait_for,
    wait_until_ended,
)

from pairflow.flows.runtime.server import prefect_server
from pairflow.registry.promotion import promote
from pairflow.storage.folders import Folder
from pairflow.storage.s3 import s3_client
from pairflow.workspace import Workspace

KILLS = {"scoring": 110, "rearranged": 20, "promotion": 350, "training": 6, "schedule": 16}
QUICK_KILLS = {"scoring": 1, "promotion": 1, "training": 1, "schedule": 1}
_VICTIMS = ["all its processes", "the command", "its server", "its run"]
_OWN_SERVER_EVERY = 20  # starting one takes longer than all the rest of a short run
_LARGEST_DISK_TO_FILL = 1 << 30


class Faults:
    """Each public method yields a name for every fault that it has seen pairflow survive.

    They take turns, so after a yield none relies on the state of the shared workspace.
    """

    def __init__(self, folder: Path, minio: str, seed: int, stack: ExitStack) -> None:
        self.folder, self.chance, self.seeds = folder, random.Random(seed), iter(range(100, 10**6))
        self._minio, self._port, self._s3 = minio, free_port(), stack.enter_context(ExitStack())
        self._start_s3()
        s3_client().create_bucket(Bucket="faults")
        self.bucket, self.disk = Folder.at("s3://faults"), Folder.at(str(folder / "disk"))
        stack.enter_context(prefect_server(Workspace(folder)))
        self.rig = Rig.create(folder / "workspace")

    def kill_scoring(self, kills: int, rearranged: bool = False) -> Iterator[str]:
        def prepare() -> list[str]:
            self.rig.new_inbox(self.chance.choice([self.bucket, self.disk]), files=16)
            if rearranged:
                self.rig.score_and_rearrange()
            return ["nightly"]

        for _ in self._kill(self.rig, kills, prepare, self.rig.has_published, 0.15, self.rig.check):
            yield "SIGKILL while scoring" + " moved, gzipped and changed inputs" * rearranged

    def kill_rearranged(self, kills: int) -> Iterator[str]:
        return self.kill_scoring(kills, rearranged=True)

    def kill_promotion(self, kills: int) -> Iterator[str]:
        def prepare() -> list[str]:
            promote(Workspace(rig.folder), 1)
            if self.chance.random() < 0.5:
                return ["models", "promote", "2"]
            promote(Workspace(rig.folder), 2)
            return ["models", "rollback"]

        def is_writing() -> bool:
            return journal.exists()

        self.rig.edit(seed=next(self.seeds))
        self.rig.run("train")
        rig = self.rig.copy(self.folder / "promoted")
        journal = rig.folder / "registry/mlflow.db-journal"
        for _ in self._kill(rig, kills, prepare, is_writing, 0.02, rig.check_registry):
            yield "SIGKILL while promoting or rolling back"

    def kill_training(self, kills: int) -> Iterator[str]:
        def prepare() -> list[str]:
            self.rig.edit(seed=next(self.seeds))
            self.rig.new_inbox(self.disk, files=2)
            return ["train"]

        def is_publishing() -> bool:
            return ": done" in self.rig.log

        for _ in self._kill(self.rig, kills, prepare, is_publishing, 4, self.rig.check):
            self.rig.run("train")
            yield "SIGKILL while training"

    def kill_schedule(self, kills: int) -> Iterator[str]:
        """During a run. The next run, after a restart unless only the run died, does the rest."""
        rig, victims = self.rig.copy(self.folder / "served"), islice(cycle(_VICTIMS), kills)
        rig.edit(schedule={"nightly": None, "retrain": None})
        while turn := list(islice(victims, len(_VICTIMS))):
            with ExitStack() as stack:

                def serve() -> tuple[subprocess.Popen, Served]:
                    command = rig.start("schedule", "--port", 0, own_server=True)
                    return stack.enter_context(command), Served(rig.logs / "log")

                process, served = serve()
                for victim in turn:
                    self._kill_served(rig, process, served, victim)
                    if process.poll() is not None:
                        process, served = serve()
                    assert served.outcome(served.start_run()) == "COMPLETED", rig.log
                    rig.check_scores()
                process.terminate()
                rig.expect(process, 0)
            rig.check_registry()
            yield from (f"SIGKILL during a run of `schedule`, to {victim}" for victim in turn)

    def stop_s3(self) -> Iterator[str]:
        for brief in (True, False):
            self.rig.new_inbox(self.bucket, files=150)
            with self.rig.start("nightly") as process:
                wait_for(self.rig.has_published, "the first scores")
                self._s3.close()
                wait_for(lambda: "warning" in self.rig.log, "a retry") if brief else process.wait()
                self._start_s3()
                self.rig.expect(process, 0 if brief else 1)
            self.rig.check()
            yield f"S3 stopped, and restarted {'during' if brief else 'after'} the run"

    def race(self) -> Iterator[str]:
        self.rig.new_inbox(self.bucket, files=150)
        twin = self.rig.copy(self.folder / "twin")
        with self.rig.start("nightly") as first, twin.start("nightly") as second:
            self.rig.expect(first, 0)
            twin.expect(second, 0)
        assert (self.rig.log + twin.log).count("Scored nothing new") == 1
        self.rig.check()
        yield "two workspaces scoring into one output"

        self.rig.edit(seed=next(self.seeds))
        self.rig.new_inbox(self.disk, files=2)
        with self.rig.start("train") as first, self.rig.start("train") as second:
            assert sorted([first.wait(), second.wait()]) == [0, 1]
        self.rig.check()
        yield "two trainings in one workspace"

    def kill_workers(self) -> Iterator[str]:
        self.rig.new_inbox(self.disk, files=2)
        self.rig.edit(seed=next(self.seeds))
        with self.rig.start("train") as process:
            wait_for(lambda: ": training" in self.rig.log, "training to start")
            kill_dask_workers([process])
            self.rig.expect(process, 0)
        self.rig.check()
        yield "a local worker killed while training"

        rig = self.rig.copy(self.folder / "remote")
        with dask_cluster(self.folder / "dask") as cluster:
            rig.edit(compute={"scheduler": cluster.address})
            rig.new_inbox(self.bucket, files=300)
            with rig.start("nightly") as process:
                wait_for(rig.has_published, "the first scores")
                kill_dask_workers(cluster.nannies)
                rig.expect(process, 0)
            assert "Scored 300 files" in rig.log
            rig.check()
            yield "remote workers killed while scoring"

            rig.edit(seed=next(self.seeds))
            logs = list(self.folder.glob("dask/worker-*/log"))
            with rig.start("train") as process:
                wait_for(lambda: any(": training" in log.read_text() for log in logs), "training")
                kill_dask_workers(cluster.nannies)
                rig.expect(process, 0)
            rig.check()
            yield "remote workers killed while training"

    def fill_disk(self, small_disk: Path) -> Iterator[str]:
        if shutil.disk_usage(small_disk).total > _LARGEST_DISK_TO_FILL:
            raise SystemExit(f"{small_disk} is on a disk of more than 1 GB. Give a small one.")
        rig, filler = self.rig.copy(small_disk / "cramped"), small_disk / "filler"
        rig.new_inbox(self.disk, files=1)
        rig.run("nightly", own_server=True)
        for command, spare_kb in product(["nightly", "train"], [0, 300, 1000]):
            rig.edit(seed=next(self.seeds))
            rig.new_inbox(Folder.at(str(small_disk)), files=100)
            filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - (spare_kb << 10)))
            with rig.start(command, own_server=True) as process:
                rig.expect(process, 1)
            assert "free space" in rig.log, rig.log
            filler.unlink()
            rig.run(command, own_server=True)
            rig.check()
            yield "a full disk"

    def _kill(
        self,
        rig: Rig,
        kills: int,
        prepare: Callable[[], list[str]],
        critical: Callable[[], bool],
        window: float,
        check: Callable[[], None],
    ) -> Iterator[None]:
        """Two in three fall within `window` seconds of the critical part, and the rest anywhere."""
        duration, landed = 0.0, 0
        for attempt in count():
            if landed == kills:
                return
            aimed, own_server = attempt % 3 < 2, attempt % _OWN_SERVER_EVERY == 1
            with rig.start(*prepare(), own_server=own_server) as process:
                started = time.monotonic()
                while aimed and process.poll() is None and not critical():
                    time.sleep(min(window / 8, 0.1))
                if aimed and not own_server:
                    duration = time.monotonic() - started + window
                with suppress(subprocess.TimeoutExpired):
                    process.wait(self.chance.uniform(0, window if aimed else duration))
                if process.poll() is None:
                    kill_tree(process.pid) if self.chance.random() < 0.5 else process.kill()
                rig.expect(process, 0, -signal.SIGKILL)
            check()
            if process.returncode:  # otherwise it finished first
                landed += 1
                yield

    def _kill_served(
        self, rig: Rig, process: subprocess.Popen, served: Served, victim: str
    ) -> None:
        while True:
            rig.new_inbox(self.chance.choice([self.bucket, self.disk]), files=100)
            run = served.start_run()
            wait_for(rig.has_published, "the first scores")
            processes, runner = family(process.pid), child_running(process.pid, "runner")
            if runner and served.state(run) == "RUNNING":
                break
        if victim == "its run":
            runner.kill()
            assert served.outcome(run) in ("CRASHED", "COMPLETED")
            return
        if victim == "its server" and (server := child_running(process.pid, "server_process")):
            server.kill()
        else:
            process.kill() if victim == "the command" else kill_tree(process.pid)
        rig.expect(process, 1 if victim == "its server" else -signal.SIGKILL)
        wait_until_ended(processes, 30)

    def _start_s3(self) -> None:
        use_only_s3(
            self._s3.enter_context(minio_server(self._minio, self.folder / "minio", self._port))
        )


def take_turns(plan: dict[str, tuple[Iterator[str], int]]) -> Iterator[str]:
    """Always the kind that is least far through its count, so that a short run covers all."""
    done: Counter[str] = Counter()
    while plan:
        name = min(plan, key=lambda name: done[name] / plan[name][1])
        if fault := next(plan[name][0], None):
            done[name] += 1
            yield fault
        else:
            del plan[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minio", required=True, help="the path of MinIO's server")
    parser.add_argument("--quick", action="store_true", help="a few kills, and S3 stopped")
    parser.add_argument("--small-disk", type=Path, help="an empty folder on a disk to be filled")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="such as race or kill_scoring=9")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kills = {f"kill_{work}": n for work, n in (QUICK_KILLS if options.quick else KILLS).items()}
    others = {"stop_s3": 2} | ({} if options.quick else {"race": 2, "kill_workers": 3})
    others |= {"fill_disk": 6} if options.small_disk else {}
    chosen = {}
    for name, _, number in (each.partition("=") for each in options.only or kills | others):
        if name not in kills | others:
            parser.error(f"the faults of this run are {', '.join(kills | others)}")
        chosen[name] = int(number or (kills | others)[name])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    survived: Counter[str] = Counter()
    started, failed = time.monotonic(), True
    try:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            faults, plan = Faults(folder, options.minio, options.seed, stack), {}
            for name, n in chosen.items():
                given = [n] if name in kills else [options.small_disk] * (name == "fill_disk")
                plan[name] = stack.enter_context(closing(getattr(faults, name)(*given))), n
            for fault in take_turns(plan):
                survived[fault] += 1
                spent = f"{time.monotonic() - started:.0f} s ({sum(os.times()[:4]):.0f} s of CPU)"
                print(f"{spent}, survived: {fault} ({survived[fault]})", flush=True)
        failed = False
    finally:
        print_markdown(["fault", "times survived"], sorted(survived.items()))
        total = sum(n for fault, n in survived.items() if fault.startswith("SIGKILL"))
        print(f"\n{total} kills{', and then the run stopped' * failed}.")


if __name__ == "__main__":
    main()
