"""A controller as one ONNX file."""

import json
import logging
import warnings

import torch
from torch import Tensor, nn

from faith.envs.base import Interface
from faith.errors import FaithError
from faith.learning.agent import Agent


class _Deployed(nn.Module):
    def __init__(self, agent: Agent, interface: Interface) -> None:
        super().__init__()
        self.agent, self.interface = agent, interface

    def forward(self, obs: Tensor) -> Tensor:
        return self.interface.native_action(self.agent(self.interface.features(obs)))


def to_onnx(agent: Agent, interface: Interface, metadata: dict[str, str]) -> bytes:
    """float32 `obs [N, O]` to `action [N, A]`: deterministic, shielded, all scaling inside."""
    if not agent.shield.exportable:
        raise FaithError(f"{type(agent.shield).__name__} is not feedforward, so it has no export.")
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    example = torch.zeros(2, interface.obs_size)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Deployed(agent, interface).eval(),
            (example,),
            input_names=["obs"],
            output_names=["action"],
            dynamic_shapes=({0: torch.export.Dim("N")},),
            verbose=False,
        )
    assert program is not None
    described = {key: json.dumps(value) for key, value in interface.describe().items()}
    program.model.metadata_props.update(metadata | described)
    for node in program.model.graph:
        # These hold stack traces, with the paths of the exporting machine.
        node.metadata_props.clear()
    return program.model_proto.SerializeToString()
