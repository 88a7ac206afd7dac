"""A trained controller as an ONNX file that says what it is and where it came from."""

import json
from dataclasses import asdict
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from faith.runs.export import to_onnx
from faith.harness.record import provenance
from faith.runs import storage
from faith.runs.building import completed, load_agent, make_env
from faith.harness.record.lookup import Controller
from faith.runs.config import Experiment


def _is_an_export(path: Path) -> bool:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return False
    return {"format_version", "seed"} <= {entry.key for entry in model.metadata_props}


def export_path(path: str | Path) -> Path:
    return storage.output_path(path, "an ONNX file that faith exported", _is_an_export)


def metadata_of(config: Experiment) -> dict[str, str]:
    return {
        "format_version": str(storage.FORMAT_VERSION),
        "seed": str(config.seed),
        "config": json.dumps(asdict(completed(config))),
    }


def export(controller: Controller, path: Path) -> None:
    config, path = controller.config, export_path(path)
    metadata = metadata_of(config)
    metadata |= {"experiment": controller.name, "config_hash": config.fingerprint()}
    if provenance.uses_assets(config):  # for `faith deploy`
        metadata["task"] = json.dumps({k: v for k, v in config.env.items() if k != "_target_"})
        metadata["evaluation_episodes"] = str(config.evaluation.episodes)
    agent = load_agent(config, controller.weights)
    storage.write_bytes(path, to_onnx(agent, make_env(config, 1).interface(), metadata))
