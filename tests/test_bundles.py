"""A bundle keeps its name and its scores, wherever it is loaded."""

import json

from pairflow.bundles.manifest import Manifest


def test_a_new_field_renames_no_stored_bundle(released):
    class Later(Manifest):
        added: str = "a default"

    stored = {
        folder: json.loads((folder / "manifest.json").read_bytes())["digest"]
        for folder in (released / "bundles").iterdir()
    }
    assert len(set(stored.values())) > 1
    assert {folder: Later.verify(folder).digest for folder in stored} == stored
