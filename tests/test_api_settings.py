"""No setting is ignored, units do not matter, and the user sees what happens."""

from collections import deque
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation, TransformReward
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from toy_problems import BRIEF, Slider, slider, wall

import faith
from faith import FaithError, FaithWarning, Problem
from faith.api.settings import configure
from faith.runs import progress

LIGHT = {"batch_size": 32, "critic_updates": 2, "filter_updates": 1, "replay": {"capacity": 256}}
SHORT = BRIEF | {"iterations": 20, "safety": LIGHT}


@pytest.fixture(scope="module")
def trained():
    return faith.train(slider, ppo={"hidden": [16]}, shield={"hidden": [16]}, **SHORT)


def in_units(h=1, obs=1, reward=1):
    def make():
        env = TransformObservation(Slider(), lambda x: obs * x, Slider.observation_space)
        return TransformReward(env, lambda earned: reward * earned)

    return Problem(make, lambda seen: h * wall(seen / obs), 20)


@pytest.mark.parametrize("unit", [2.0**-20, 2.0**20])  # powers of two round alike
def test_the_units_of_h_and_of_the_reward_change_no_action(unit, trained):
    problem = in_units(h=unit, reward=1 / unit)
    other = faith.train(problem, ppo={"hidden": [16]}, shield={"hidden": [16]}, **SHORT)
    assert [other([x]) for x in (0.1, 0.9)] == [trained([x]) for x in (0.1, 0.9)]


@pytest.mark.parametrize("unit", [1e-8, 1e6])
def test_a_policy_learns_whatever_the_units_of_the_observation(unit):
    plain = faith.train(in_units(obs=unit), "ppo", **BRIEF | {"iterations": 40})
    assert plain([unit * 0.5]) > 7 and plain([unit * 2.5]) < 3, "it heads for 1.5 from either side"


