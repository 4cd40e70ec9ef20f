"""Where networks train, and how precisely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pairflow.errors import PairflowError

# PyTorch keeps buffers for each shape of batch, which take gigabytes at its default of 1,024.
# oneDNN's own cache stays that large: without it, half of a step goes into compiling kernels.
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        wanted = "cuda" if present["cuda"] else "cpu"  # MPS is untried, so it has to be asked for
    if not present.get(wanted, True):
        raise PairflowError(f"this machine has no {wanted} device. Set compute.device to auto.")
    return torch.device(wanted)


@contextmanager
def quick_products() -> Iterator[None]:
    """Multiplies matrices in bfloat16 on processors that have it, which is enough to learn by."""
    before = torch.get_float32_matmul_precision()
    if cpu_has_bfloat16():
        torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


@contextmanager
def half_precision(device: torch.device) -> Iterator[None]:
    """Keeps the activations in bfloat16 too, which pays only in large networks."""
    has_it = {"cpu": cpu_has_bfloat16, "cuda": lambda: torch.cuda.is_bf16_supported(False)}
    with (
        torch.autocast(device.type, torch.bfloat16, enabled=has_it.get(device.type, bool)()),
        # On short texts, the processor's fused attention takes longer than all the rest of a step.
        sdpa_kernel(SDPBackend.MATH) if device.type == "cpu" else nullcontext(),
    ):
        yield


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
