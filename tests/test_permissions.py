"""Nothing that pairflow makes can be changed by every user of the machine."""

import shutil
import stat

from workspaces import lax_machine, pairflow

from pairflow.sample import NEW_PAIRS


def test_commands_make_nothing_world_writable(trained_copy, tmp_path, prefect_api):
    """The workspace was trained on such a machine too."""
    (trained_copy / "inbox").mkdir()
    shutil.copyfile(NEW_PAIRS, trained_copy / "inbox/pairs.tsv")
    with lax_machine(trained_copy):
        pairflow(trained_copy, "nightly")
        pairflow(trained_copy, "models", "export", "champion", tmp_path / "exported")
    made = [path for path in tmp_path.rglob("*") if not path.is_symlink()]
    assert {"_lock", "train.lock", "exported"} <= {path.name for path in made}
    assert [path for path in made if path.stat().st_mode & stat.S_IWOTH] == []
