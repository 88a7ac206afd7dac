"""A stand-in for a GPU: tensors that say `meta`, hold values, and do not mix with the CPU's."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

FAR, CPU = torch.device("meta"), torch.device("cpu")
aten = torch.ops.aten
TAKE_CPU_INDICES = aten.index.Tensor, aten.index_put_.default, aten.index_put.default


class Far(torch.Tensor):
    def __new__(cls, values):
        layout = values.shape, values.stride(), values.storage_offset()
        with torch.inference_mode(False):
            self = cls._make_wrapper_subclass(cls, *layout, dtype=values.dtype, device=FAR)
        self.held = values
        return self

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, op, _, args=(), kwargs=None):
        return _run(op, args, kwargs or {})

    def tolist(self):
        return self.held.tolist()


def _run(op, args, kwargs):
    if op.overloadpacket is aten.to:  # whole, in inference mode
        with _Factories():
            return op.decompose(*args, **kwargs)
    judged = (args[0], *args[2:]) if op in TAKE_CPU_INDICES else (args, kwargs)
    tensors = [leaf for leaf in tree_leaves(judged) if isinstance(leaf, torch.Tensor)]
    far = any(isinstance(leaf, Far) for leaf in tree_leaves((args, kwargs)))
    if far and op is not aten.copy_.default:
        assert not any(t.ndim and t.is_cpu for t in tensors), f"{op} mixes two devices"
    if kwargs.get("device"):
        far, kwargs = kwargs["device"] == FAR, kwargs | {"device": CPU}
    plain, named = tree_map_only(Far, lambda tensor: tensor.held, (args, kwargs))
    result = op(*plain, **named)
    if op._schema.name.endswith("_") and op._schema.is_mutable:
        return args[0] if op._schema.returns else None
    return tree_map_only(torch.Tensor, Far, result) if far else result


class _Factories(TorchDispatchMode):
    def __torch_dispatch__(self, op, _, args=(), kwargs=None):
        return _run(op, args, kwargs or {})


class _Literals(TorchFunctionMode):
    """Torch would drop the values that it is asked to put on `meta`."""

    def __torch_function__(self, function, _, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.Tensor.new_tensor:
            function, args, kwargs = (
                torch.tensor,
                args[1:],
                {"device": args[0].device, "dtype": args[0].dtype} | kwargs,
            )
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == FAR:
            return function(*args, **kwargs | {"device": CPU}).to(FAR)
        if function is torch.Tensor.__setitem__ and not torch.is_tensor(args[2]):
            args = *args[:2], torch.tensor(args[2], dtype=args[0].dtype, device=CPU)
        if function in (torch.Tensor.__setitem__, torch.Tensor.__getitem__):
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            index = (torch.tensor(i, device=CPU) if isinstance(i, list) else i for i in index)
            args = args[0], tuple(index), *args[2:]
        return function(*args, **kwargs)


class Captured(TorchDispatchMode):
    """Refuses what a CUDA graph cannot hold: waiting for a value, and copies to or from the CPU."""

    def __torch_dispatch__(self, op, _, args=(), kwargs=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*op.tags}
        if op is aten.index.Tensor:
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        assert not waits and "linalg_eig" not in str(op), f"{op} waits for the device"
        result = op(*args, **(kwargs or {}))
        tensors = [t for t in tree_leaves((args, result)) if isinstance(t, torch.Tensor)]
        copies = op in (aten._to_copy.default, aten.copy_.default, aten.fill_.Tensor)
        assert not any(t.is_cpu and (copies or t.ndim) for t in tensors), f"{op} uses the CPU"
        return result


@contextmanager
def far_device():
    with _Factories(), _Literals():
        yield
