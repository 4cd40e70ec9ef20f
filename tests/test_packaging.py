"""An editable install hides a file that the wheel leaves out, so the wheel itself is checked."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
INSTALLED_AS = {name: f"pairflow/{name}" for name in ("flows", "tasks", "models")} | {
    "pairflow": "pairflow"
}


def test_the_wheel_holds_every_source_file_under_one_import_name(tmp_path):
    expected = set()
    for folder, package in INSTALLED_AS.items():
        copy = shutil.copytree(
            CHECKOUT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
        expected |= {f"{package}/{path.relative_to(copy)}" for path in copy.rglob("*.*")}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    assert {n for n in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in n} == expected
