"""The Python API: training, a filter alone, calibration, files."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium.vector import SyncVectorEnv
from stable_baselines3 import PPO
from toy_problems import SixValues, Slider, slider, wall

import faith
from faith import FaithError

SMALL = {
    "num_envs": 16,
    "rollout_steps": 16,
    "evaluation": {"validation_episodes": 16, "episodes": 64},
}
LIGHT = {"batch_size": 128, "critic_updates": 8, "filter_updates": 4, "replay": {"capacity": 4096}}


def reckless(obs):
    return [10.0]


@pytest.fixture(scope="module")
def guard():
    return faith.learn_filter(slider, reckless, iterations=160, safety=LIGHT, **SMALL)


def test_faith_learns_to_stay_just_inside_where_ppo_does_not():
    safe = faith.train(slider, iterations=60, safety=LIGHT, **SMALL)
    plain = faith.train(slider, "ppo", iterations=40, **SMALL)
    assert safe.evaluate()["safety"] == 100 and plain.evaluate()["safety"] < 10
    assert safe.evaluate()["reward"] > -14, "standing still earns -22, and the wall -10.7"
    safe.export("safe.onnx")
    safe.save("safe.safetensors")
    obs = np.array([[0.2], [0.9]], np.float32)
    (exported,) = onnxruntime.InferenceSession("safe.onnx").run(None, {"obs": obs})
    np.testing.assert_allclose(exported, list(map(safe, obs)), atol=1e-4)
    assert faith.load("safe.safetensors", slider)(obs[1]) == safe(obs[1])


def test_a_filter_stops_a_given_policy_and_otherwise_leaves_it_be(guard):
    assert guard.evaluate()["safety"] == 100
    assert guard([0.1], [8.0]) == pytest.approx([8], abs=0.3) and guard([0.98], [8.0]) < 5.5
    for env in (guard.wrap(Slider()), guard.wrap(SixValues())):
        env.reset(seed=0)
        steps = [env.step(np.array([10.0])) for _ in range(20)]
        assert 0.8 < max(step[0] for step in steps) <= 1 and steps[-1][-1]["executed_action"] < 6


def test_a_filter_exports_and_loads(guard):
    guard.export("filter.onnx")
    obs, nominal = (
        np.array([[0.1], [0.95], [0.5]], np.float32),
        np.array([[8], [8], [99]], np.float32),
    )
    (action,) = onnxruntime.InferenceSession("filter.onnx").run(
        None, {"obs": obs, "nominal": nominal}
    )
    np.testing.assert_allclose(action, list(map(guard, obs, nominal)), atol=1e-4)
    guard.save("filter.safetensors")
    assert faith.load("filter.safetensors", slider, policy=reckless).evaluate() == guard.evaluate()
    with pytest.raises(FaithError, match="its policy"):
        faith.load("filter.safetensors", slider).evaluate()
    with pytest.raises(FaithError, match="trained for the action range"):
        faith.load("filter.safetensors", replace(slider, action_range=(4, 6)))


def test_calibration_takes_the_least_margin_that_is_shown_safe(guard):
    copy, own = replace(guard), float(guard.agent.shield.delta)
    found = faith.calibrate(copy, 90, 0.95, deltas=[3 * own, 2 * own], episodes=40)
    # No violation in 40 episodes, with half of the 5% risk for each of the two.
    assert [trial[:3] for trial in found.trials] == [
        (2 * own, 100, pytest.approx(100 * 0.025 ** (1 / 40)))
    ]
    assert float(copy.agent.shield.delta) == pytest.approx(found.delta)
    assert copy([0.9], [10.0]) < guard([0.9], [10.0]) and float(guard.agent.shield.delta) == own


@pytest.mark.filterwarnings("ignore:h may have the wrong sign")
def test_a_calibration_that_fails_says_so_and_changes_nothing(guard):
    copy = replace(guard, problem=replace(slider, harm=lambda obs: obs[0] - 0.3))
    with pytest.raises(FaithError, match="No δ is shown 80% safe"):
        faith.calibrate(copy, 80, deltas=[0.0])
    assert copy.agent is guard.agent
    for options, message in (
        ({"safety": 0.99}, "percentage"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"episodes": 100}, "at least 477 episodes"),
        ({"safety": 99.99999}, "at most"),
        ({"deltas": [-1]}, "none below 0"),
    ):
        with pytest.raises(FaithError, match=message):
            faith.calibrate(copy, **options)


def test_a_stable_baselines3_policy_and_a_vector_environment_work_and_torch_is_left_alone():
    problem = faith.Problem(
        SyncVectorEnv([Slider] * 64), wall, 20, feasible=lambda obs: obs[0] < 0.4
    )
    model = PPO("MlpPolicy", Slider())
    torch.set_num_threads(2)
    stream, short = torch.get_rng_state(), {"evaluation": SMALL["evaluation"], "iterations": 3}
    scores = faith.learn_filter(problem, model, safety=LIGHT, **short).evaluate(100)
    assert torch.get_num_threads() == 2 and torch.equal(stream, torch.get_rng_state())
    torch.set_num_threads(1)
    assert 30 < scores["feasible_episodes"] < 70 and "excess_harm" not in scores


@pytest.mark.parametrize("method", ["penalty", "rcrl", "rc-crpo"])
def test_a_seed_decides_a_baseline(method):
    first, again, other = (
        faith.train(slider, method, iterations=3, seed=s, **SMALL) for s in (1, 1, 2)
    )
    assert first([0.5]) == again([0.5]) != other([0.5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: faith.train(slider, "fiath"), "Did you mean 'faith'"),
        (lambda: faith.train(slider, iteration=3), "Did you mean 'iterations'"),
        (lambda: faith.train(slider, safety={"margin": -1}), "safety.margin must be"),
        (lambda: faith.train(Slider()), "faith.Problem"),
        (
            lambda: faith.learn_filter(slider, lambda obs: [1, 2], iterations=1),
            "must have the shape",
        ),
        (lambda: faith.learn_filter(slider, "model.zip"), "must be a function"),
        (lambda: faith.load("absent.safetensors", slider), "There is no"),
        (lambda: faith.Problem(Slider, 0.5), "must be a function"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(FaithError, match=message):
        call()
