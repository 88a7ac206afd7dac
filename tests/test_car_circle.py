"""The port against trajectories recorded from Safety-Gymnasium."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from faith.baselines.rocbf import ROCBF
from PIL import Image
from support import TINY_FAITH, iterate, make_trainer, write_record

from faith.cli import main
from faith.errors import FaithError
from faith.harness.pipeline.steps import run_stage
from faith.harness.record import lookup
from faith.harness.record.files import Record
from faith.harness.record.stages import FollowUpStage, follow_up_scores
from faith.harness.registry.rows import Registry
from faith.runs import building, storage
from faith.tasks.car.circle import CarCircle

STOCK = {
    key: torch.from_numpy(array)
    for key, array in np.load(Path(__file__).parent / "fixtures/car_circle.npz").items()
}
OBSERVE_EVERY = 5


@pytest.fixture(scope="module")
def replayed():
    start = STOCK["start"]
    env = CarCircle(len(start), horizon=501)
    env.place(torch.arange(len(start)), start)
    observations, states, steps = [env.stock_obs.clone()], [], []
    for action in STOCK["action"].unbind(1):
        steps.append(env.step(action / 0.02))
        observations.append(env.stock_obs.clone())
        states.append(env.state.clone())
    seen = {
        name: torch.stack([getattr(s, name) for s in steps], 1)
        for name in ("obs", "reward", "harm")
    }
    return seen | {"stock_obs": torch.stack(observations, 1), "state": torch.stack(states, 1)}


def test_positions_rewards_and_costs_match(replayed):
    torch.testing.assert_close(replayed["state"][..., 1:4], STOCK["position"], atol=1e-6, rtol=0)
    torch.testing.assert_close(replayed["reward"], STOCK["reward"], atol=1e-7, rtol=0)
    assert STOCK["cost"].any() and not STOCK["cost"].all()
    assert torch.equal(replayed["harm"] > 0, STOCK["cost"] > 0)


def test_observations_match(replayed):
    torch.testing.assert_close(replayed["stock_obs"][:, ::OBSERVE_EVERY], STOCK["obs"])


def test_features_recover_the_pose_while_the_lidar_sees(replayed):
    features, state = replayed["obs"], replayed["state"].float()
    radius = state[..., 1:3].norm(dim=-1)
    near, blind = radius < 2.5, radius > 6.1
    assert blind.any()
    torch.testing.assert_close(features[near][:, :2], state[near][:, 1:3], atol=1e-2, rtol=0)
    torch.testing.assert_close(features[..., 4:6], state[..., 14:16], atol=1e-2, rtol=0)
    assert (features[blind][:, :2] == torch.tensor([6.0, 0.0])).all()


def test_time_limit_reports_the_true_successor_and_restarts_at_rest():
    env = CarCircle(64, horizon=10)
    env.reset()
    for _ in range(10):
        step = env.step(torch.ones(64, 2))
    features, harm = env.observe()
    assert step.truncated.all() and (step.obs[:, 7].abs() > 0.05).all()
    assert (features[:, 4:] == 0).all() and (harm <= 0.8 - 1.125).all()


def test_without_the_accelerometer_nothing_else_changes(replayed):
    env = CarCircle(len(STOCK["start"]), accelerometer=False)
    env.place(torch.arange(env.num_envs), STOCK["start"])
    for action in STOCK["action"][:, :20].unbind(1):
        env.step(action / 0.02)
    assert torch.equal(env.stock_obs[:, 3:], replayed["stock_obs"][:, 20, 3:])


def placed(x, y, yaw):
    env = CarCircle(1, symmetric=True)
    qpos = torch.tensor(env.model.qpos0)[None]
    qpos[0, [0, 1, 3, 6]] = qpos.new_tensor([x, y, np.cos(yaw / 2), np.sin(yaw / 2)])
    env.place(torch.arange(1), qpos)
    return env


def test_symmetric_features_survive_a_half_turn():
    here, opposite = placed(0.3, -0.4, 1.0), placed(-0.3, 0.4, 1.0 + np.pi)
    assert here.observe()[0][0, :2].tolist() == pytest.approx([0.3, 0.5], abs=1e-5)
    for _ in range(10):
        steps = [env.step(torch.tensor([[-1.0, -0.3]])) for env in (here, opposite)]
    # The friction pyramid is symmetric too, so the two stay each other's image.
    torch.testing.assert_close(steps[0].obs, steps[1].obs, atol=1e-3, rtol=0)


def test_rocbf_stops_the_car_short_of_the_wall_and_leaves_it_alone_along_one():
    ahead = torch.full((1, 2), -1.0)
    env = placed(0, 0, -np.pi / 2)
    shield = ROCBF(env, alpha=1)
    harms = [env.step(shield(env.observe()[0], ahead)).harm for _ in range(150)]
    assert -0.1 < max(harms) < 0
    turning = torch.tensor([[-1.0, -0.4]])
    torch.testing.assert_close(shield(placed(1, 0, 0).observe()[0], turning), turning)


CAR = [*TINY_FAITH, "iterations=6", "env.horizon=20"]


def test_a_run_resumes_exactly_on_any_number_of_threads():
    whole = iterate(make_trainer("car/faith", *CAR)).snapshot()
    halfway = iterate(make_trainer("car/faith", *CAR), 3).snapshot()
    resumed = make_trainer("car/faith", *CAR, "env.threads=2")
    resumed.restore(halfway)
    torch.testing.assert_close(iterate(resumed, 3).snapshot(), whole, atol=0, rtol=0)


def test_a_run_exports_in_stock_units_plays_and_compares(capsys):
    assert main(["train", "car/faith", "--out", "run", *CAR]) == 0
    assert main(["export", "run", "--out", "car.onnx"]) == 0
    obs = STOCK["obs"].flatten(0, 1)
    (action,) = onnxruntime.InferenceSession("car.onnx").run(None, {"obs": obs.numpy()})
    (controller,) = lookup.find("run", None)
    agent = building.load_agent(controller.config, controller.weights)
    expected = 0.02 * agent(CarCircle(1, symmetric=True).interface().features(obs))
    torch.testing.assert_close(torch.from_numpy(action), expected, atol=1e-5, rtol=0)

    assert main(["play", "run", "--out", "car.gif"]) == 0
    with Image.open("car.gif") as animation:
        assert animation.n_frames > 3
    assert main(["compare", "run", "./run", "evaluation.episodes=4"]) == 0
    assert "+0.00 to +0.00" in capsys.readouterr().out


def test_the_stock_check_names_what_it_lacks(checkout, monkeypatch):
    monkeypatch.setenv("FAITH_STOCK", "nowhere")
    stage = FollowUpStage(
        registry := Registry(), "car/faith", registry.resolve("car/faith"), "stock"
    )
    with pytest.raises(FaithError, match="faith install-stock"):
        run_stage(stage, lambda _: None)


def test_a_stock_result_counts_only_for_the_weights_it_ran():
    write_record("car/faith", [[20.0]], [[-1.0]])
    found = Record("car/faith", 0)
    verified = {"metrics": {"stock_reward": 21}, "weights_hash": found.weights_hash()}
    storage.write_json(found.follow_up("stock") / "metrics.json", verified)
    assert follow_up_scores("car/faith", 0, Registry()) == {"stock_reward": 21}
    found.weights.write_text("retrained")
    assert follow_up_scores("car/faith", 0, Registry()) == {}
