"""Where each stage's output lies. dvc.yaml names the same folders."""

from pathlib import Path


class Artifacts:
    """A `part` is train, valid or test, and a `name` is a candidate's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fingerprints = folder / "fingerprints"
        self.split = folder / "split"
        self.sources = self.split / "sources.json"
        self.ledgers = folder / "ledger"
        self.augmented = folder / "augment" / "train.parquet"
        self.paraphrases = folder / "augment" / "paraphrases.parquet"
        self.tokenized = folder / "tokenize"
        self.tokenizer = self.tokenized / "tokenizer.json"
        self.task = self.tokenized / "task.json"
        self.vectors = folder / "embed"
        self.features = folder / "featurize"
        self.feature_tables = self.features / "tables"
        self.cache = folder / "candidates"
        self.results = folder / "train"

    def split_part(self, part: str) -> Path:
        return self.split / f"{part}.parquet"

    def table(self, part: str) -> Path:
        return self.tokenized / f"{part}.parquet"

    def texts(self, part: str) -> Path:
        return self.tokenized / f"{part}-texts.parquet"

    def dense(self, part: str) -> Path:
        return self.features / f"{part}-dense.npy"

    def sparse(self, part: str) -> Path:
        return self.features / f"{part}-sparse.npz"

    def result(self, name: str) -> Path:
        return self.results / name / "result.json"

    def bundle(self, name: str) -> Path:
        return self.results / name / "bundle"

    def logits(self, name: str, part: str) -> Path:
        return self.results / name / f"{part}-logits.npy"

    def scores(self, name: str, part: str) -> Path:
        return self.results / name / f"{part}-scores.npy"

    def parts(self) -> list[str]:
        """The test part is missing where the user asked for none."""
        return [part for part in ("train", "valid", "test") if self.split_part(part).exists()]

    def held_out_parts(self) -> list[str]:
        return self.parts()[1:]

    def training_inputs(self) -> list[Path]:
        """The files that a trained model depends on. The test part has no say."""
        folders = self.tokenized, self.vectors, self.features
        files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
        return [path for path in files if not path.name.startswith("test")]

    def finished(self) -> set[Path]:
        """Folders that are whole or absent: each candidate's result, and each model as trained."""
        return {*self.results.glob("*"), *self.cache.glob("*/*")}
