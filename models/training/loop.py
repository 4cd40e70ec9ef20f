"""The one loop that trains every network."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import torch

from pairflow.errors import PairflowError
from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.model import Job, Model
from pairflow.models.network import Network
from pairflow.models.options import (
    MOST_PRETRAINING_STEPS,
    EsimOptions,
    GradientOptions,
    TextOptions,
)
from pairflow.models.stored.batches import Batcher, Encoding
from pairflow.models.training.class_weights import ClassWeights
from pairflow.models.training.device import choose_device, quick_products
from pairflow.models.training.export import run, sample_rows
from pairflow.models.training.optimiser import Optimiser
from pairflow.models.training.pretraining import pretrain
from pairflow.models.training.quantise import quantise_if_harmless
from pairflow.models.training.warm_start import inherit
from pairflow.pair_tasks.task import Task

_PAIRS_OF_NOISE = 2.5
# The fewer the pairs, the harder the weights are drawn back to the parent's.
_PAIRS_IN_THE_PRIOR = 5


def train_network(kind: type[Network], job: Job[GradientOptions]) -> Model:
    """The job's options are settled."""
    torch.set_num_threads(job.threads)
    torch.manual_seed(job.seed)
    device = choose_device(job.device)
    network, encoding = kind.build(job)
    if heir := inherit(job, network, encoding):
        (network, encoding), job = heir, _as_heir(job)
        job.say("it starts from the parent's weights")
    train, valid = (
        encoding.batcher(examples.inputs, kind.input_names()) for examples in (job.train, job.valid)
    )
    train.jitter = max(train.jitter, kind.least_jitter)
    if job.averaged:
        _average(network.to(device), [cast(_Unexported, each).network for each in job.averaged])
    else:
        with quick_products():
            _optimise(network.to(device), train, valid, job, is_heir=bool(heir))
    if not job.is_kept:
        return cast(Model, _Unexported(network, encoding))
    model = network.export(encoding, [valid.batch(rows) for rows in sample_rows(valid.lengths)])
    return quantise_if_harmless(model, job) if model.is_heavy else model


def _as_heir(job: Job) -> Job:
    assert job.parent
    options, effort = job.candidate, job.parent.effort
    changes = {"epochs": options.epochs * effort, "learning_rate": options.learning_rate * effort}
    return replace(job, candidate=options.model_copy(update=changes))


@dataclass(frozen=True)
class _Unexported:
    network: Network
    encoding: Encoding

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.network.predict(self.encoding.batcher(inputs, self.network.input_names()))


def _average(network: Network, tuned: list[Network]) -> None:
    """Networks tuned from one start stay close enough for this (Wortsman et al., 2022)."""
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            weights.data = torch.stack([each.get_parameter(name).data for each in tuned]).mean(0)


def _optimise(
    network: Network, train: Batcher, valid: Batcher, job: Job[GradientOptions], *, is_heir: bool
) -> None:
    """Leaves the network with the weights of its best epoch."""
    options, targets = job.candidate, job.train.targets.astype(np.float32)
    epochs, batch_size = options.epochs, options.batch_size
    assert epochs and batch_size
    steps = math.ceil(epochs * math.ceil(len(targets) / batch_size))
    pretraining = options.pretraining if isinstance(options, EsimOptions) and not is_heir else 0
    adversarial = options.adversarial if isinstance(options, TextOptions) else 0
    early_steps = min(round(pretraining * steps), MOST_PRETRAINING_STEPS)
    generator = np.random.default_rng(job.seed)

    def progress(done: int) -> None:
        job.progress(done, early_steps + steps)

    if early_steps:
        pretrain(network, train, batch_size, early_steps, generator, progress)
    shares = {parameter: network.rate_share(name) for name, parameter in network.named_parameters()}
    prior = _PAIRS_IN_THE_PRIOR / (_PAIRS_IN_THE_PRIOR + len(targets)) if is_heir else 0
    optimiser = Optimiser(shares, options.learning_rate, steps, prior)
    weights = ClassWeights(options, targets)
    best_quality, best_epoch, best_state = -np.inf, 0, {}
    questions = job.valid.inputs.pairs.a
    units = len(np.unique(questions) if job.task.held_out_by_question else questions)
    for epoch in range(1, math.ceil(epochs) + 1):
        network.train()
        losses = []
        for rows in train.training_order(batch_size, generator)[: steps - optimiser.done]:
            batch, wanted = train.batch(rows, generator), targets[rows]
            learn = partial(_add_gradients, network, job.task, batch, wanted, weights.of(wanted))
            losses.append(learn())
            if adversarial and (epoch > 1 or is_heir):  # the first epoch has nothing to overfit yet
                with _vectors_made_worse(network, adversarial):
                    learn()
            optimiser.step()
            progress(early_steps + optimiser.done)
        valid_logits = network.predict(valid)
        if not np.isfinite(valid_logits).all():
            raise PairflowError(f"training diverged in epoch {epoch}. Lower learning_rate.")
        quality = job.quality(job.task.link(valid_logits))
        job.record({"epoch": epoch, "loss": float(np.mean(losses)), "valid_quality": quality})
        weights.update(job.valid.targets, valid_logits)
        # A later epoch has learned more, so it is kept unless it is worse by more than a few pairs.
        if quality >= best_quality - _PAIRS_OF_NOISE / units:
            best_quality, best_epoch = max(quality, best_quality), epoch
            best_state = copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= options.patience:
            break
    network.load_state_dict(best_state)


def _add_gradients(
    network: Network, task: Task, batch: Batch, targets: np.ndarray, weights: np.ndarray
) -> float:
    with network.precision():
        outputs = run(network, batch).float()
    losses = network.losses(task, outputs, outputs.new_tensor(targets))
    loss = (losses * outputs.new_tensor(weights)).mean()
    loss.backward()
    return loss.item()


@contextmanager
def _vectors_made_worse(network: Network, distance: float) -> Iterator[None]:
    """Moves the token vectors up their gradient for a while (Miyato et al., 2017)."""
    tables = [layer.weight for layer in network.modules() if isinstance(layer, torch.nn.Embedding)]
    moves = [(t, distance * t.grad / (t.grad.norm() + 1e-9)) for t in tables if t.grad is not None]
    for table, move in moves:
        table.data += move
    yield
    for table, move in moves:
        table.data -= move
