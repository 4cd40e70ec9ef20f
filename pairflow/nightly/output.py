"""Bringing the scores that exist in line with the inbox and the settings, without the model."""

import tempfile
from contextlib import suppress
from pathlib import Path

from pairflow.data.labels import LabelKind
from pairflow.data.writer import EXTENSIONS
from pairflow.errors import InputError
from pairflow.nightly.columns import COLUMNS_FILE, Columns
from pairflow.nightly.inbox import Survey
from pairflow.nightly.journal import Change
from pairflow.nightly.layout import Layout, label_kind_of, read_scores
from pairflow.progress import Progress, watched
from pairflow.scoring.manifests import (
    FORMAT_VERSION,
    LABEL_KINDS,
    FileManifest,
    Listed,
    at_once,
    layout_code,
    output_name,
    printable,
)
from pairflow.settings.operations import JobName
from pairflow.storage.lease import Lease


def align_output(survey: Survey, lease: Lease, least: Layout, scratch: Path) -> Layout:
    """Returns the layout that all scores then have: `least`, with labels and columns for all."""
    _adopt_strays(survey)
    held = Columns.of(survey.places.output)
    columns = _for_job(survey, held, least.columns.job)
    columns = columns.widened(least.columns.of_faq, survey.places.keep)
    kept = [each for each in survey.listed if each not in survey.spare]
    unknown = survey.read(each for each in kept if not each.state)
    at_once(lambda manifest: _find_label_kind(survey, manifest, scratch), unknown.values())
    kinds: list[LabelKind | None] = [least.column_kind, *(each.label_kind for each in kept)]
    kinds += [manifest.label_kind for manifest in unknown.values()]
    layout = Layout(least.format, max(filter(None, kinds), key=LABEL_KINDS.index), columns)
    widens = columns != held
    code = layout_code(layout.format, layout.column_kind)
    outdated = survey.read(
        each
        for each in kept
        if each in survey.found_again
        or not each.stamp
        or ((widens or each.layout != code) and not each.failed)
    )
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        change = Change(Path(folder))
        for each, manifest in survey.read(survey.spare).items():
            change.delete(each.name, manifest.scores)
        for each in watched(outdated, len(outdated), Progress("updating scores", "files").watch):
            _rewrite(survey, each, layout, change, widens)
        if widens:
            change.write(COLUMNS_FILE, columns.model_dump_json().encode())
        change.commit(lease, "align")
    if outdated or survey.spare:
        survey.list_manifests()
    return layout


def _for_job(survey: Survey, held: Columns, job: JobName) -> Columns:
    """An output holds one job's rows, or it would not read as one table."""
    if held.job == job:
        return held
    if not all(each.failed for each in survey.listed):
        raise InputError(
            f"{survey.places.output.location} holds the results of the job {held.job}, and "
            f"nightly.job is {job}. Give this job another nightly.output."
        )
    survey.spare |= {*survey.listed}  # they may have failed only for being another job's
    return Columns(job=job)


def _adopt_strays(survey: Survey) -> None:
    """Scores that lost their manifest: by hand, or in format 1 to a kill or a failed input."""
    old = survey.read(each for each in survey.listed if not each.stamp).values()
    scored = {each.key for each in survey.listed if not each.failed}
    inputs = {printable(entry.name) for key, entry in survey.files.items() if key not in scored}
    if not (inputs := inputs | {manifest.input for manifest in old}):
        return
    present = {entry.name for entry in survey.places.output.entries(lambda name, cause: None)}
    present -= {manifest.scores for manifest in old}
    scored |= {
        output_name(file.entry.name) for m, file in survey.found_again.items() if not m.failed
    }
    for name in sorted(inputs):
        key = output_name(name)
        for scores in sorted(
            {f"{n}.{format}" for n in (name, key) for format in EXTENSIONS} & present
        ):
            survey.listed.append(stray := Listed("", key, "", content=scores))
            inbox = survey.places.inbox_name
            survey.manifests[stray] = FileManifest(inbox=inbox, input=name, scores=scores)
            if key in scored:
                survey.spare.add(stray)
            scored.add(key)


def _find_label_kind(survey: Survey, manifest: FileManifest, scratch: Path) -> None:
    manifest.label_kind, name = "binary", str(manifest.scores)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        if survey.places.output.fetch(name, path := Path(folder, "scores")):
            with suppress(ValueError, KeyError):  # rewriting them reports it
                manifest.label_kind = label_kind_of(read_scores(path, name.rpartition(".")[2]))


def _rewrite(survey: Survey, listed: Listed, layout: Layout, change: Change, widens: bool) -> None:
    output, old = survey.places.output, survey.manifests[listed]
    new = old.model_copy(update={"format_version": FORMAT_VERSION})
    if file := survey.found_again.get(listed):
        new.input, new.inbox = printable(file.entry.name), survey.places.inbox_name
        new.etag, new.stamp = file.etag, file.entry.stamp
        new.content = file.digests[0] if file.digests else old.content
        new.failure = old.failure and old.failure.replace(old.input, new.input, 1)
    scores = None
    if old.scores:
        layout.name_scores(new)
        differs = widens or (new.scores, new.column_kind) != (old.scores, old.column_kind)
        # Scores may have been taken away, which does not have their input scored again.
        if differs and output.fetch(old.scores, fetched := change.new_file()):
            tables = read_scores(fetched, old.scores.rpartition(".")[2])
            try:
                layout.write(tables, scores := change.new_file(), new)
            except ValueError, KeyError:
                raise InputError(
                    f"{output.locate(old.scores)} is damaged. Restore it, or delete it and its "
                    "manifest to have its input scored again."
                ) from None
            fetched.unlink()
    stays = new.scores == old.scores and new.column_kind == (old.column_kind or old.label_kind)
    change.delete(listed.name, None if stays else old.scores)
    change.add(new, scores)
