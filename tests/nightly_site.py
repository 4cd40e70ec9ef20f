"""An inbox and an output, and nightly runs between them with or without Prefect."""

import hashlib
import io

import pandas as pd
from workspaces import edit_params

from pairflow.nightly.inbox import Places
from pairflow.nightly.runs import record_start, save_record
from pairflow.sample import NEW_PAIRS
from pairflow.scoring.manifests import RunManifest, list_manifests
from pairflow.tasks import nightly as steps
from pairflow.workspace import Workspace

HEADER, *ROWS = NEW_PAIRS.read_bytes().splitlines(keepends=True)
_READERS = {
    "parquet": pd.read_parquet,
    "csv": lambda file: pd.read_csv(file, dtype={"id": str}),
    "tsv": lambda file: pd.read_csv(file, sep="\t", dtype={"id": str}),
    "jsonl": lambda file: pd.read_json(file, lines=True, dtype={"id": str}),
}


def pairs_file(start, stop):
    return HEADER + b"".join(ROWS[start:stop])


class Site:
    def __init__(self, folder, root):
        self.folder, self.inbox, self.output = folder, root / "inbox", root / "scores"
        self.edit(inbox=self.inbox.location, output=self.output.location, retry_seconds=[0])

    def edit(self, **settings):
        edit_params(self.folder, nightly=settings)
        self.workspace = Workspace(self.folder)

    def run(self, **options):
        from pairflow.flows.nightly import nightly_flow

        return nightly_flow(str(self.folder), **options)

    def run_steps(self, model, rescore=False):
        """Far quicker than the flow."""
        workspace, record = self.workspace, RunManifest()
        with steps.start_run(workspace, places := Places.of(workspace)) as run:
            record.run = run.name
            record_start(workspace, places, record)
            run, pending = steps.plan_run(workspace, run, model, rescore, record)
            if pending:
                scorer = steps.load_for(run, model, lambda rows: None)
                outcome = scorer.score(pending, steps.scratch_folder(workspace), resume=False)
                steps.add_outcome(record, model, pending, outcome)
            save_record(workspace, places, record)
        return record

    def move(self, name, to, change=bytes):
        self.inbox.write(to, change(self.inbox.read(name)))
        self.inbox.delete(name)

    def manifests(self):
        return {each.input: each for each in list_manifests(self.workspace)}

    def scores(self, name):
        manifest = self.manifests()[name]
        content = self.output.read(manifest.scores)
        assert hashlib.sha256(content).hexdigest() == manifest.checksum
        return pd.read_parquet(io.BytesIO(content))

    def table(self):
        """The output as its users read it. It must have one format."""
        names = [e.name for e in self.output.entries() if "/_" not in f"/{e.name}"]
        if not names:
            return pd.DataFrame(columns=["id", "source"])
        (format,) = {name.rpartition(".")[2] for name in names}
        if format == "parquet" and not self.output.is_remote:
            return pd.read_parquet(self.output.location)
        return pd.concat(_READERS[format](io.BytesIO(self.output.read(name))) for name in names)

    def rows(self):
        return sorted(self.table()[["source", "id"]].itertuples(index=False, name=None))
