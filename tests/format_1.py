"""What commit baa4c22 stored, unpacked. `released/make_format_1.py` says what is in it."""

import shutil
from pathlib import Path

import pytest

ARCHIVE = Path(__file__).parent / "released" / "format-1.zip"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Holds `bundles`, `pairs.tsv`, their `expected` scores and a `workspace`. Only read it."""
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(ARCHIVE, folder)
    return folder


@pytest.fixture
def released_workspace(released, tmp_path):
    """A copy, with a champion, a fast model and a scored inbox. It takes no time to train."""
    return shutil.copytree(released / "workspace", tmp_path / "released")
