"""A controller as one ONNX file."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError
from onnx.helper import set_model_props
from torch import Tensor, nn

from faith.deploy import model_file
from faith.envs.base import Interface
from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.learning.agent import Agent, Shield
from faith.runs import storage
from faith.runs.building import completed, load_agent, make_env
from faith.runs.config import Experiment
from faith.runs.stored import StoredRun
from faith.runs.torch_settings import torch_settings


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


def _is_an_export(path: Path) -> bool:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return False
    return {"format_version", "seed"} <= {entry.key for entry in model.metadata_props}


@torch_settings()
def export_agent(
    path: str | Path, agent: Agent, interface: Interface, config: Experiment, **about: str
) -> None:
    """float32 `obs [N, O]` to `action [N, A]`: deterministic, shielded, all scaling inside."""
    if not agent.shield.exportable:
        raise FaithError(f"{type(agent.shield).__name__} is not feedforward, so it has no export.")
    metadata = _metadata(config, interface) | about
    _export(path, _Deployed(agent, interface), {"obs": interface.obs_size}, metadata)


def export_run(run: StoredRun, path: Path) -> None:
    agent, interface = load_agent(run.config, run.weights), make_env(run.config, 1).interface()
    about = {"experiment": run.name, "config_hash": run.config.fingerprint()}
    export_agent(path, agent, interface, run.config, **about)


@torch_settings()
def export_filter(path: str | Path, shield: Shield, spaces: Spaces, config: Experiment) -> None:
    inputs = {"obs": spaces.obs_size, "nominal": len(spaces.low)}
    _export(path, _FilterAlone(shield, spaces), inputs, _metadata(config, spaces))


def _metadata(config: Experiment, interface: Interface) -> dict[str, str]:
    stored: dict[str, object] = {"format_version": storage.FORMAT_VERSION, "seed": config.seed}
    stored |= interface.describe() | {"config": asdict(completed(config))}
    return {key: json.dumps(value) for key, value in stored.items()}


def as_onnx(module: nn.Module, widths: dict[str, int]) -> onnx.ModelProto:
    """`widths` names the inputs, each `[N, width]`."""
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
    return program.model_proto


def _export(
    path: str | Path, module: nn.Module, widths: dict[str, int], metadata: dict[str, str]
) -> None:
    path = storage.output_path(path, "an ONNX file that faith exported", _is_an_export)
    model = as_onnx(module, widths)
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
    storage.write_bytes(path, model_file.sealed(model.SerializeToString()))
