"""Training of the checked filter, with its scales and its margin taken from measurement."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from faith.envs.base import Env
from faith.learning import losses
from faith.learning.accelerate import Accelerator
from faith.learning.checked_filter import HARM_LIMIT, CheckedFilter
from faith.learning.config import SafetyConfig
from faith.learning.margin_feedback import MEMORY, WIDEST, MarginFeedback
from faith.learning.networks import scalar
from faith.learning.optimiser import Adam
from faith.learning.replay import Transitions, looking_ahead
from faith.learning.rollout import Experience, Rollout
from faith.learning.safety import SafetyLearner
from faith.learning.stress_rollouts import StressRollouts, hostile_actions

OPENING_STEPS = 32
"""The harm unit is measured over this many steps from the starts."""
SCALES_UNTIL = 0.25
"""Share of training over which the inputs' scales follow the data."""
UNREST_GAMMA, UNREST_WEIGHT = 0.9, 0.3
COMFORTABLE_DEPTH = 0.3
"""In harm units. The backup actor gains nothing by retreating further."""
MOTION_WEIGHT, FASTEST_MOTION = 0.5, 3
"""Motion is the change of the observation, in standard deviations of one step's change."""
SPREAD_GAMMA, SPREAD_WEIGHT = 0.95, 0.02


class Targets(NamedTuple):
    peak: Tensor
    unrest: Tensor  # [2, B]: nearness and motion
    future_variance: Tensor  # what later errors add to the variance of the peak


def harm_unit(seen: Experience) -> Tensor:
    """How far inside the boundary episodes begin. States that run away have no say."""
    opening = seen.harm[:OPENING_STEPS]
    depth = (-opening).relu().sum() / (opening < 0).sum().clamp(min=1)
    unit = torch.maximum(depth, opening[0].abs().mean())
    return torch.where(unit > 0, unit, seen.next_harm.abs().max().clamp(min=1e-30))


