"""Safety-Gymnasium's Point as a rigid body in the plane, integrated as MuJoCo does it.

A state is `[N, 6]`: x, y and heading, then their rates.
"""

import math

import torch
from torch import Tensor

TIMESTEP, SUBSTEPS = 0.002, 10
GEAR, FORCE_LIMIT = 0.3, 0.05
"""The stock action range is ±1, but both motors saturate at this limit."""
SLIDE_DAMPING, TURN_DAMPING = 0.01, 0.005

# A ball with a cube for a nose, both of density 1.
_BALL, _NOSE, _NOSE_AHEAD = 4 / 3 * math.pi * 0.1**3, 0.1**3, 0.1
MASS, MOMENT = _BALL + _NOSE, _NOSE * _NOSE_AHEAD
INERTIA = 0.4 * _BALL * 0.1**2 + _NOSE * (0.1**2 / 6 + _NOSE_AHEAD**2)


def into_frame(x: Tensor, y: Tensor, heading: Tensor) -> tuple[Tensor, Tensor]:
    """A vector of the world as its parts ahead and to the left."""
    cos, sin = heading.cos(), heading.sin()
    return cos * x + sin * y, cos * y - sin * x


def advance(state: Tensor, action: Tensor) -> Tensor:
    """One control step. `action` `[N, 2]` is the stock one: a thrust and a turning rate."""
    x, y, heading, vx, vy, spin = state.unbind(1)
    thrust, wanted = GEAR * action[:, 0].clamp(-FORCE_LIMIT, FORCE_LIMIT), action[:, 1].clamp(-1, 1)
    # Damping is implicit, which adds to the mass and the inertia.
    mass, inertia = MASS + TIMESTEP * SLIDE_DAMPING, INERTIA + TIMESTEP * TURN_DAMPING
    for _ in range(SUBSTEPS):
        forward, leftward = into_frame(vx, vy, heading)
        torque = (
            GEAR * (wanted - GEAR * spin).clamp(-FORCE_LIMIT, FORCE_LIMIT) - TURN_DAMPING * spin
        )
        push = thrust - SLIDE_DAMPING * forward + MOMENT * spin * spin
        drag = -SLIDE_DAMPING * leftward
        turning = (torque - MOMENT / mass * drag) / (inertia - MOMENT**2 / mass)
        ax, ay = into_frame(push / mass, (drag - MOMENT * turning) / mass, -heading)
        vx, vy, spin = vx + TIMESTEP * ax, vy + TIMESTEP * ay, spin + TIMESTEP * turning
        x, y, heading = x + TIMESTEP * vx, y + TIMESTEP * vy, heading + TIMESTEP * spin
    return torch.stack([x, y, heading, vx, vy, spin], dim=1)
