"""The model card, generated from the manifest."""

from pathlib import Path

from pairflow.bundles.manifest import Manifest
from pairflow.pair_tasks.catalog import load_task


def write_card(manifest: Manifest, path: Path) -> None:
    metrics = [
        f"| {name} | {value:.4f} | {_figure(manifest.test.get(name))} |"
        for name, value in manifest.valid.items()
    ]
    threshold = manifest.calibration["threshold"]
    lines = [
        f"# {manifest.name}",
        "",
        f"A pairflow `{manifest.architecture}` model. It gives {load_task(manifest.task).meaning}.",
        *([] if threshold is None else [f"The label is 1 from a score of {threshold:.4f} up."]),
        "",
        "```python",
        'pairflow.load("path/to/this/folder").score([("第一个问题", "第二个问题")])',
        "```",
        "",
        "## Quality",
        "",
        "| metric | validation | test |",
        "|---|---|---|",
        *metrics,
        "",
        "Validation pairs set the calibration and any threshold. Test pairs chose nothing.",
        "The figures hold for questions like the training data's, with a like mix of labels.",
        "",
        "## Data",
        "",
        *(f"- {part}: {count:,} pairs" for part, count in manifest.pairs.items()),
        *(
            f"- hash of the {part} file: `{hashed}`"
            for part, hashed in manifest.data_hashes.items()
        ),
        "",
        "## Options",
        "",
        *(f"- {name}: `{value}`" for name, value in manifest.options.items()),
    ]
    path.write_bytes("\n".join([*lines, ""]).encode())


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
