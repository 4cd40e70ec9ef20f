"""The model `base`: a pretrained encoder as it comes, made into a bundle once for each user."""

import hashlib
import shutil
from dataclasses import asdict
from pathlib import Path

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import FORMAT_VERSION, MANIFEST_FILE, Manifest
from pairflow.cache_folder import cache_folder
from pairflow.errors import InputError, disk_errors
from pairflow.metrics.calibration import Calibration
from pairflow.models.stored.cosine import Cosine
from pairflow.pair_tasks.binary import Match
from pairflow.progress import say
from pairflow.storage.files import fresh_folder
from pairflow.text.tokenizer import Tokenizer

SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CALIBRATION = Calibration(slope=1.665, intercept=-2.012, threshold=0.442)
"""From `benchmarks/base.py`, which reads only the training files of its corpora."""

_CHECKED_TEXTS = ["你好", "怎么查看本月账单", "why was i charged twice for one card payment?"]


def base_bundle() -> Path:
    """Its folder, which is filled on the first call."""
    recipe = hashlib.sha256(repr((SOURCE, CALIBRATION, FORMAT_VERSION)).encode()).hexdigest()
    folder = cache_folder() / f"base-{recipe[:12]}"
    if not (folder / MANIFEST_FILE).is_file():
        try:
            with disk_errors(f"the model base in {folder}"):
                _build_once(folder)
        except ModuleNotFoundError as error:
            raise InputError(
                f"Making the model base needs {error.name}, which is not installed here. Where all "
                "of pairflow is, run `pairflow models export base FOLDER`, and use that folder."
            ) from None
    return folder


def _build_once(folder: Path) -> None:
    from pairflow.models.pretrained.backbone import freeze_encoder
    from pairflow.storage.lease import hold_lock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with hold_lock(folder.with_suffix(".lock"), lambda: say("Waiting for the model base")):
        if (folder / MANIFEST_FILE).is_file():
            return
        say(f"Making the model base from {SOURCE}, once, in {folder}")
        manifest = Manifest(
            name="base",
            architecture="cosine",
            options={"pretrained": SOURCE},
            parameters={},
            data_hashes={},
            pairs={},
            task=Match().to_json(),
            calibration=asdict(CALIBRATION),
            selected_by="f1",
            valid={},
            test={},
        )
        model = Cosine(freeze_encoder(SOURCE, _CHECKED_TEXTS))
        # Beside its place, so that a killed run leaves nothing that looks complete.
        partial = fresh_folder(folder.with_suffix(".part"))
        Bundle(manifest, Tokenizer(), None, model).save(partial)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
