"""A trained controller as an ONNX file that says where it came from."""

import json
from pathlib import Path

from faith.deploy.export import to_onnx
from faith.harness import provenance, storage
from faith.harness.assemble import load_agent, make_env
from faith.harness.controllers import Controller


def export(controller: Controller, path: Path) -> None:
    metadata = {
        "format_version": str(storage.FORMAT_VERSION),
        "experiment": controller.name,
        "seed": str(controller.config.seed),
        "config_hash": controller.config.fingerprint(),
    }
    if provenance.uses_assets(config := controller.config):  # for `faith deploy`
        metadata["task"] = json.dumps({k: v for k, v in config.env.items() if k != "_target_"})
        metadata["evaluation_episodes"] = str(config.evaluation.episodes)
    agent = load_agent(controller.config, controller.weights)
    interface = make_env(controller.config, 1).interface()
    storage.write_bytes(path, to_onnx(agent, interface, metadata))
