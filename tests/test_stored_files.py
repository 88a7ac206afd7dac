"""Stored files are complete, open in every later version, and replace nothing else."""

import json
import shutil
from copy import deepcopy
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict
from gymnasium.wrappers import RescaleAction, TransformObservation
from support import ROOT, write
from toy_problems import BRIEF, Slider, slider

import faith
from faith import FaithError, Problem
from faith.cli import main
from faith.harness.record import inputs, lookup
from faith.harness.registry.rows import Registry
from faith.learning.filter import LearnedFilter
from faith.runs import building

FORMAT_1 = ROOT / "tests/fixtures/format1"
"""Written by commit 70d4677, as are the numbers in its outputs.json."""


@pytest.fixture
def other_defaults(monkeypatch):
    def change():
        hidden, ensemble, _, _, *rest = LearnedFilter.__init__.__defaults__
        monkeypatch.setattr(LearnedFilter.__init__, "__defaults__", (hidden, ensemble, 1, 1, *rest))

    return change


def test_format_1_controllers_act_and_score_as_they_did(other_defaults):
    other_defaults()
    controller = faith.load(FORMAT_1 / "controller.safetensors", slider)
    guard = faith.load(FORMAT_1 / "filter.safetensors", slider, policy=lambda _: [10.0])
    actions = controller([0.9]), guard([0.9], [10.0])
    recorded = json.loads((FORMAT_1 / "outputs.json").read_text()).values()
    for trained, action, expected in zip((controller, guard), actions, recorded, strict=True):
        found = trained.evaluate() | {"action": action.item()}
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    controller.save("again.safetensors")
    assert faith.load("again.safetensors", slider)([0.9]) == actions[0]


def test_training_goes_on_from_a_format_1_controller():
    old = faith.load(FORMAT_1 / "controller.safetensors", slider)
    again = faith.train(slider, source=old, **BRIEF)
    assert again.config.shield == old.config.shield
    assert again.nominal([0.5]) == pytest.approx(old.nominal([0.5]), abs=1)


def test_format_1_run_folders_open_and_resume(capsys):
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    assert main(["evaluate", "finished", "evaluation.episodes=8"]) == 0
    settings = "num_envs=4 rollout_steps=4 iterations=4 ppo.hidden=[4] shield.hidden=[4] "
    settings += "safety={batch_size:8,critic_updates:1,filter_updates:1,replay:{capacity:16}} "
    settings += "runtime.wandb=disabled --accept-code-change"
    assert main(["train", "di/faith-literal", "--out", "interrupted", *settings.split()]) == 0
    assert "at iteration 2" in capsys.readouterr().err
    old, resumed = (
        building.load_agent(found.config, found.weights).state_dict()
        for (found,) in (lookup.find(name, 0) for name in ("finished", "interrupted"))
    )
    for name in ("policy.mean.layers.0", "shield.backup.layers.0", "shield.normaliser.std"):
        np.testing.assert_allclose(resumed[name], old[name], atol=1e-4)


@pytest.mark.parametrize("name", Registry().rows)
def test_no_shipped_row_leaves_an_argument_to_a_default(name):
    """So that changing one in the code cannot change what a row means."""
    config = Registry().resolve(name)
    assert building.completed(config) == config


def test_a_run_stores_the_defaults_that_it_used(other_defaults):
    write("experiments/method/bare.yaml", "shield: {_target_: faith.learning.filter.LearnedFilter}")
    write("experiments/rows/bare.yaml", "di: {trained: {bare: {method: bare, iterations: 1}}}")
    assert main(["train", "di/bare", "--out", "run", "runtime.wandb=disabled"]) == 0
    other_defaults()
    (found,) = lookup.find("run", 0)
    assert building.load_agent(found.config, found.weights).shield.input_gain == 3
    assert main(["train", "di/bare", "--out", "run", "runtime.wandb=disabled"]) == 0


def named(*keys):
    space = Dict([(key, Box(-np.inf, np.inf, (1,), np.float64)) for key in keys])
    env = TransformObservation(Slider(), lambda obs: {"x": obs, "y": 2 * obs}, space)
    return Problem(env, lambda obs: obs["x"][0] - 1, 20)


@pytest.fixture(scope="module")
def guard():
    return faith.learn_filter(named("x", "y"), lambda _: [5.0], **BRIEF)


def test_other_spaces_are_refused_by_load_and_wrap(guard):
    guard.save("guard.safetensors")
    assert faith.load("guard.safetensors", named("x", "y")).wrap(named("x", "y").env)
    with pytest.raises(FaithError, match="trained for the observation space"):
        faith.load("guard.safetensors", named("y", "x"))
    for env in (named("y", "x").env, gymnasium.make("Pendulum-v1")):
        with pytest.raises(FaithError, match="trained for the observation space"):
            guard.wrap(env)
    with pytest.raises(FaithError, match="trained for the action space"):
        guard.wrap(RescaleAction(named("x", "y").env, -1, 1))


def test_an_export_holds_its_spaces_and_settings_and_replaces_only_an_export(guard, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    guard.export("~/guard.onnx")
    guard.save("~/guard.safetensors")
    about = onnxruntime.InferenceSession("home/guard.onnx").get_modelmeta().custom_metadata_map
    assert [part["key"] for part in json.loads(about["observation_space"])["parts"]] == ["x", "y"]
    assert json.loads(about["action_range"]) == [[0], [10]] and about["format_version"] == "2"
    assert json.loads(about["config"])["shield"]["input_gain"] == guard.agent.shield.input_gain

    write("notes.gif", "mine")
    shutil.copy(FORMAT_1 / "finished/weights.safetensors", ".")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for write_to, names in (
        (guard.export, ["home/guard.safetensors", "notes.gif"]),
        (guard.save, ["home/guard.onnx", "notes.gif", "weights.safetensors"]),
        (guard.record, ["notes.gif"]),
    ):
        for name in names:
            with pytest.raises(FaithError, match="so it is not replaced"):
                write_to(name)
    guard.save("home/guard.safetensors")
    guard.export("home/guard.onnx")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_run_from_before_an_argument_was_added_is_not_stale():
    now = inputs.of("train", Registry().resolve("g1-walk/no-filter"), package=False)
    then = deepcopy(now)
    del then["settings"]["env"]["feet"]
    assert inputs.changed_settings(then, now) == []
    now["settings"]["env"]["feet"] = "makers"
    assert inputs.changed_settings(then, now) == ["env.feet was ours and is makers"]
