"""Tracing and compiling a step. All our uses of torch's private APIs are here.

`accelerate.py` imports this at a step's first call, and trains uncompiled if anything fails.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, fx
from torch._subclasses.fake_tensor import is_fake
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

INDUCTOR_OPTIONS: dict[str, object] = {
    # Draw from torch's own generator, whose state a checkpoint holds.
    "fallback_random": True,
}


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


def trace(step: Callable[[], object]) -> tuple[fx.GraphModule, list[Tensor]]:
    """The step's operations, gradients included, as a function of the tensors it touches."""
    # Fake tracing really runs arithmetic that has no fake operand, such as `counter += 1`.
    undo = _Undo()
    try:
        with undo:
            traced = make_fx(lambda: step(), tracing_mode="fake", _allow_non_fake_inputs=True)()
    finally:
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


def compile_library(graph: fx.GraphModule, tensors: list[Tensor], path: Path) -> None:
    from torch._inductor import aot_compile

    options = INDUCTOR_OPTIONS | {"aot_inductor.output_path": str(path.absolute())}
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]), torch.no_grad():
        aot_compile(graph, tuple(tensor.clone() for tensor in tensors), options=options)


def load_library(path: Path, tensors: list[Tensor]) -> Callable[[], object]:
    runner = torch._C._aoti.AOTIModelContainerRunnerCpu(str(path.absolute()), 1)
    return partial(runner.run, tensors)
