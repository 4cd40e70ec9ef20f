"""Training any architecture of the catalog."""

import pkgutil

from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.model import Job, Model


def fit_model(job: Job) -> Model:
    source = pkgutil.resolve_name(ARCHITECTURES[str(job.candidate.architecture)].source)
    if not isinstance(source, type):
        return source(job)
    from pairflow.models.training import train_network

    return train_network(source, job)
