"""Runs a step as one native call: a compiled library on a CPU, a CUDA graph on a GPU.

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
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor, fx
from torch._subclasses.fake_tensor import is_fake
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

Step = Callable[[], object]

log = logging.getLogger(__name__)

_INDUCTOR_OPTIONS: dict[str, object] = {
    # Draw from torch's own generator, whose state a checkpoint holds.
    "fallback_random": True,
}


def cache_folder() -> Path:
    default = Path(torch.hub.get_dir()).parent / "faith"
    return Path(os.environ.get("FAITH_CACHE", default))


@cache
def _processor() -> str:
    """Compiled code is specific to the processor, and clusters share home folders."""
    return f"{platform.machine()} {sorted(torch.cpu.get_capabilities().items())}"


class _Undo(TorchDispatchMode):
    """Remembers what each real tensor held before its first in-place change."""

    def __init__(self) -> None:
        super().__init__()
        self.before: dict[Tensor, Tensor] = {}

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op._schema.is_mutable and not is_fake(args[0]) and args[0] not in self.before:
            with _disable_current_modes():
                self.before[args[0]] = args[0].detach().clone()
        return op(*args, **(kwargs or {}))

    def restore(self) -> None:
        for tensor, content in reversed(self.before.items()):
            tensor.detach().copy_(content)


def trace(step: Step) -> tuple[fx.GraphModule, list[Tensor]]:
    """The step's operations, gradients included, as a function of the tensors it touches."""
    from torch.fx.experimental.proxy_tensor import make_fx

    # Fake tracing really runs arithmetic that has no fake operand, such as `counter += 1`.
    with _Undo() as undo:
        traced = make_fx(lambda: step(), tracing_mode="fake", _allow_non_fake_inputs=True)()
    undo.restore()
    graph = fx.Graph()
    copies: dict[fx.Node, fx.Node] = {}
    inputs: dict[int, tuple[fx.Node, Tensor]] = {}
    for node in traced.graph.find_nodes(op="get_attr"):
        tensor = getattr(traced, str(node.target))
        if id(tensor) not in inputs:
            inputs[id(tensor)] = graph.placeholder(f"tensor{len(inputs)}"), tensor.detach()
        copies[node] = inputs[id(tensor)][0]
    graph.graph_copy(traced.graph, copies)
    graph.output(())
    for node in graph.nodes:
        node.meta.clear()
    return fx.GraphModule({}, graph), [tensor for _, tensor in inputs.values()]


def _compile(graph: fx.GraphModule, tensors: list[Tensor], path: Path) -> None:
    from torch._inductor import aot_compile

    with (
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
        warnings.catch_warnings(action="ignore"),
        torch.random.fork_rng([]),
        torch.no_grad(),
    ):
        library = Path(scratch, "step.so").absolute()
        options = _INDUCTOR_OPTIONS | {"aot_inductor.output_path": str(library)}
        aot_compile(graph, tuple(tensor.clone() for tensor in tensors), options=options)
        library.replace(path)


class Accelerator:
    """Wraps steps, and prepares each at its first call."""

    def __init__(self, device: str = "cpu", enabled: bool = True) -> None:
        self.cuda = torch.device(device).type == "cuda"
        self.enabled = enabled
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
        if not self.enabled:
            return step
        return self._capture(step) if self.cuda else self._load(step)

    def _load(self, step: Step) -> Step:
        graph, tensors = trace(step)
        layout = [(tensor.shape, tensor.stride(), tensor.dtype) for tensor in tensors]
        build = torch.__version__, _processor(), torch.get_num_threads(), _INDUCTOR_OPTIONS
        key = hashlib.sha256(repr((graph.code, layout, build)).encode()).hexdigest()[:32]
        path = cache_folder() / f"{key}.so"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                try:
                    _compile(graph, tensors, path)
                except RuntimeError as error:
                    # A full disk passes; going on uncompiled would change the run's rounding.
                    if (full := os.strerror(errno.ENOSPC)) in str(error):
                        raise OSError(errno.ENOSPC, full, str(path)) from None
                    reason = str(error).strip().splitlines()[0]
                    log.warning("Training uncompiled, which is slower. %s", reason)
                    self.enabled = False
                    return step
        runner = torch._C._aoti.AOTIModelContainerRunnerCpu(str(path.absolute()), 1)
        return partial(runner.run, tensors)

    def _capture(self, step: Step) -> Step:
        # Capture needs a real run first; undo it, so that resuming repeats no update.
        _, tensors = trace(step)
        before = [tensor.clone() for tensor in tensors]
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with torch.random.fork_rng([torch.cuda.current_device()]):
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                step()
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph, stream=stream):
                step()
        for tensor, saved in zip(tensors, before, strict=True):
            tensor.copy_(saved)
        return graph.replay
