"""Tracing and compiling a step. All our uses of torch's private APIs are here.

`accelerate.py` imports this at a step's first call, and trains uncompiled if anything fails.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx
from torch._prims_common import clone_preserve_strides
from torch._subclasses.fake_tensor import is_fake
from torch.fx.experimental.proxy_tensor import make_fx
from torch.jit import _trace
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

INDUCTOR_OPTIONS: dict[str, object] = {
    # Draw from torch's own generator, whose state a checkpoint holds.
    "fallback_random": True,
}
THIN_INNER, THIN_OUTER = 4, 2
"""A matrix product this narrow is quicker as plain arithmetic."""
WIDE = 96
"""One this wide repays a conversion to bfloat16."""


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


def _thin_product(left: Tensor, right: Tensor) -> Any:
    """A matrix product as plain arithmetic, which fuses with what comes before and after it."""
    (rows, inner), columns = left.shape, right.shape[1]
    if inner <= THIN_INNER:
        return sum(left[:, k, None] * right[k] for k in range(inner))
    if rows <= THIN_OUTER:
        return torch.stack([(row[:, None] * right).sum(0) for row in left])
    if columns <= THIN_OUTER:
        return torch.stack([(left * column).sum(1) for column in right.T], 1)
    return NotImplemented


def _cpu_product(left: Tensor, right: Tensor) -> Any:
    """`fast_matmul` allows bfloat16, but torch takes that up by itself only with AMX."""
    has, sizes = torch.cpu.get_capabilities(), (*left.shape, right.shape[1])
    is_allowed = torch.backends.mkldnn.matmul.fp32_precision == "bf16"  # type: ignore[attr-defined]
    suits = has.get("avx512_bf16") and not has.get("amx_bf16") and min(sizes) >= WIDE
    if is_allowed and suits and left.dtype == torch.float32:
        return (left.bfloat16() @ right.bfloat16()).float()
    return _thin_product(left, right)


class Trace(NamedTuple):
    graph: fx.GraphModule
    tensors: list[Tensor]  # the graph's arguments
    products: list[int]  # the multiplications in each matrix product


def trace(step: Callable[[], object], for_cpu: bool = False) -> Trace:
    """The step's operations, gradients included, as a function of the tensors it touches."""
    rewrites = {torch.ops.aten.mm.default: _cpu_product} if for_cpu else {}
    # Fake tracing really runs arithmetic that has no fake operand, such as `counter += 1`.
    undo = _Undo()
    try:
        with undo:
            traced = make_fx(lambda: step(), rewrites, "fake", _allow_non_fake_inputs=True)()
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
    products = [
        node.meta["val"].numel() * node.all_input_nodes[0].meta["val"].shape[1]
        for node in traced.graph.find_nodes(op="call_function", target=torch.ops.aten.mm.default)
    ]
    for node in graph.nodes:
        node.meta.clear()
    return Trace(fx.GraphModule({}, graph), [tensor for _, tensor in inputs.values()], products)


def with_gapless_draws(graph: fx.GraphModule) -> fx.GraphModule:
    """Draw into a tensor without gaps, and copy from there.

    After `uniform_` and its kind on a slice, compiled code reads past the end of what was drawn.
    """
    aten = torch.ops.aten
    for node in list(graph.graph.nodes):
        op: Any = node.target
        if torch.Tag.nondeterministic_seeded in getattr(op, "tags", ()) and op._schema.is_mutable:
            target, *rest = node.args
            with graph.graph.inserting_before(node):
                dense: dict[str, Any] = {"memory_format": torch.contiguous_format}
                whole = graph.graph.call_function(aten.empty_like.default, (target,), dense)
                drawn = graph.graph.call_function(op, (whole, *rest), node.kwargs)
            node.target, node.args, node.kwargs = aten.copy_.default, (target, drawn), {}
    graph.recompile()
    return graph


def _stand_ins(tensors: list[Tensor]) -> tuple[Tensor, ...]:
    """Compiled code reads memory as its examples were laid out, and `clone` would close gaps."""
    return tuple(map(clone_preserve_strides, tensors))


def compile_library(graph: fx.GraphModule, tensors: list[Tensor], path: Path) -> None:
    from torch._inductor import aot_compile

    options = INDUCTOR_OPTIONS | {"aot_inductor.output_path": str(path.absolute())}
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]), torch.no_grad():
        aot_compile(graph, _stand_ins(tensors), options=options)


def compile_kernels(graph: fx.GraphModule, tensors: list[Tensor]) -> Callable[[], object]:
    """For a GPU. Inductor caches them itself."""
    from torch import _inductor

    # Kernels that are chosen by timing would round differently from one run to the next.
    options = INDUCTOR_OPTIONS | {"deterministic": True}
    own_draws = torch.random.fork_rng([torch.cuda.current_device()])
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), own_draws:
        compiled = _inductor.compile(graph, list(_stand_ins(tensors)), options)
    return partial(torch.no_grad()(compiled), *tensors)


def load_library(path: Path, tensors: list[Tensor]) -> Callable[[], object]:
    runner = torch._C._aoti.AOTIModelContainerRunnerCpu(str(path.absolute()), 1)
    return partial(runner.run, tensors)


def replayable(graph: fx.GraphModule, tensors: list[Tensor]) -> Callable[[], object]:
    """The graph in TorchScript's interpreter, which calls torch's usual kernels from C++."""
    copies = [tensor.clone() for tensor in tensors]
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]), torch.no_grad():
        script = _trace.trace(lambda *each: (graph(*each), each[0])[1], copies, check_trace=False)

    def run() -> None:
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            script(*tensors)

    return run
