"""Keeps training's global settings out of the caller's program."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def torch_as_it_was() -> Iterator[None]:
    threads, precision = torch.get_num_threads(), torch.get_float32_matmul_precision()
    flushes = sys.float_info.min / 2 == 0  # torch has no way to ask
    try:
        with torch.random.fork_rng([]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_float32_matmul_precision(precision)
        torch.set_flush_denormal(flushes)
