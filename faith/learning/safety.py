"""Off-policy training of the safety critic, the backup actor and the filter."""

from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn

from faith.envs.base import Env
from faith.learning import losses
from faith.learning.accelerate import Accelerator
from faith.learning.backup_rollouts import BackupRollouts, RandomActions
from faith.learning.config import SafetyConfig
from faith.learning.filter import LearnedFilter
from faith.learning.networks import Normaliser, limit_gradient, scalar
from faith.learning.optimiser import Adam
from faith.learning.replay import Replay, Transitions, looking_ahead, transitions
from faith.learning.rollout import Experience, Rollout

ITERATIONS_BETWEEN_BASES = 4
FIRST_LAMBDA_SHARE = 1e-3


def geometric(start: float, end: float, progress: float) -> float:
    return start * (end / start) ** progress


class SafetyLearner(nn.Module):
    def __init__(
        self,
        model: LearnedFilter,
        env: Env,
        rollout: Rollout,
        task_envs: int,
        config: SafetyConfig,
        accelerate: Accelerator,
    ) -> None:
        super().__init__()
        self.config, self.task_envs = config, task_envs
        self.model, self.rollout = model, rollout
        self.target = deepcopy(model.critic).requires_grad_(False)
        self.replay = Replay(
            env.obs_size, env.action_size, config.batch_size, config.replay, config.lookahead
        )
        self._prepare_rollouts(env)
        precise = partial(Adam, precondition=config.precondition)
        self.critic_optimiser = precise(model.critic.parameters(), config.critic_learning_rate)
        self.filter_optimiser = precise(model.residual.parameters(), config.filter_learning_rate)
        self.backup_optimiser = Adam(
            model.backup.parameters(),
            config.backup_learning_rate,
            precondition=config.backup_penalty > 0 and config.precondition,
        )
        self.harm, self.harm_change = Normaliser(), Normaliser()
        self.obs_change = Normaliser(env.obs_size)
        self.gamma, self.weight = scalar(config.gamma_start), scalar(0)
        self.gradient_limit = scalar(config.gradient_limit)
        self.polyak = scalar(config.polyak)
        self.huber_width = scalar(config.huber_width)
        self.backup_penalty = scalar(config.backup_penalty)
        self.boundary_band = scalar(config.replay.boundary_band)
        self.random_nominal_share = scalar(config.random_nominal_share)
        self.remember = accelerate(self._remember)
        self.update_critic = accelerate(self._update_critic)
        self.update_actors = accelerate(self._update_actors)

    def _prepare_rollouts(self, env: Env) -> None:
        # Written anew before it is read, so no checkpoint needs it.
        self.followed_backup = torch.zeros_like(self.rollout.experience().ended)
        self.random = RandomActions(self.config.random_spread)
        self.backup_rollouts = BackupRollouts(
            env.num_envs - self.task_envs, env.action_size, self.config.backup_rollouts, self.random
        )

    def drive(self, sample: Tensor) -> Tensor:
        """The nominal actions of all environments, from the policy's `sample`."""
        return sample

    def explore(self, obs: Tensor, action: Tensor, is_filtered: bool) -> Tensor:
        """`action`, with the backup environments' rows replaced."""
        tasks = self.task_envs
        if tasks == len(action):
            return action
        backup = self.model.backup_action(obs[tasks:])
        explored = self.backup_rollouts(action[tasks:], backup)
        if self.config.lookahead > 1:
            follows = torch.cat(
                [self.followed_backup.new_zeros(tasks), self.backup_rollouts.follows_backup()]
            )
            self.followed_backup[self.rollout.cursor] = follows
        return torch.cat([action[:tasks], explored])

    def survey(self, seen: Experience, inherited: bool = False) -> None:
        """Measure the task's scales, and set δ and λ_max. An `inherited` model keeps its own."""
        model, config = self.model, self.config
        self.harm.update(seen.harm.flatten())
        self.harm_change.update((seen.next_harm - seen.harm).flatten())
        self.obs_change.update((seen.next_obs - seen.obs).flatten(0, 1))
        if inherited:
            self.target.load_state_dict(model.critic.state_dict())
        else:
            model.normaliser.update(seen.obs.flatten(0, 1))
            model.harm_unit.copy_(self.harm.std)
            self._scale_action()
        assert config.margin is not None
        model.delta.copy_(config.margin * model.harm_unit)
        model.lambda_max.copy_(config.lambda_scale * config.strength / self.harm_change.std)
        self.remember()

    def _scale_action(self) -> None:
        """An action moves the state by one step's worth, so it enters the critic at that scale."""
        change = self.obs_change.variance.sqrt() / self.model.normaliser.std
        self.model.action_gain.copy_(change.amax().clamp(max=1))

    def update(self, iteration: int, progress: float) -> None:
        config = self.config
        ramp = min(progress / config.ramp, 1)
        self.gamma.fill_(1 - geometric(1 - config.gamma_start, 1 - config.gamma_end, ramp))
        self.weight.copy_(self.model.lambda_max * geometric(FIRST_LAMBDA_SHARE, 1, ramp))
        for optimiser in (self.critic_optimiser, self.backup_optimiser, self.filter_optimiser):
            optimiser.anneal(progress)
            if iteration % ITERATIONS_BETWEEN_BASES == 0:
                optimiser.refresh_bases()
        self.remember()
        for _ in range(config.critic_updates):
            self.update_critic()
        for _ in range(config.filter_updates):
            self.update_actors()

    @torch.no_grad()
    def _remember(self) -> None:
        seen = self.rollout.experience()
        batch = transitions(seen)
        distance = self.model.q(batch.obs, batch.harm, batch.action).abs() / self.model.harm_unit
        moving = self._moving(batch.obs, batch.next_obs)
        if self.config.lookahead > 1:
            batch = looking_ahead(seen, self.followed_backup, self.config.lookahead)
        self.replay.add(batch, near_boundary=moving & (distance < self.boundary_band))

    def _moving(self, obs: Tensor, next_obs: Tensor) -> Tensor:
        """Keep by distance travelled, or a robot resting at the boundary fills the ring alone."""
        stride = ((next_obs - obs) / self.obs_change.std).norm(dim=-1)
        return torch.rand(len(stride), device=stride.device) < stride

    @torch.no_grad()
    def critic_target(self, batch: Transitions) -> Tensor:
        action = self.model.backup_action(batch.next_obs)
        if self.config.target_noise:
            noise = torch.randn(action.shape, device=action.device).clamp(-2, 2)
            action = (action + self.config.target_noise * noise).clamp(-1, 1)
        future = self.model.q(batch.next_obs, batch.next_harm, action, self.target)
        future = torch.where(batch.terminated, batch.next_harm, future)
        if batch.steps is None or batch.harm_between is None:
            return losses.safety_backup(batch.harm, future, self.gamma)
        peak = torch.maximum(batch.harm_between, future)
        return losses.safety_backup(batch.harm, peak, self.gamma**batch.steps)

    def _update_critic(self) -> None:
        model, batch = self.model, self.replay.sample()
        output = model.critic_outputs(batch.obs, batch.harm, batch.action)
        rise = (self.critic_target(batch) - batch.harm) / model.harm_unit
        loss = losses.critic_loss(output, model.rise(output), rise, self.huber_width)
        self.critic_optimiser.minimise(loss)
        self._move_target()

    @torch.no_grad()
    def _move_target(self) -> None:
        critic = self.model.critic
        for slow, fast in zip(self.target.parameters(), critic.parameters(), strict=True):
            slow.lerp_(fast, self.polyak)

    def _corrected(self, obs: Tensor, nominal: Tensor) -> Tensor:
        action = self.model.corrected(obs, nominal)
        return limit_gradient(action, self.gradient_limit / len(nominal))

    def _update_actors(self) -> None:
        model, batch = self.model, self.replay.sample()
        backup = model.backup_action(batch.obs)
        q = model.q(batch.obs, batch.harm, backup) / model.harm_unit
        replayed = batch.sample.clamp(-1, 1)
        anchor = replayed if self.config.backup_anchor == "nominal" else batch.action
        self.backup_optimiser.minimise(losses.backup_loss(q, backup, anchor, self.backup_penalty))
        chance = torch.rand(len(backup), 1, device=backup.device)
        random = self.random.beside(replayed, self.random.draw(replayed))
        nominal = torch.where(chance < self.random_nominal_share, random, replayed)
        action = self._corrected(batch.obs, nominal)
        q = model.q(batch.obs, batch.harm, action)
        self.filter_optimiser.minimise(
            losses.filter_loss(action, nominal, q, model.delta, self.weight)
        )

    def statistics(self) -> dict[str, Tensor]:
        return {
            "loss/critic": self.critic_optimiser.loss,
            "loss/backup": self.backup_optimiser.loss,
            "loss/filter": self.filter_optimiser.loss,
            "schedule/lambda": self.weight,
            "schedule/gamma_h": self.gamma,
        }
