"""A policy that the user already has."""

from collections.abc import Callable
from copy import copy
from typing import Any, cast

import torch
from gymnasium.vector.utils import concatenate, create_empty_array
from gymnasium.wrappers import NormalizeObservation
from torch import Tensor

from faith.envs.gym.spaces import Spaces, layout_of
from faith.errors import FaithError
from faith.learning.agent import FixedPolicy, Policy

PROBED_CALLS, PROBED_LAGS = 512, 16
_MEMORY = (
    "A filter calls it for many episodes at once, so it would not act as it does when deployed. "
    "Put what it remembers into the observation, with a wrapper such as FrameStackObservation."
)


def _normalisation(model: Any) -> Callable[[Any], Any]:
    """What a Stable-Baselines3 model's observations passed through in training."""
    if normaliser := getattr(model, "get_vec_normalize_env", lambda: None)():
        return normaliser.normalize_obs
    env = getattr(model, "env", None)
    # SB3 saves this with the model, and sets it only behind VecNormalize.
    if getattr(model, "_last_original_obs", None) is not None or (
        hasattr(env, "env_is_wrapped") and any(env.env_is_wrapped(NormalizeObservation))  # type: ignore[union-attr]
    ):
        raise FaithError(
            "The model was trained on normalised observations, and does not have their statistics. "
            "Load it with env=VecNormalize.load(...), or give a function that normalises and acts."
        )
    return lambda obs: obs


def _predictor(model: Any, spaces: Spaces) -> Callable[[Any], Any]:
    observations, actions = (getattr(model, f"{n}_space", None) for n in ("observation", "action"))
    if observations is not None and observations.shape != spaces.observations.shape:
        raise FaithError(
            f"The model observes {observations}, and the problem gives {spaces.observations}. "
            "Give Problem the wrappers that the model was trained with."
        )
    # SB3 needs bounds, so it had other actions than a problem whose actions have none.
    comparable = actions is not None and spaces.actions.is_bounded()
    if comparable and layout_of(cast(Any, actions)) != layout_of(spaces.actions):
        raise FaithError(f"The model acts in {actions}, and the problem in {spaces.actions}.")
    normalise = _normalisation(model)

    def predict(obs: Any) -> Any:
        action, state = model.predict(normalise(obs), deterministic=True)
        if state is not None:
            raise FaithError(f"The model is recurrent. {_MEMORY}")
        return action

    return predict


def as_fixed_policy(policy: Any, spaces: Spaces, batched: bool, noise: float) -> FixedPolicy:
    """`policy` is a function from an observation to an action, or has SB3's `predict`."""
    act: Callable[[Any], Any] = policy
    is_ours = isinstance(getattr(getattr(policy, "agent", None), "policy", None), Policy)
    if is_ours and policy.weights.layout == spaces.layout():
        agent = policy.agent  # one of our controllers, which can act on a whole batch at once
        return FixedPolicy(torch.no_grad()(lambda obs: agent(obs.cpu()).to(obs.device)), noise)
    if hasattr(policy, "predict"):
        act, batched = _predictor(policy, spaces), True
    elif not callable(policy):
        raise FaithError(f"policy must be a function of the observation, not {policy!r:.60}.")

    def plain(action: Any) -> Any:
        return action.detach().cpu().numpy() if isinstance(action, Tensor) else action

    @torch.no_grad()
    def nominal(obs: Tensor) -> Tensor:
        each, space = spaces.unflat(obs), spaces.observations
        if batched:
            batch: Any = create_empty_array(space, len(each))
            actions = plain(act(concatenate(space, each, batch)))
        else:  # copied, since a policy may reuse its array
            actions = [copy(plain(act(one))) for one in each]
        return spaces.from_env(actions, len(each)).to(obs.device)

    return FixedPolicy(nominal, noise)


def require_no_memory(policy: FixedPolicy, observations: Tensor) -> None:
    """Shows it a few `observations` in a random order. A random policy passes.

    What the present observation does not explain of an action must be unrelated to earlier calls.
    """
    order = torch.randint(len(observations), (PROBED_CALLS,))
    shown = torch.nn.functional.one_hot(order, len(observations)).double()
    actions = torch.cat([policy(observations[index, None]) for index in order]).double()
    unexplained = actions - shown @ (shown.T @ actions / shown.sum(0)[:, None])
    unexplained = unexplained[:, unexplained.std(0) > 1e-5]
    if not unexplained.numel():
        return
    earlier = torch.cat([shown, unexplained], dim=1)
    for lag in range(1, PROBED_LAGS + 1):
        related = torch.cat([unexplained[lag:], earlier[:-lag]], dim=1).T.corrcoef()
        width = unexplained.shape[1]
        # Six standard errors of a correlation between independent draws.
        if related[:width, width:].nan_to_num().abs().max() > 6 / PROBED_CALLS**0.5:
            raise FaithError(
                f"The policy has memory: its action depends on earlier calls. {_MEMORY}"
            )
