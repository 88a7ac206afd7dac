"""A controller as one ONNX file."""

import json
import logging
import warnings

import torch
from onnx.helper import set_model_props
from torch import Tensor, nn

from faith.deploy import model_file
from faith.envs.base import Interface
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.learning.agent import Agent, Shield


class _Deployed(nn.Module):
    def __init__(self, agent: Agent, interface: Interface) -> None:
        super().__init__()
        self.agent, self.interface = agent, interface

    def forward(self, obs: Tensor) -> Tensor:
        return self.interface.native_action(self.agent(self.interface.features(obs)))


class _FilterAlone(nn.Module):
    def __init__(self, shield: Shield, spaces: Spaces) -> None:
        super().__init__()
        self.shield, self.spaces = shield, spaces

    def forward(self, obs: Tensor, nominal: Tensor) -> Tensor:
        return self.spaces.native_action(self.shield(obs, self.spaces.unit_action(nominal)))


def to_onnx(agent: Agent, interface: Interface, metadata: dict[str, str]) -> bytes:
    """float32 `obs [N, O]` to `action [N, A]`: deterministic, shielded, all scaling inside."""
    if not agent.shield.exportable:
        raise FaithError(f"{type(agent.shield).__name__} is not feedforward, so it has no export.")
    described = {key: json.dumps(value) for key, value in interface.describe().items()}
    return _export(_Deployed(agent, interface), {"obs": interface.obs_size}, metadata | described)


def filter_to_onnx(shield: Shield, spaces: Spaces, metadata: dict[str, str]) -> bytes:
    inputs = {"obs": spaces.obs_size, "nominal": len(spaces.low)}
    return _export(_FilterAlone(shield, spaces), inputs, metadata)


def _export(module: nn.Module, widths: dict[str, int], metadata: dict[str, str]) -> bytes:
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            tuple(torch.zeros(2, width) for width in widths.values()),
            input_names=list(widths),
            output_names=["action"],
            dynamic_shapes=({0: torch.export.Dim("N")},) * len(widths),
            opset_version=model_file.OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph, model.ir_version = model.graph, model_file.IR_VERSION
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        # That IR version has no such field, and these hold the paths of the exporting machine.
        part.ClearField("metadata_props")
    set_model_props(model, {model_file.CHECKSUM_KEY: model_file.BLANK_CHECKSUM} | metadata)
    return model_file.sealed(model.SerializeToString())
