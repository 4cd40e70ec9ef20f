"""Where networks train, and how precisely."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pairflow.errors import PairflowError


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        wanted = next((name for name, found in present.items() if found), "cpu")
    if not present.get(wanted, True):
        raise PairflowError(f"this machine has no {wanted} device. Set compute.device to auto.")
    return torch.device(wanted)


@contextmanager
def quick_products() -> Iterator[None]:
    """Multiplies matrices in bfloat16 on processors that have it, which is enough to learn by."""
    before = torch.get_float32_matmul_precision()
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
