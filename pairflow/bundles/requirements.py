"""The libraries that a bundle needs to score."""

from collections.abc import Iterable
from contextlib import suppress
from fnmatch import filter as matching
from importlib.metadata import PackageNotFoundError, version

from pairflow.bundles.manifest import FEATURES_FOLDER, Manifest

_FOR_WORDS = ["jieba", "pypinyin", "snowballstemmer"]
_FEATURES = f"*{FEATURES_FOLDER}/*"
_FOR_FILES = {
    "*.onnx": "onnxruntime",
    "*/trees.txt": "lightgbm",
    "*/subwords.json": "tokenizers",
    _FEATURES: "rapidfuzz",
}
# What `score`, `compare` and `match` import, whatever the model. pyarrow would add 160 MB.
_COMMANDS = [
    *("numpy", "pandas", "scipy", "sparse-dot-topn", "joblib", "platformdirs"),
    *("chardet", "openpyxl", "python-calamine"),
    *("pydantic", "rich", "ruamel.yaml", "typer"),
]


def installed_versions(names: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def model_libraries(files: Iterable[str]) -> list[str]:
    """Those whose version can change the scores of a bundle with these files."""
    files = list(files)
    for_files = [name for pattern, name in _FOR_FILES.items() if matching(files, pattern)]
    return ["opencc", *_FOR_WORDS, *for_files]


def requirements(manifest: Manifest) -> str:
    """In the versions that the model was trained with, or else in this machine's."""
    names = {*_COMMANDS, *model_libraries(manifest.checksums)}
    if manifest.options.get("tokens") == "char" and not matching(manifest.checksums, _FEATURES):
        names -= {*_FOR_WORDS}
    versions = installed_versions(names) | manifest.libraries
    pins = {name: f"=={number}" for name, number in versions.items()}
    lines = [
        "# pip install -r requirements.txt, and then pairflow itself with --no-deps",
        *(name + pins.get(name, "") for name in sorted(names)),
    ]
    return "\n".join([*lines, ""])
