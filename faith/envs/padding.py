"""Lets a function of a varying number of rows be compiled, which needs fixed shapes."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from faith.envs.base import Prepare


class Padded:
    """`function` must treat each row alone. Beyond `capacity` rows, it is called as it is.

    The results are overwritten by the next call.
    """

    def __init__(
        self, function: Callable[..., Sequence[Tensor]], capacity: int, prepare: Prepare
    ) -> None:
        self.function, self.capacity, self.run = function, capacity, prepare(self._run)
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []

    def _run(self) -> None:
        for output, values in zip(self.outputs, self.function(*self.inputs), strict=True):
            output.copy_(values)

    @torch.inference_mode(False)  # whose tensors cannot be traced
    @torch.no_grad()
    def __call__(self, *arguments: Tensor) -> Sequence[Tensor]:
        if (rows := len(arguments[0])) > self.capacity:
            return self.function(*arguments)
        if not self.inputs:
            self.inputs = [each[:1].repeat_interleave(self.capacity, 0) for each in arguments]
            # Or a resumed run would draw once more than a whole one.
            with torch.random.fork_rng([self.inputs[0].device] * self.inputs[0].is_cuda):
                self.outputs = [each.contiguous().clone() for each in self.function(*self.inputs)]
        for padded, values in zip(self.inputs, arguments, strict=True):
            padded[:rows] = values
        self.run()
        return [output[:rows] for output in self.outputs]
