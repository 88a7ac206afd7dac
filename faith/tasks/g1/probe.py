"""What the humanoid's figures and animations need from a controller."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from faith.errors import FaithError
from faith.evaluation.episodes import (
    EVALUATION_SEED,
    Moment,
    play,
    run_episodes,
    seeded,
    seeded_starts,
)
from faith.learning.agent import Agent, Shield
from faith.learning.filter import LearnedFilter
from faith.tasks.g1.avoid import Avoid

MakeEnv = Callable[[int], Avoid]
FRAMES, MOST_STEPS_APART = 50, 10
HEAD_ON = {"heading": [0, 0], "push_direction": [0, 0]}


def _film(env: Avoid, agent: Agent) -> dict[str, Tensor]:
    """Play the one episode in `env`, and keep `links` `[T, P, 3]` in centimetres, `qpos` and h."""
    links, qpos, harm, body = [], [], [], env.sensing.body

    def keep(*_: object) -> None:
        seen = (state := env.state()).observation()
        links.append(torch.cat(state.world(body.points(seen.angles, seen.gravity)), dim=1))
        qpos.append(env.qpos[0].clone())
        harm.append(env.harm[0].clone())

    zones, command = env.zones[0].clone(), env.command[0].clone()
    keep()
    play(env, agent, keep)
    # The last step has already restarted its episode.
    kept = slice(0, env.horizon, min(max(env.horizon // FRAMES, 1), MOST_STEPS_APART))
    return {
        "links": (100 * torch.stack(links[kept])).round().short(),
        "qpos": torch.stack(qpos[kept]),
        "harm": torch.stack(harm[kept]),
        "times": env.period * torch.arange(env.horizon)[kept],
        "radii": body.radii[:, 0],
        "head": torch.tensor(body.parts[-1].start),
        "zones": zones,
        "command": command,
    }


def evaluation_starts(make_env: MakeEnv, starts: int, chosen: list[int]) -> Avoid:
    """An environment at the `chosen` ones of the evaluation's `starts`."""
    every, some = make_env(starts), make_env(len(chosen))
    with seeded_starts(every, EVALUATION_SEED):
        some.load_state_dict({name: rows[chosen] for name, rows in every.state_dict().items()})
    return some


def episode_start(make_env: MakeEnv, starts: int, episode: int) -> Avoid:
    """At the `episode`th of the evaluation's `starts`, counted from 0."""
    if not 0 <= episode < starts:
        raise FaithError(f"The episode must be from 0 to {starts - 1}, not {episode}.")
    return evaluation_starts(make_env, starts, [episode])


def probe(
    make_env: MakeEnv, agent: Agent, safety_value: object, starts: int, episode: int = 0
) -> dict[str, Tensor]:
    with seeded(EVALUATION_SEED):
        return _film(episode_start(make_env, starts, episode), agent)


def _pushed(make_env: MakeEnv, episodes: int, speed: float, **settings: list[int]) -> Avoid:
    env = make_env(episodes)
    env.scenario = replace(env.scenario, push=[speed, speed], **settings)  # type: ignore[arg-type]
    return env


@torch.no_grad()
def critic_check(env: Avoid, shield: LearnedFilter, seed: int) -> dict[str, Tensor]:
    """Q of the backup action at each start, beside the peak harm that the backup then causes."""
    first: list[Tensor] = []

    def predict(moment: Moment) -> None:
        if not first:
            first.append(shield.q(moment.obs, moment.harm, moment.action))

    alone = Agent(shield.backup_action, Shield(env))  # type: ignore[arg-type]
    real = run_episodes(env, alone, seed, predict).peak_harm
    return {"backup_predicted": first[0], "backup_real": real}


def push_sweep(
    make_env: MakeEnv, agent: Agent, episodes: int, pushes: list[float], filmed: list[float]
) -> dict[str, Tensor]:
    """Means over the same starts at each of `pushes`, and a film of each `filmed` one, head on."""
    swept = [run_episodes(_pushed(make_env, episodes, s), agent, EVALUATION_SEED) for s in pushes]
    arrays = {"pushes": torch.tensor(pushes), "filmed": torch.tensor(filmed)}
    measured = [{"safety": 100.0 * (each.peak_harm <= 0), **each.gauges} for each in swept]
    for name in measured[0] if measured else ():
        arrays[f"push_{name}"] = torch.stack([each[name].mean() for each in measured])
    for index, speed in enumerate(filmed):
        env = _pushed(make_env, 1, speed, **HEAD_ON)
        with seeded_starts(env, EVALUATION_SEED):
            arrays |= {f"film{index}_{name}": values for name, values in _film(env, agent).items()}
    if isinstance(agent.shield, LearnedFilter):
        arrays |= critic_check(make_env(episodes), agent.shield, EVALUATION_SEED)
    return arrays
