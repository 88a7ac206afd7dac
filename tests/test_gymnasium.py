"""Gymnasium environments behind the batched contract, and `faith check`."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper
from torch.testing import assert_close
from toy_problems import Named, SixValues, Slider, slider, wall

import faith
from faith import FaithError, Problem
from faith.cli import main
from faith.envs.gym.adapter import Adapter
from faith.evaluation.episodes import run_in_turns, seeded_starts
from faith.learning.agent import Agent, Shield


def altered(**attributes):
    return type("Altered", (Slider,), attributes)


def trajectory(problem, steps=12):
    env, seen = Adapter(problem, 3), []
    with seeded_starts(env, 0):
        for _ in range(steps):
            seen.append(
                [*env.step(torch.tensor([[1.0], [0.5], [-1.0]])), *map(torch.clone, env.observe())]
            )
    return [torch.stack(column) for column in zip(*seen, strict=True)]


def test_a_step_gives_the_true_successor_and_then_a_new_start():
    obs, reward, harm, terminated, truncated, now, harm_now = trajectory(
        Problem(partial(Slider, ends_above=1), wall, horizon=7)
    )
    assert_close(obs[1, 2] - obs[0, 2], torch.tensor([-0.2]))  # -1 is the least action, 0
    assert_close(
        [harm, harm_now, reward], [obs[..., 0] - 1, now[..., 0] - 1, -(obs[..., 0] - 1.5).abs()]
    )
    assert terminated.any() and (harm[terminated] > 0).all() and (harm_now[terminated] < 0).all()
    assert truncated[:, 2].nonzero().tolist() == [[6]]
    assert torch.equal(obs[~(terminated | truncated)], now[~(terminated | truncated)])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("harm", [wall, lambda obs, info: info["x"] - 1])
def test_a_vector_environment_gives_what_single_ones_do(mode, harm):
    make = partial(Slider, ends_above=1, lasts=9)
    vector = VectorWrapper(SyncVectorEnv([make] * 3, autoreset_mode=mode))
    assert_close(*(trajectory(Problem(env, harm, horizon=7)) for env in (vector, make)))


def test_a_vector_environment_that_cannot_restart_one_copy_is_named():
    class Wholesale(SyncVectorEnv):
        def reset(self, seed=None, options=None):
            return super().reset(seed=seed)

    with pytest.raises(FaithError, match="ignores reset's reset_mask"):
        trajectory(Problem(Wholesale([partial(Slider, ends_above=1)] * 3), wall, horizon=20))


def test_six_values_an_instance_and_h_from_the_environment_change_nothing():
    expected = trajectory(slider)
    assert_close(trajectory(Problem(SixValues, lambda _, info: info["cost"], 20))[:5], expected[:5])
    assert_close(trajectory(Problem(Slider(), lambda _, info, env: env.x - 1, 20)), expected)


def test_dict_observations_are_flattened_and_actions_keep_their_shape():
    obs = trajectory(Problem(Named, lambda obs: obs["x"] - 1, 20))[0]
    assert_close(obs[..., 2:], trajectory(slider)[0])
    assert obs[0, 0, :2].tolist() == [0, 1]


def test_batches_meet_new_starts_that_are_the_same_for_every_controller():
    def starts(action):
        env = Adapter(slider, 4)
        return run_in_turns(env, Agent(lambda obs: action + 0 * obs, Shield(env)), 10, 0).start

    assert len(starts(1).unique()) == 10 and torch.equal(starts(1), starts(-1))


@pytest.mark.parametrize("ends", [(0, 10), np.array([[0], [10]])])
def test_an_unbounded_action_takes_the_range_that_is_given(ends):
    endless = altered(action_space=Box(-np.inf, np.inf, (1,)))
    assert_close(trajectory(Problem(endless, wall, 20, action_range=ends)), trajectory(slider))


def test_sound_problems_pass_the_check(capsys):
    assert faith.check(slider) == []
    assert main(["check", "di"]) == 0 and "none of the usual" in capsys.readouterr().out


def unseeded(self, seed=None, options=None):
    return Slider.reset(self, np.random.randint(2**31))


@pytest.mark.parametrize(
    ("env", "harm", "message"),
    [
        (Slider, lambda obs: 1 - obs[0], "wrong sign: 100% of the starts"),
        (Slider, lambda obs: obs[0] > 1, "only ever 0 and 1"),
        (Slider, lambda obs: max(obs[0] - 1, 0), "never below 0"),
        (Slider, lambda obs, info: obs[0] - 1 - 9 * info["hidden"], "does not seem to determine h"),
        (partial(Slider, top_speed=0.02), wall, "Action 0 has no effect over 80% of its range"),
        (partial(Slider, ends_above=1), wall, "Episodes end at a violation"),
        (altered(reset=unseeded), wall, "The same seed gives different episodes"),
        (Slider, lambda obs: np.r_[obs, obs], "one number for one state"),
        (Slider, lambda obs: None, "one number for one state"),
        (Slider, lambda obs: np.nan, "NaN or infinity in harm"),
        (altered(observation_space=Box(0, 1, (2,))), wall, "has the shape (1,)"),
        (altered(action_space=Discrete(2)), wall, "must be a Box"),
        (altered(action_space=Box(0, np.inf, (1,))), wall, "give Problem an action_range"),
        (altered(step=lambda *_: (0, 0, 0, {})), wall, "must return 5 values"),
        (altered(reset=lambda *_, **__: np.zeros(1)), wall, "reset must return"),
        ("Pendulu-v1", wall, "Did you mean"),
        (lambda: 3, wall, "must be or give a Gymnasium environment"),
    ],
)
def test_the_check_names_each_mistake_and_no_other(env, harm, message, monkeypatch):
    monkeypatch.setattr("faith.api.checks.SAMPLES", 4096)
    monkeypatch.setattr("faith.api.checks.FITTING_STEPS", 100)
    (found,) = faith.check(Problem(env, harm, horizon=20))
    assert message in found


def test_the_check_command_takes_a_problem_or_an_env_and_fails_on_a_mistake(capsys):
    for name, message in (
        ("toy_problems.backwards", "wrong sign"),
        ("toy_problems.py:backwards", "wrong sign"),
        ("toy_problems.absent", "cannot import"),
        ("Pendulum-v1", "faith.Problem"),
    ):
        assert main(["check", name]) == 1 and message in capsys.readouterr().err


def test_an_environment_with_no_time_limit_needs_a_horizon():
    assert "horizon" in faith.check(Problem(Slider, wall))[0]
    assert Problem(gymnasium.make_vec("Pendulum-v1", 2), wall).steps == 200
