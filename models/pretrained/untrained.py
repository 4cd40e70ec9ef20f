"""A sentence encoder as it comes: the yardstick for what the labels add."""

import numpy as np

from pairflow.models.model import Job, Model
from pairflow.models.options import UntrainedOptions
from pairflow.models.pretrained.backbone import freeze_encoder
from pairflow.models.pretrained.defaults import choose_encoder
from pairflow.models.stored.cosine import Cosine
from pairflow.models.training.quantise import quantise

_FITTED_PAIRS = 300


def measure_encoder(job: Job[UntrainedOptions]) -> Model:
    texts = job.train.inputs.pairs.texts.seen()
    setting = job.candidate.model or job.workspace.settings.embed.encoder or "auto"
    source = job.workspace.locate_model(choose_encoder(setting, texts))
    model = Cosine(quantise(freeze_encoder(source, texts, trimmed=True)))
    if job.task.outputs == 1:
        return model
    # One number cannot name a class by itself.
    sample = job.train.take(np.unique(np.linspace(0, job.labelled - 1, _FITTED_PAIRS, dtype=int)))
    line = np.polyfit(model.logits(sample.inputs), sample.targets, 1)
    return Cosine(model.encoder, line.tolist())
