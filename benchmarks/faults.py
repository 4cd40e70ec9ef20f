"""Kills and starves pairflow, and checks after each fault that nothing is lost or done twice.

python benchmarks/faults.py --minio PATH [--quick] [--small-disk FOLDER]
"""

import argparse
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path

from fault_rig import Rig
from services import (
    dask_cluster,
    free_port,
    kill_dask_workers,
    kill_tree,
    minio_server,
    use_only_s3,
    wait_for,
)

from pairflow.flows.runtime.server import prefect_server
from pairflow.registry.promotion import promote
from pairflow.storage.files import s3_client
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

KILLS = {"scoring": 22, "promotion": 16, "training": 14}
QUICK_KILLS = {"scoring": 2, "promotion": 2, "training": 1}
_LARGEST_DISK_TO_FILL = 1 << 30


class Faults:
    """Each public method yields a name for every fault that it has seen pairflow survive."""

    def __init__(self, folder: Path, minio: str, seed: int, stack: ExitStack) -> None:
        self.folder, self.chance, self.seeds = folder, random.Random(seed), iter(range(100, 10**6))
        self._minio, self._port, self._s3 = minio, free_port(), stack.enter_context(ExitStack())
        self._start_s3()
        s3_client().create_bucket(Bucket="faults")
        self.bucket, self.disk = Folder.at("s3://faults"), Folder.at(str(folder / "disk"))
        stack.enter_context(prefect_server(Workspace(folder)))
        self.rig = Rig.create(folder / "workspace")

    def kill_scoring(self, kills: int) -> Iterator[str]:
        def prepare() -> list[str]:
            self.rig.new_inbox(self.chance.choice([self.bucket, self.disk]), files=60)
            return ["nightly"]

        for _ in self._kill(kills, prepare, self.rig.has_published, 0.6):
            yield "SIGKILL while scoring"

    def kill_promotion(self, kills: int) -> Iterator[str]:
        def prepare() -> list[str]:
            promote(Workspace(self.rig.folder), 1)
            if self.chance.random() < 0.5:
                return ["models", "promote", "2"]
            promote(Workspace(self.rig.folder), 2)
            return ["models", "rollback"]

        def is_writing() -> bool:
            return (self.rig.folder / "registry/mlflow.db-journal").exists()

        self.rig.edit(seed=next(self.seeds))
        self.rig.run("train")
        self.rig.new_inbox(self.disk, files=2)
        for _ in self._kill(kills, prepare, is_writing, 0.02):
            yield "SIGKILL while promoting or rolling back"

    def kill_training(self, kills: int) -> Iterator[str]:
        def prepare() -> list[str]:
            self.rig.edit(seed=next(self.seeds))
            self.rig.new_inbox(self.disk, files=2)
            return ["train"]

        for _ in self._kill(kills, prepare, lambda: ": done" in self.rig.log, 4):
            self.rig.run("train", own_server=True)
            yield "SIGKILL while training"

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
        with self.rig.start("train") as first, self.rig.start("train") as second:
            assert sorted([first.wait(), second.wait()]) == [0, 1]
        self.rig.check()
        yield "two trainings in one workspace"

    def kill_workers(self) -> Iterator[str]:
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
        kills: int,
        prepare: Callable[[], list[str]],
        critical: Callable[[], bool],
        window: float,
    ) -> Iterator[None]:
        """Half fall anywhere in the run, and half within `window` seconds of its critical part."""
        command, started = prepare(), time.monotonic()
        self.rig.run(*command, own_server=True)
        duration, landed = time.monotonic() - started, 0
        while landed < kills:
            with self.rig.start(*prepare(), own_server=True) as process:
                aimed = landed % 2 == 0
                while aimed and process.poll() is None and not critical():
                    time.sleep(window / 50)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(self.chance.uniform(0, window if aimed else duration))
                if process.poll() is None:
                    kill_tree(process.pid) if self.chance.random() < 0.5 else process.kill()
                self.rig.expect(process, 0, -signal.SIGKILL)
            self.rig.check()
            if process.returncode:  # otherwise it finished first
                landed += 1
                yield

    def _start_s3(self) -> None:
        use_only_s3(
            self._s3.enter_context(minio_server(self._minio, self.folder / "minio", self._port))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minio", required=True, help="the path of MinIO's server")
    parser.add_argument("--quick", action="store_true", help="a few kills, and S3 stopped")
    parser.add_argument("--small-disk", type=Path, help="an empty folder on a disk to be filled")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="such as race or stop_s3")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kills = QUICK_KILLS if options.quick else KILLS
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        faults = Faults(folder, options.minio, options.seed, stack)
        plan = {f"kill_{work}": getattr(faults, f"kill_{work}")(kills[work]) for work in kills}
        plan["stop_s3"] = faults.stop_s3()
        if not options.quick:
            plan |= {"race": faults.race(), "kill_workers": faults.kill_workers()}
        if options.small_disk:
            plan["fill_disk"] = faults.fill_disk(options.small_disk)
        survived: Counter[str] = Counter()
        for name in options.only or plan:
            for fault in plan[name]:
                survived[fault] += 1
                print(f"survived: {fault} ({survived[fault]})", flush=True)
    print("\n| fault | times, all survived |\n|---|---|")
    print("\n".join(f"| {fault} | {count} |" for fault, count in survived.items()))


if __name__ == "__main__":
    main()
