"""Training any architecture of the catalog."""

import pkgutil
from dataclasses import replace
from typing import Any

from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.model import Job, Trained
from pairflow.models.options import Candidate


def fit_model(job: Job) -> Trained:
    if not getattr(job.candidate, "search", None):
        return fit_once(job)
    from pairflow.models.training.search import search

    return search(job, fit_once)


def fit_once(job: Job) -> Trained:
    source = _source(job.candidate)
    if not isinstance(source, type):
        return Trained(source(job), job.candidate)
    from pairflow.models.training.loop import train_network

    job = settle(job)
    return Trained(train_network(source, job), job.candidate)


def settle(job: Job) -> Job:
    """A network's job with its own kind of examples, and the options that follow from them."""
    kind = _source(job.candidate)
    job = replace(job, train=kind.examples(job))
    return replace(job, candidate=kind.settle(job))


def _source(candidate: Candidate) -> Any:
    """A `Network` class, or the function that fits the model."""
    return pkgutil.resolve_name(ARCHITECTURES[candidate.architecture].source)
