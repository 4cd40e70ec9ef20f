"""The one loop that trains every network."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pairflow.errors import PairflowError
from pairflow.evaluation.calibration import sigmoid
from pairflow.evaluation.metrics import auc
from pairflow.models.batches import Batch, Batcher
from pairflow.models.blueprint import draw_blueprint
from pairflow.models.class_weights import ClassWeights
from pairflow.models.device import choose_device, quick_products
from pairflow.models.export import export_graph
from pairflow.models.exported import ExportedNetwork
from pairflow.models.model import Job
from pairflow.models.network import Network
from pairflow.models.optimiser import Optimiser
from pairflow.models.pretraining import pretrain

_EXPORT_TOLERANCE = 1e-4


def train_network(kind: type[Network], job: Job) -> ExportedNetwork:
    torch.set_num_threads(job.threads)
    torch.manual_seed(job.seed)
    blueprint, vocabularies = draw_blueprint(kind, job)
    network = kind(blueprint).to(choose_device(job.device))
    train, valid = (
        Batcher(examples.inputs, vocabularies, kind.uses_features)
        for examples in (job.train, job.valid)
    )
    with quick_products():
        _optimise(network, train, valid, job)
    exported = ExportedNetwork(export_graph(network, valid.batch(np.arange(2))), vocabularies)
    gap = np.abs(
        sigmoid(exported.logits(job.valid.inputs)) - sigmoid(predict(network, valid))
    ).max()
    if not gap <= _EXPORT_TOLERANCE:
        raise PairflowError(f"the exported network's scores are up to {gap:.2g} from PyTorch's")
    return exported


def _optimise(network: Network, train: Batcher, valid: Batcher, job: Job) -> None:
    """Leaves the network with the weights of its best epoch."""
    options, targets = job.candidate, job.train.targets.astype(np.float32)
    epochs = options.epochs or _epochs_for(len(targets))
    steps = epochs * math.ceil(len(targets) / options.batch_size)
    early_steps = round(options.pretraining * steps)
    generator = np.random.default_rng(job.seed)

    def progress(done: int) -> None:
        job.progress(done, early_steps + steps)

    if early_steps:
        pretrain(network, train, options.batch_size, early_steps, generator, progress)
    optimiser = Optimiser(network.parameters(), options.learning_rate, steps)
    weights = ClassWeights(options, targets)
    best_auc, best_epoch, best_state = -1.0, 0, {}
    for epoch in range(1, epochs + 1):
        network.train()
        losses = []
        for rows in train.training_order(options.batch_size, generator):
            learn = partial(_add_gradients, network, train.batch(rows), targets[rows], weights)
            losses.append(learn())
            if options.adversarial and epoch > 1:  # the first epoch has nothing to overfit yet
                with _vectors_made_worse(network, options.adversarial):
                    learn()
            optimiser.step()
            progress(early_steps + optimiser.done)
        valid_logits = predict(network, valid)
        if not np.isfinite(valid_logits).all():
            raise PairflowError(f"training diverged in epoch {epoch}. Lower learning_rate.")
        valid_auc = auc(job.valid.targets, valid_logits)
        job.record({"epoch": epoch, "loss": float(np.mean(losses)), "valid_auc": valid_auc})
        weights.update(job.valid.targets, valid_logits)
        if valid_auc >= best_auc:
            best_auc, best_epoch, best_state = valid_auc, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= options.patience:
            break
    network.load_state_dict(best_state)


def _epochs_for(pairs: int) -> int:
    """25 for 500 pairs, 6 for 30,000 and 2 for 500,000."""
    return int(np.clip(round(190 / pairs ** (1 / 3)), 2, 25))


def _add_gradients(
    network: Network, batch: Batch, targets: np.ndarray, weights: ClassWeights
) -> float:
    logits = run(network, batch)
    loss = binary_cross_entropy_with_logits(
        logits, logits.new_tensor(targets), pos_weight=logits.new_tensor(weights.positive)
    )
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


def run(network: Network, batch: Batch) -> torch.Tensor:
    device = next(network.parameters()).device
    return network(**{name: torch.from_numpy(array).to(device) for name, array in batch.items()})


@torch.no_grad()
def predict(network: Network, batcher: Batcher) -> np.ndarray:
    network.eval()
    logits = np.empty(len(batcher.lengths), dtype=np.float32)
    for rows in batcher.scoring_order():
        logits[rows] = run(network, batcher.batch(rows)).cpu().numpy()
    return logits
