"""Runs a step as one native call, either compiled or as a replay of torch's usual kernels.

A step takes no arguments and returns nothing. It reads and writes tensors that were allocated
beforehand, in place and with fixed shapes. Python values it reads are frozen at its first call.
"""

import errno
import hashlib
import logging
import os
import platform
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch
from filelock import FileLock

Step = Callable[[], object]

log = logging.getLogger(__name__)

ONEDNN_CALL_COST = 2**20
"""The multiplications that a matrix product needs before oneDNN repays its cost for each call."""


def cache_folder() -> Path:
    default = Path(torch.hub.get_dir()).parent / "faith"
    return Path(os.environ.get("FAITH_CACHE", default))


@cache
def _processor() -> str:
    """Compiled code is specific to the processor, and clusters share home folders."""
    return f"{platform.machine()} {sorted(torch.cpu.get_capabilities().items())}"


def _sha256(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


def _is_whole(library: Path, checksum: Path) -> bool:
    """Loading a damaged library can crash the process, so it is checked first."""
    if not (library.exists() and checksum.exists()):
        return False
    if not (whole := _sha256(library) == checksum.read_bytes()):
        log.warning("%s is damaged. Compiling it again.", library)
    return whole


def _onednn_is_quicker(products: list[int]) -> bool:
    """MKL, torch's usual library, runs at half of oneDNN's speed on AMD's AVX-512 processors."""
    has = torch.cpu.get_capabilities()
    suits = "AMD" in has.get("cpu_name", "") and has.get("avx512_f") and not has.get("amx_bf16")
    return bool(suits) and sum(products) > ONEDNN_CALL_COST * len(products)


def _through_onednn(step: Step) -> Step:
    """Allowing bfloat16 selects oneDNN, which without AMX still multiplies in float32."""
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]

    def run() -> None:
        before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
        try:
            step()
        finally:
            matmul.fp32_precision = before

    return run


class Accelerator:
    """Wraps steps, and prepares each at its first call."""

    def __init__(self, device: str = "cpu", enabled: bool = True, replay: bool = False) -> None:
        """`enabled` compiles steps. With `replay`, those that are not compiled are replayed.

        A replay takes only a moment to prepare, and gives the same bytes as the plain step.
        """
        self.cuda = torch.device(device).type == "cuda"
        self.enabled, self.replay = enabled, replay
        self.seconds = 0.0
        """Spent preparing steps so far."""

    def __call__(self, step: Step) -> Step:
        prepared: Step | None = None

        def run() -> None:
            nonlocal prepared
            if prepared is None:
                started = time.perf_counter()
                prepared = self._prepare(step)
                self.seconds += time.perf_counter() - started
            prepared()

        return run

    def _prepare(self, step: Step) -> Step:
        if not (self.enabled or self.replay):
            return step
        try:
            if self.cuda:
                return self._capture(step)
            return self._load(step) if self.enabled else self._record(step)
        except Exception as error:
            # A full disk passes; going on uncompiled would change the run's rounding.
            if (full := os.strerror(errno.ENOSPC)) in str(error):
                raise OSError(errno.ENOSPC, full, str(cache_folder())) from None
            reason = (str(error).strip() or repr(error)).splitlines()[0]
            log.warning("Training uncompiled, which is slower. %s", reason)
            self.enabled, self.replay = False, self.enabled
            return self._prepare(step)

    def _record(self, step: Step) -> Step:
        from faith.learning import torch_internals as internals

        return internals.replayable(*internals.trace(step)[:2])

    def _load(self, step: Step) -> Step:
        from faith.learning import torch_internals as internals

        graph, tensors, products = internals.trace(step, for_cpu=True)
        graph = internals.with_gapless_draws(graph)
        layout = [(tensor.shape, tensor.stride(), tensor.dtype) for tensor in tensors]
        build = torch.__version__, _processor(), torch.get_num_threads(), internals.INDUCTOR_OPTIONS
        key = hashlib.sha256(repr((graph.code, layout, build)).encode()).hexdigest()[:32]
        path = cache_folder() / f"{key}.so"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not _is_whole(path, checksum := path.with_suffix(".sha256")):
                with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                    internals.compile_library(graph, tensors, built := Path(scratch, "step.so"))
                    checksum.write_bytes(_sha256(built))
                    built.replace(path)
        library = internals.load_library(path, tensors)
        return _through_onednn(library) if _onednn_is_quicker(products) else library

    def _capture(self, step: Step) -> Step:
        from faith.learning import torch_internals as internals

        traced, tensors, _ = internals.trace(step)
        if self.enabled:
            step = internals.compile_kernels(internals.with_gapless_draws(traced), tensors)
        # Capture needs a real run first; undo it, so that resuming repeats no update.
        before = [tensor.clone() for tensor in tensors]
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        try:
            with torch.random.fork_rng([torch.cuda.current_device()]):
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    step()
                torch.cuda.current_stream().wait_stream(stream)
                with torch.cuda.graph(graph, stream=stream):
                    step()
        finally:
            for tensor, saved in zip(tensors, before, strict=True):
                tensor.copy_(saved)
        return graph.replay
