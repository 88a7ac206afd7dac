"""torch's global settings: ours while we work, and the caller's again afterwards."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_BACKENDS = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul  # type: ignore[attr-defined]


@contextmanager
def precision(fast_matmul: bool = False) -> Iterator[None]:
    """float32 arithmetic, as in an export; with `fast_matmul`, bfloat16 or TF32 products."""
    by_backend, dtype = [each.fp32_precision for each in _BACKENDS], torch.get_default_dtype()
    is_exact = set(by_backend) <= {"none", "ieee"} and not torch.is_autocast_enabled("cpu")
    if is_exact and dtype == torch.float32 and not fast_matmul:  # as it usually is, so be quick
        yield
        return
    try:
        overall = torch.get_float32_matmul_precision()
    except RuntimeError:  # it refuses once a backend's own switch has been used
        overall = "highest"
    torch.set_float32_matmul_precision("medium" if fast_matmul else "highest")
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast("cpu", enabled=False):
            yield
    finally:
        torch.set_default_dtype(dtype)
        torch.set_float32_matmul_precision(overall)
        for backend, setting in zip(_BACKENDS, by_backend, strict=True):
            backend.fp32_precision = setting


@contextmanager
def torch_settings(threads: int = 1, fast_matmul: bool = False) -> Iterator[None]:
    """Set torch up for a run. The caller's settings and random stream come back afterwards."""
    threads_before = torch.get_num_threads()
    flushed = sys.float_info.min / 2 == 0  # torch has no way to ask
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    # Once it has freed a block this large, glibc keeps smaller ones for reuse (mallopt(3), the
    # dynamic mmap threshold). Otherwise each step's tensors may fault their pages in anew.
    torch.empty(31 << 20, dtype=torch.uint8, device="cpu")
    try:
        with precision(fast_matmul), torch.random.fork_rng([]), torch.inference_mode(False):
            yield
    finally:
        torch.set_num_threads(threads_before)
        torch.set_flush_denormal(flushed)
