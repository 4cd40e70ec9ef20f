"""Training any architecture of the catalog."""

import pkgutil
from dataclasses import replace

from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.model import Job, Trained


def fit_model(job: Job) -> Trained:
    if not getattr(job.candidate, "search", None):
        return fit_once(job)
    from pairflow.models.training.search import search

    return search(job, fit_once)


def fit_once(job: Job) -> Trained:
    source = pkgutil.resolve_name(ARCHITECTURES[job.candidate.architecture].source)
    if not isinstance(source, type):
        return Trained(source(job), job.candidate)
    from pairflow.models.network import Network
    from pairflow.models.training.loop import train_network

    assert issubclass(source, Network)
    job = replace(job, train=source.examples(job))
    job = replace(job, candidate=source.settle(job))
    return Trained(train_network(source, job), job.candidate)
