"""Small workspaces, and the command line as users call it."""

import io
import os
import shutil
import subprocess
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest
from commands import SCRIPTS
from filelock import FileLock
from ruamel.yaml import YAML

from pairflow.cli.app import main
from pairflow.flows.setup import init_workspace
from pairflow.process import environment
from pairflow.sample import PAIRS

TINY = {"epochs": 2, "width": 16}
CANDIDATES = {
    "esim": TINY,
    "boosted_trees": {"trees": 60},
    "ensemble": {},
    "student": TINY | {"mined_pairs": 500, "batch_size": 32},
}


def pairflow(folder, *arguments, code=0):
    """Runs a command in a workspace, and checks its exit code and that it shows no traceback."""
    command = [SCRIPTS / "pairflow", "-C", folder, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def pairflow_here(folder, *arguments, code=0):
    """The same in this process, which saves seconds. For commands that start no other process."""
    command = ["pairflow", "-C", *map(str, (folder, *arguments))]
    with (
        patch("sys.argv", command),
        patch("signal.signal"),  # Ctrl-C is pytest's to answer
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert ended.value.code == code, err.getvalue()
    return subprocess.CompletedProcess(command, code, out.getvalue(), err.getvalue())


def edit_params(folder, **sections):
    """Overrides some settings in each given section."""
    yaml, path = YAML(), folder / "params.yaml"
    params = yaml.load(path)
    for section, values in sections.items():
        params[section].update(values)
    yaml.dump(params, path)


def small_workspace(folder, pairs=1200, candidates=CANDIDATES):
    folder.mkdir(parents=True, exist_ok=True)
    lines = PAIRS.read_bytes().splitlines(keepends=True)
    (folder / "pairs.tsv").write_bytes(b"".join(lines[: pairs + 1]))
    init_workspace(folder, str(folder / "pairs.tsv"), candidates=candidates)
    edit_params(folder, embed={"size": 16}, train={"folds": 0})
    return folder


@contextmanager
def lax_machine(folder):
    """Its umask lets through all that the usual 022 does. Temporary files stay in the folder."""
    before = os.umask(0o002)
    (temporary := folder / ".tmp").mkdir(parents=True, exist_ok=True)
    with environment(TMPDIR=str(temporary)):
        yield
    os.umask(before)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A workspace after `pairflow train`. Tests that would change it take `trained_copy`."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root  # trained once for all
    folder, done = root / "工作区 one", root / "trained.done"
    with FileLock(root / "trained.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            with lax_machine(folder):
                pairflow(small_workspace(folder), "train")
            done.touch()
    # Each worker has a copy, since even reading a registry makes and removes files in it.
    return shutil.copytree(folder, tmp_path_factory.mktemp("工作区 one"), dirs_exist_ok=True)


@pytest.fixture
def trained_copy(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    edit_params(folder, compute={"workers": 1})  # each worker spends seconds on its imports
    return folder
