"""What commit baa4c22 stored, unpacked. `released/make_format_1.py` says what is in it."""

import shutil
import zipfile
from pathlib import Path

import pytest

ARCHIVE = Path(__file__).parent / "released" / "format-1.zip"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Holds `bundles`, `pairs.tsv`, their `expected` scores and a `workspace`, all shared."""
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(ARCHIVE, folder)
    return folder


@pytest.fixture
def released_workspace(tmp_path, tmp_path_factory):
    """As it was stored, with a champion, a fast model and a scored inbox. Nothing is trained."""
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder, [n for n in archive.namelist() if n.startswith("workspace/")])
    return (folder / "workspace").rename(tmp_path / "released")
