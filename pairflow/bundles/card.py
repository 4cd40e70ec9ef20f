"""What is generated from the manifest: the model card, and the files that MLflow and pip read."""

import json
from pathlib import Path
from platform import python_version

from pairflow.bundles.manifest import MLFLOW_FILE, REQUIREMENTS_FILE, Manifest
from pairflow.bundles.requirements import requirements
from pairflow.pair_tasks.catalog import load_task


def write_card(manifest: Manifest, path: Path) -> None:
    task, threshold = load_task(manifest.task), manifest.calibration["threshold"]
    lines = [
        f"# {manifest.name}",
        "",
        f"A pairflow `{manifest.architecture}` model. It gives {task.meaning}.",
        *([] if threshold is None else [f"The label is 1 from a score of {threshold:.4f} up."]),
        "",
        "```python",
        'pairflow.load("path/to/this/folder").score([("第一个问题", "第二个问题")])',
        "```",
        "",
        *(_training(manifest) if manifest.valid else ["It was not trained on your data.", ""]),
        "## Options",
        "",
        *(f"- {name}: `{value}`" for name, value in manifest.options.items()),
    ]
    path.write_bytes("\n".join([*lines, ""]).encode())


def _training(manifest: Manifest) -> list[str]:
    metrics = [
        f"| {name} | {value:.4f} | {_figure(manifest.test.get(name))} |"
        for name, value in manifest.valid.items()
    ]
    return [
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
        *([f"- started from the model `{manifest.parent}`"] if manifest.parent else []),
        *(f"- {part}: {count:,} pairs" for part, count in manifest.pairs.items()),
        *(
            f"- hash of the {part} file: `{hashed}`"
            for part, hashed in manifest.data_hashes.items()
        ),
        "",
    ]


def files_for_tools(manifest: Manifest) -> dict[str, str]:
    # Not an integer: a blank pair has no label, and MLflow's Spark UDF fails on a missing one.
    label = "string" if manifest.task["name"] == "classify" else "double"
    outputs = {"label": label, "score": "double", "model_version": "string", "error": "string"}
    loader = {"loader_module": "pairflow.mlflow_plugin", "python_version": python_version()}
    model = {
        "flavors": {"python_function": loader},
        "model_uuid": manifest.digest,
        "signature": {
            "inputs": _schema({"text_a": "string", "text_b": "string"}, required=True),
            "outputs": _schema(outputs, required=False),
        },
    }
    # MLflow reads YAML, of which JSON is a part.
    return {MLFLOW_FILE: json.dumps(model, indent=2), REQUIREMENTS_FILE: requirements(manifest)}


def _schema(columns: dict[str, str], *, required: bool) -> str:
    return json.dumps([{"name": n, "type": t, "required": required} for n, t in columns.items()])


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
