"""The one loop that trains every network."""

import copy
import math

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pairflow.errors import PairflowError
from pairflow.evaluation.calibration import sigmoid
from pairflow.evaluation.metrics import auc
from pairflow.models.batches import Batch, Batcher
from pairflow.models.blueprint import draw_blueprint
from pairflow.models.class_weights import ClassWeights
from pairflow.models.export import export_graph
from pairflow.models.exported import ExportedNetwork
from pairflow.models.model import Job
from pairflow.models.network import Network

_PLANNED_PAIRS = 200_000
_EPOCH_RANGE = (2, 15)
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
    _optimise(network, train, valid, job)
    exported = ExportedNetwork(export_graph(network, valid.batch(np.arange(2))), vocabularies)
    gap = np.abs(
        sigmoid(exported.logits(job.valid.inputs)) - sigmoid(predict(network, valid))
    ).max()
    if not gap <= _EXPORT_TOLERANCE:
        raise PairflowError(f"the exported network's scores are up to {gap:.2g} from PyTorch's")
    return exported


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        wanted = next((name for name, found in present.items() if found), "cpu")
    if not present.get(wanted, True):
        raise PairflowError(f"this machine has no {wanted} device. Set compute.device to auto.")
    return torch.device(wanted)


def _optimise(network: Network, train: Batcher, valid: Batcher, job: Job) -> None:
    """Leaves the network with the weights of its best epoch."""
    options, targets = job.candidate, job.train.targets.astype(np.float32)
    epochs = options.epochs or int(np.clip(_PLANNED_PAIRS // len(targets), *_EPOCH_RANGE))
    steps = epochs * math.ceil(len(targets) / options.batch_size)
    optimiser = torch.optim.AdamW(network.parameters(), options.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _one_cycle(step / steps))
    generator = np.random.default_rng(job.seed)
    weights = ClassWeights(options, targets)
    best_auc, best_epoch, best_state = -1.0, 0, {}
    for epoch in range(1, epochs + 1):
        network.train()
        losses = []
        for rows in train.training_order(options.batch_size, generator):
            logits = run(network, train.batch(rows))
            loss = binary_cross_entropy_with_logits(
                logits,
                logits.new_tensor(targets[rows]),
                pos_weight=logits.new_tensor(weights.positive),
            )
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            job.progress(schedule.last_epoch, steps)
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


def _one_cycle(done: float) -> float:
    """The learning rate as a share of its peak: up for a tenth of the way, then down."""
    return min(0.05 + done * 9.5, (1 - done) / 0.9)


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
