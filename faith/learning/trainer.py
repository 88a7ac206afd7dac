"""The one training loop: collect, update what learns beside PPO, update PPO."""

import math
from itertools import chain

import torch
from torch import Tensor, nn

from faith.envs.base import Env
from faith.errors import FaithError, NonFiniteError
from faith.learning.accelerate import Accelerator, Step
from faith.learning.agent import Agent, Policy
from faith.learning.checked_filter import HARM_LIMIT, CheckedFilter
from faith.learning.checked_safety import CheckedSafetyLearner
from faith.learning.config import TrainConfig
from faith.learning.episode_log import EpisodeLog
from faith.learning.filter import LearnedFilter
from faith.learning.objective import Objective
from faith.learning.optimiser import Adam
from faith.learning.ppo import PPO
from faith.learning.rollout import Rollout
from faith.learning.safety import SafetyLearner


class Trainer(nn.Module):
    """Its parameters and buffers, with torch's generators, are the whole state of a run."""

    def __init__(
        self,
        env: Env,
        agent: Agent,
        objective: Objective,
        config: TrainConfig,
        accelerate: Accelerator,
    ) -> None:
        super().__init__()
        self.config, self.env, self.agent = config, env, agent
        self.iteration = 0
        self.rollout = Rollout(config.rollout_steps, env.num_envs, env.obs_size, env.action_size)
        self.episodes = EpisodeLog(env.num_envs, config.task_envs)
        tasks = config.task_envs
        self.safety: SafetyLearner | None = None
        if config.safety:
            if not isinstance(agent.shield, LearnedFilter):
                raise FaithError("`safety` trains a learned filter, and this shield is not one.")
            parts = env, self.rollout, tasks, config.safety, accelerate
            if isinstance(agent.shield, CheckedFilter):
                self.safety = CheckedSafetyLearner(agent.shield, *parts)
            elif config.safety.margin is None:
                raise FaithError(
                    "safety.margin must be a number, unless the filter is checked. The settings "
                    "of the paper's filter are in the method literal-faith."
                )
            else:
                self.safety = SafetyLearner(agent.shield, *parts)
        self.ppo: PPO | None = None
        if isinstance(agent.policy, Policy):
            self.ppo = PPO(agent.policy, objective, self.rollout, tasks, config.ppo, accelerate)
        # Scales are measured over one episode and then frozen: the critic needs steady inputs.
        episode = math.ceil(env.horizon / config.rollout_steps)
        self.survey_iterations = max(1, min(episode, config.iterations // 10))
        self.stages: list[Step]
        if not self.ppo:  # a fixed policy may be any Python
            self.stages = [self._act_and_step]
        elif env.traceable:
            self.stages = [accelerate(self._act_and_step)]
        else:
            env.accelerate(accelerate)
            self.stages = [accelerate(self._act), self._step]
        self.optimisers = {
            name: module for name, module in self.named_modules() if isinstance(module, Adam)
        }

    @torch.no_grad()
    def _act(self) -> None:
        obs, harm = self.env.observe()
        sample, log_prob = self.agent.policy.sample(obs)
        if self.safety:
            sample = self.safety.drive(sample)
        action = sample.clamp(-1, 1)
        if self.config.filtered_dynamics:
            action = self.agent.shield(obs, action, harm)
        if self.safety:
            action = self.safety.explore(obs, action, self.config.filtered_dynamics)
        self.rollout.write(obs=obs, harm=harm, sample=sample, log_prob=log_prob, action=action)

    @torch.no_grad()
    def _step(self) -> None:
        harm = self.rollout.current("harm")
        step = self.env.step(self.rollout.current("action"))
        ended = step.terminated | step.truncated
        self.rollout.write(
            next_obs=step.obs,
            reward=step.reward,
            next_harm=step.harm,
            terminated=step.terminated,
            ended=ended,
        )
        self.rollout.advance()
        self.episodes.add(harm, step, self.env.gauges().get("success"))

    def _act_and_step(self) -> None:
        self._act()
        self._step()

    def collect(self) -> None:
        if self.iteration == 0:
            self.env.reset(stagger=True)
        for _ in range(self.config.rollout_steps):
            for stage in self.stages:
                stage()
        self.rollout.check_finite()

    def _trains_policy(self, iteration: int) -> bool:
        started = iteration / self.config.iterations >= self.config.ppo.start
        return started and iteration >= self.survey_iterations

    def iterate(self) -> None:
        trains_policy, prior = self._trains_policy(self.iteration), self.config.ppo.prior
        if self.ppo and prior and trains_policy and not self._trains_policy(self.iteration - 1):
            self.ppo.policy.adopt(prior)
        self.collect()
        progress = self.iteration / self.config.iterations
        if self.iteration < self.survey_iterations:
            seen = self.rollout.experience()
            if self.ppo and not self.config.inherits_policy:
                self.ppo.policy.normaliser.update(seen.obs.flatten(0, 1))
            if self.safety:
                self.safety.survey(seen, self.config.inherits_shield)
        else:
            if self.safety:
                self.safety.update(self.iteration, progress)
            if self.ppo and trains_policy:
                start = self.config.ppo.start
                self.ppo.update((progress - start) / (1 - start))
            self._check_updates()
        if isinstance(shield := self.agent.shield, CheckedFilter) and self.safety:
            self.env.harm_limit = HARM_LIMIT * float(shield.harm_unit)
            if self.ppo and not (trains_policy or self.config.inherits_policy):
                # Its scales leave out the states that ran away.
                self.ppo.policy.normaliser.load_state_dict(shield.normaliser.state_dict())
        self.iteration += 1

    @torch.no_grad()
    def _check_updates(self) -> None:
        for name, optimiser in self.optimisers.items():
            if not math.isfinite(
                sum(tensor.sum() for tensor in (optimiser.loss, *optimiser.trained))
            ):
                learner = name.rpartition(".")[2].removesuffix("_optimiser")
                raise NonFiniteError(f"NaN or infinity in the {learner} update")

    def statistics(self) -> dict[str, float]:
        """Losses and schedules now, and the episodes that ended since the last call."""
        seen = self.rollout.experience(self.config.task_envs)
        change = (seen.action - seen.sample.clamp(-1, 1)).norm(dim=-1)
        values = {"train/intervention_size": change.mean()}
        values |= self.ppo.statistics() if self.ppo else {}
        values |= self.safety.statistics() if self.safety else {}
        return {name: float(value) for name, value in values.items()} | self.episodes.drain()

    def tensors(self) -> dict[str, Tensor]:
        return {
            name: t.detach() for name, t in chain(self.named_parameters(), self.named_buffers())
        }

    def snapshot(self) -> dict[str, Tensor]:
        state = self.tensors() | {"iteration": torch.tensor(self.iteration)}
        state["random.cpu"] = torch.get_rng_state()
        if self.rollout.cursor.is_cuda:
            state["random.cuda"] = torch.cuda.get_rng_state()
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, tensor in self.tensors().items():
            if not tensor.numel():
                continue
            if name not in state or state[name].shape != tensor.shape:
                raise FaithError(f"The checkpoint has no '{name}' of shape {list(tensor.shape)}.")
            tensor.copy_(state[name])
        self.iteration = int(state["iteration"])
        torch.set_rng_state(state["random.cpu"])
        if self.rollout.cursor.is_cuda:
            torch.cuda.set_rng_state(state["random.cuda"])
        if not self.env.restorable:
            self.env.reset(stagger=True)
            self.episodes.abandon_episodes()
