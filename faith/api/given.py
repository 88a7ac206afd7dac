"""A policy that the user already has."""

from collections.abc import Callable
from typing import Any

import torch
from gymnasium.vector.utils import concatenate, create_empty_array
from torch import Tensor

from faith.envs.gym.spaces import Spaces
from faith.errors import FaithError
from faith.learning.agent import FixedPolicy


def fixed(policy: Any, spaces: Spaces, batched: bool, noise: float) -> FixedPolicy:
    """`policy` is a function from an observation to an action, or has SB3's `predict`."""
    act: Callable[[Any], Any] = policy
    if hasattr(policy, "predict"):
        act, batched = lambda obs: policy.predict(obs, deterministic=True)[0], True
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
        else:
            actions = [plain(act(one)) for one in each]
        return spaces.from_env(actions, len(each)).to(obs.device)

    return FixedPolicy(nominal, noise)
