"""Amazon FAR's trained walker, as a function from our features to our actions."""

from collections.abc import Callable

import torch
from torch import Tensor

from faith.errors import FaithError
from faith.tasks.g1 import assets
from faith.tasks.g1.avoid import Avoid
from faith.tasks.g1.sensing import FEATURES

ACTION_SCALE = 0.25
"""Radians from the default pose for each unit of the teacher's action."""
INPUT_SIZE = 100


def load(content: bytes) -> Callable[[Tensor], Tensor]:
    """The network in an ONNX file, tried once."""
    from onnx.reference import ReferenceEvaluator

    def run(inputs: Tensor) -> Tensor:
        feed = {network.input_names[0]: inputs.cpu().numpy()}
        (action,) = network.run(None, feed)
        return torch.from_numpy(action).to(inputs)

    try:
        network = ReferenceEvaluator(content)
        usable = run(torch.zeros(2, INPUT_SIZE, device="cpu")).shape == (2, Avoid.action_size)
    except Exception:  # protobuf, onnx and NumPy each have their own
        usable = False
    if not usable:
        raise FaithError(
            f"The teacher must be an ONNX network from {INPUT_SIZE} inputs to 29 actions."
        )
    return run


def walker(env: Avoid) -> Callable[[Tensor], Tensor]:
    network, span = load(assets.TEACHER.read()), env.sensing.span

    def act(obs: Tensor) -> Tensor:
        seen = {name: obs[:, columns] for name, columns in FEATURES.items()}
        cosine, sine = seen["phase"].split(1, dim=1)
        inputs = [
            seen["last_action"] * span / ACTION_SCALE,
            0.25 * seen["spin"],
            seen["command"].roll(1, dims=1),  # the yaw rate first
            cosine,
            -cosine,  # the other leg is half a cycle behind
            seen["offsets"] * span,
            0.05 * seen["speeds"],
            seen["gravity"],
            sine,
            -sine,
        ]
        return (ACTION_SCALE * network(torch.cat(inputs, dim=1)) / span).clamp(-1, 1)

    return act