def test_numpy_and_torch_scalars_are_settings():
    def act(seed, rate, hidden, horizon):
        ppo = {"learning_rate": rate, "hidden": hidden}
        return faith.train(Problem(Slider, wall, horizon), "ppo", seed=seed, ppo=ppo, **BRIEF)(
            [0.5]
        )

    assert act(1, 0.25, [4], 20) == act(
        np.int64(1), torch.tensor(0.25), np.array([4]), np.int32(20)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learn": False}, "only a study"),
        ({"runtime": {"wandb": "online"}}, "only a study"),
        ({"evaluation": {"audit_episodes": 9}}, "only a study"),
        ({"training_env": {"horizon": 9}}, "the Problem's"),
        ({"distillation": {"rounds": 9}}, "no teacher"),
        ({"method": "ppo", "filtered_dynamics": False}, "no filter"),
        ({"refine": True}, "need a source"),
        ({"source": "no/such-thing"}, "Unknown experiment"),
        ({"steps": 1000, "iterations": 3}, "in place of iterations"),
        ({"callback": 3}, "must be a function"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, message):
    with pytest.raises(FaithError, match=message):
        faith.train(slider, **settings)


def test_a_given_policy_takes_no_setting_of_ppo():
    with pytest.raises(FaithError, match=r"ppo\.gamma would have no effect"):
        faith.learn_filter(slider, abs, ppo={"gamma": 0.5})


def test_training_goes_on_from_a_controller_or_its_file(trained):
    trained.save("first.safetensors")
    rates = {f"{name}_learning_rate": 1e-12 for name in ("critic", "filter", "backup")}
    still = BRIEF | {"seed": 1, "ppo": {"learning_rate": 1e-12}}
    for source, more in ((trained, {}), ("first.safetensors", {"refine": True})):
        again = faith.train(slider, source=source, safety=rates, **still, **more)
        assert again([0.9]) == pytest.approx(trained([0.9]), abs=1e-4)
    alone = faith.train(slider, "ppo", source=trained, **still)
    assert alone([0.9]) == pytest.approx(trained.nominal([0.9]), abs=1e-4)
    guard = faith.learn_filter(slider, abs, source=trained, safety=rates, **BRIEF)
    assert guard([0.9], trained.nominal([0.9])) == pytest.approx(trained([0.9]), abs=1e-4)
    with pytest.raises(FaithError, match="nothing to start from"):
        faith.learn_filter(slider, abs, source=alone)


def test_a_second_calibration_starts_from_the_trained_margin_and_states_all_the_risk(trained):
    copy = replace(trained, problem=replace(slider, harm=lambda obs: obs[0] - 9))
    own = float(trained.agent.shield.delta)
    first = faith.calibrate(copy, np.float32(50), 0.9, deltas=np.array([2 * own]))
    copy.save("calibrated.safetensors")
    copy = faith.load("calibrated.safetensors", copy.problem)
    second = faith.calibrate(copy, 50, 0.8, deltas=[own])
    assert copy([0.9]) == trained([0.9]), "at the trained δ it is the trained controller"
    assert (first.risk, second.risk) == pytest.approx((0.1, 0.3))
    assert faith.calibrate(copy, 50, 0.8, deltas=[own]).trials != second.trials, "new starts"


def test_repeated_starts_yield_no_certificate(trained):
    class Fixed(Slider):
        def reset(self, seed=None, options=None):
            return super().reset(seed=0)

    with pytest.raises(FaithError, match="had 1 distinct"):
        faith.calibrate(replace(trained, problem=Problem(Fixed, wall, 20)), 50)


def test_the_callers_precision_settings_change_nothing_and_are_kept(trained):
    expected = trained([0.9]), trained.evaluate()
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"
    with torch.autocast("cpu"):
        assert (trained([0.9]), trained.evaluate()) == expected
    seen = []
    faith.learn_filter(
        slider,
        lambda obs: seen.append(torch.backends.mkldnn.matmul.fp32_precision) or [5.0],
        fast_matmul=True,
        **BRIEF,
    )
    assert "bf16" in seen and seen[-1] == "ieee", "training is fast, and validation float32"
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"


def test_a_model_is_run_behind_its_vecnormalize_or_refused():
    normalised = VecNormalize(make_vec_env(Slider, 2, seed=0))
    model = PPO("MlpPolicy", normalised, n_steps=8, batch_size=16, seed=0).learn(16)
    normalised.obs_rms.mean[:], normalised.obs_rms.var[:] = -30, 9
    with torch.no_grad():
        model.policy.action_net.weight.mul_(100), model.policy.action_net.bias.fill_(5)
    guard = faith.learn_filter(slider, model, **BRIEF)
    deployed, raw = (model.predict(np.array([x]), deterministic=True)[0] for x in (10, 0))
    assert guard.nominal([0.0]) == pytest.approx(deployed, abs=1e-4) != raw
    model.save("model.zip")
    with pytest.raises(FaithError, match=r"VecNormalize\.load"):
        faith.learn_filter(slider, PPO.load("model.zip"))
    with pytest.raises(FaithError, match="The model observes"):
        faith.learn_filter(slider, PPO("MlpPolicy", "Pendulum-v1"))


def with_memory(kind):
    past = deque([0.0] * 4, 4)

    def act(obs):
        past.append(obs[0] if kind == "delay" else past[-1] + (kind == "clock" or obs[0] - 0.4))
        return [5 + np.sin(past[0])]

    return act


class Recurrent:
    def predict(self, obs, deterministic):
        return 5 + 0 * obs, "hidden state"


@pytest.mark.parametrize("policy", [*map(with_memory, ["delay", "clock", "integral"]), Recurrent()])
def test_a_policy_with_memory_is_refused(policy):
    with pytest.raises(FaithError, match="into the observation"):
        faith.learn_filter(slider, policy, **BRIEF)


def test_a_random_policy_has_no_memory():
    generator = np.random.default_rng(0)
    assert faith.learn_filter(slider, lambda _: generator.uniform(0, 10, 1), **BRIEF).history


def test_every_step_that_ran_is_counted_and_an_unsafe_end_is_told(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    violations, points = [], []

    class Counted(Slider):
        def step(self, action):
            result = super().step(action)
            violations.append(self.x > 0.45)
            return result

    def told(point):
        points.append((point, sum(violations)))

    with pytest.warns(FaithWarning, match=r"ended unsafe: . of 4"):
        guard = faith.learn_filter(
            Problem(Counted, lambda obs: obs[0] - 0.45, 20),
            lambda _: [10.0],
            callback=told,
            **BRIEF | {"iterations": 3},
        )
    (first, before), _, (last, after) = points
    assert last["train/violations"] - first["train/violations"] == after - before > 0
    assert guard.history == [point for point, _ in points]
    assert "Training: 67%" in capsys.readouterr().err


def test_a_budget_in_steps_sets_the_iterations():
    settings = {key: value for key, value in BRIEF.items() if key != "iterations"}
    assert faith.train(slider, "ppo", steps=400, **settings).config.iterations == 3


def test_the_controller_shows_its_critic(trained):
    model, obs = trained.agent.shield, torch.tensor([[0.5]])
    assert trained.q([0.5], [10.0]) == pytest.approx(model.q(obs, obs[0] - 1, 1 + 0 * obs).item())
    assert trained.q([1.5]) >= 0.5 and not trained.is_feasible([1.5])
    assert trained.is_feasible([0.5], harm=-99)
    with pytest.raises(FaithError, match="give harm=h"):
        replace(trained, problem=replace(slider, harm=lambda _, info: info["x"])).q([0.5])


def test_an_environment_that_renders_is_filmed(trained, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gymnasium.make("Pendulum-v1")
    with pytest.warns(FaithWarning):
        unsafe = faith.train(Problem(env, lambda obs: abs(obs[2]), 5), "ppo", **BRIEF)
    unsafe.record("film.gif")
    film = Image.open("film.gif")
    film.seek(5)
    assert film.n_frames == 6 and film.convert("RGB").getpixel((0, 0)) == (255, 0, 0)
    assert env.render_mode is None
    with pytest.raises(FaithError, match="no rgb_array"):
        trained.record("other.gif")


def test_one_of_our_controllers_is_a_policy(trained):
    guard = faith.learn_filter(slider, trained, **BRIEF)
    assert guard.nominal([0.9]) == pytest.approx(trained([0.9]))


@pytest.mark.parametrize(("horizon", "gamma"), [(999, 0.98), (1000, 0.995)])
@pytest.mark.parametrize("method", ["faith", "ppo-lag"])
def test_long_episodes_get_a_ppo_that_looks_further_ahead(method, horizon, gamma):
    assert configure(replace(slider, horizon=horizon), method, {}).ppo.gamma == gamma