class CheckedSafetyLearner(SafetyLearner):
    """Its replay holds compressed harms, and each transition's `harm` is that of the successor."""

    model: CheckedFilter

    def __init__(
        self,
        model: CheckedFilter,
        env: Env,
        rollout: Rollout,
        task_envs: int,
        config: SafetyConfig,
        accelerate: Accelerator,
    ) -> None:
        super().__init__(model, env, rollout, task_envs, config, accelerate)
        self.feedback = MarginFeedback(env.num_envs, task_envs, env.horizon)
        self.backup_optimiser = Adam(
            model.backup.parameters(), config.backup_learning_rate, None, config.precondition
        )
        self.inherited = scalar(0)
        self.store, self.remember = self.remember, self._store_and_count

    def _prepare_rollouts(self, env: Env) -> None:
        self.stress = StressRollouts(env.num_envs - self.task_envs, env.action_size, env.horizon)
        # The filter's and the backup actor's steps. Written anew before it is read.
        self.guarded = torch.zeros_like(self.rollout.experience().ended)
        # Of the backup action in each state of the rollout: its peak, and its margin.
        self.safest = torch.zeros(2, *self.guarded.shape)

    def drive(self, sample: Tensor) -> Tensor:
        tasks = self.task_envs
        return torch.cat([sample[:tasks], self.stress.drive(sample[tasks:].clamp(-1, 1))])

    def explore(self, obs: Tensor, action: Tensor, is_filtered: bool) -> Tensor:
        tasks, obs = self.task_envs, obs[self.task_envs :]
        filtered = action[tasks:] if is_filtered else self.model(obs, action[tasks:])
        stressed = self.stress(filtered, self.model.backup_action(obs))
        of_tasks = self.guarded.new_ones(tasks) if is_filtered else self.guarded.new_zeros(tasks)
        guarded = of_tasks, ~self.stress.is_unfiltered()[:, 0]
        self.guarded[self.rollout.cursor] = torch.cat(guarded)
        return torch.cat([action[:tasks], stressed])

    def survey(self, seen: Experience, inherited: bool = False) -> None:
        model, margin = self.model, self.config.margin
        if inherited:
            self.inherited.fill_(1)
            self.target.load_state_dict(model.critic.state_dict())
        elif not model.normaliser.count:
            model.harm_unit.copy_(harm_unit(seen))
            model.delta.copy_(WIDEST * model.harm_unit)
        if margin is not None:
            model.delta.copy_(margin * model.harm_unit)
        self._measure(seen)
        self.remember()

    def _measure(self, seen: Experience) -> None:
        """Scales come from the states near the boundary, where the critic has to be exact."""
        model, config = self.model, self.config
        near = seen.harm.abs() <= HARM_LIMIT * model.harm_unit
        if not near.any():
            return
        self.obs_change.update((seen.next_obs - seen.obs)[near])
        self.harm_change.update((model.compress(seen.next_harm) - model.compress(seen.harm))[near])
        model.lambda_max.copy_(config.lambda_scale * config.strength / self.harm_change.std)
        if not self.inherited:
            model.normaliser.update(seen.obs[near])
            self._scale_action()

    def update(self, iteration: int, progress: float) -> None:
        model, config = self.model, self.config
        if progress < SCALES_UNTIL:
            self._measure(self.rollout.experience())
        super().update(iteration, progress)
        too_early = self.inherited and iteration < MEMORY  # to overrule a δ that was measured
        if config.margin is None and not too_early:
            delta, step = model.delta / model.harm_unit, progress / iteration
            delta = self.feedback.adjusted(delta, config.near_miss_rate, progress, step)
            model.delta.copy_(delta * model.harm_unit)

    def _store_and_count(self) -> None:
        self.store()
        if self.config.margin is None:
            seen, (peak, margin) = self.rollout.experience(), self.safest
            next_harm = self.model.compress(seen.next_harm)
            self.feedback.count(peak + margin <= 0, margin, self.guarded, next_harm, seen.ended)

    @torch.no_grad()
    def _remember(self) -> None:
        model, seen = self.model, self.rollout.experience()
        next_harm, backup = model.compress(seen.next_harm), model.backup_action(seen.obs)
        followed = (seen.action - backup).abs().amax(-1) < 1e-3
        safest = model.forecast(seen.obs, backup)
        self.safest.copy_(torch.stack([safest.peak, model.margin(safest)]))
        self.guarded.logical_or_(followed)
        taken = model.forecast(seen.obs, seen.action)
        near = (taken.peak + model.margin(taken)).abs() < self.boundary_band
        ahead = seen._replace(harm=next_harm, next_harm=next_harm)
        batch = looking_ahead(ahead, followed, self.config.lookahead)
        if self.config.lookahead == 1:
            batch = batch._replace(steps=None, harm_between=None)
        near = near.flatten() & self._moving(seen.obs.flatten(0, 1), seen.next_obs.flatten(0, 1))
        self.replay.add(batch, near, keep=seen.harm.flatten() <= HARM_LIMIT * model.harm_unit)

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Targets:
        model = self.model
        steps = torch.ones_like(batch.harm) if batch.steps is None else batch.steps
        future = model.forecast(batch.next_obs, model.backup_action(batch.next_obs), self.target)
        # No bootstrapped value passes the ceiling, so the critic cannot diverge.
        ceiling = model.compress(math.inf * model.harm_unit)
        final = batch.terminated | (batch.next_harm >= ceiling - 1e-6)
        passed = batch.harm if batch.harm_between is None else batch.harm_between
        passed = torch.maximum(passed, batch.next_harm)
        peak = torch.where(final, passed, future.peak.clamp(passed, ceiling))
        cost = self._unrest_cost(batch, steps)
        nearness = future.nearness.clamp(-ceiling, ceiling)
        onward = torch.stack([nearness, future.motion.clamp(0, MOTION_WEIGHT * FASTEST_MOTION)])
        variance = (2 * future.log_spread.clamp(max=0)).exp()
        return Targets(
            peak=losses.safety_backup(batch.harm, peak, self.gamma**steps),
            unrest=cost.lerp(torch.where(final, cost, onward), UNREST_GAMMA**steps),
            future_variance=SPREAD_GAMMA**steps * variance * (peak > passed),
        )

    def _unrest_cost(self, batch: Transitions, steps: Tensor) -> Tensor:
        """Least at rest, well inside the boundary. It guides the backup actor where Q is flat."""
        harms = torch.stack([batch.harm, batch.next_harm]).clamp(min=-COMFORTABLE_DEPTH)
        motion = ((batch.next_obs - batch.obs) / self.obs_change.std).square().mean(-1).sqrt()
        motion = MOTION_WEIGHT * (motion / steps).clamp(max=FASTEST_MOTION)
        return torch.stack([harms.mean(0), motion])

    def _update_critic(self) -> None:
        batch = self.replay.sample()
        peak, unrest, future_variance = self.targets(batch)
        forecast = self.model.forecasts(batch.obs, batch.action)
        shortfall = peak - forecast.peak
        # Only underestimates are dangerous. The 2 makes this the variance of a symmetric error.
        variance = 2 * shortfall.detach().relu().square() + future_variance
        unrest_error = unrest - torch.stack([forecast.nearness, forecast.motion], 1)
        self.critic_optimiser.minimise(
            losses.huber(shortfall, self.huber_width)
            + UNREST_WEIGHT * losses.huber(unrest_error, self.huber_width)
            + SPREAD_WEIGHT * losses.spread_loss(forecast.log_spread, variance)
        )
        self._move_target()

    def _update_actors(self) -> None:
        model, batch = self.model, self.replay.sample()
        safest = model.forecast(batch.obs, model.backup_action(batch.obs))
        reserved = model.reserved(safest).detach()
        # Coming to rest must not hold back hard braking, or the way back inside.
        comfort = (-safest.peak.detach() / COMFORTABLE_DEPTH).clamp(0, 1)
        unrest = safest.nearness + comfort * safest.motion
        self.backup_optimiser.minimise((safest.peak + UNREST_WEIGHT * unrest).mean())
        replayed = batch.sample.clamp(-1, 1)
        is_random = torch.rand_like(replayed[:, :1]) < self.random_nominal_share
        nominal = torch.where(is_random, hostile_actions(replayed), replayed)
        action = self._corrected(batch.obs, nominal)
        forecast = model.forecast(batch.obs, action)
        margin = model.margin(forecast) + reserved
        self.filter_optimiser.minimise(
            losses.filter_loss(action, nominal, forecast.peak, margin, self.weight)
        )

    def statistics(self) -> dict[str, Tensor]:
        counted = {"train/near_miss_rate": self.feedback.rate} if self.config.margin is None else {}
        return super().statistics() | {"schedule/delta": self.model.delta} | counted
