"""Where the robot's links are, as inflated points, from its joint angles and tilt.

Positions are in the heading frame: centred on the pelvis, level, and turned with the robot. The
batch comes last, `[..., N]`, which makes these tiny matrix products one vectorised pass each.
"""

import math
from itertools import pairwise

import mujoco
import numpy as np
import torch
from torch import Tensor

PARTS = "left foot", "right foot", "left hand", "right hand", "head"
SPACING = 0.05
"""Points along a capsule are at most this far apart."""
HOUSING_RADIUS = 0.04
"""The radius of the one point of a link that has no collision shape."""
FOOT_RADIUS = 0.035
_FOOT = [(x, 0.0, 0.0) for x in (-0.03, 0.015, 0.06, 0.105)]


def heading(quaternion: Tensor) -> Tensor:
    """The twist about the vertical, `[N]`. Unlike yaw, it is defined lying face up or down."""
    return 2 * torch.atan2(quaternion[:, 3], quaternion[:, 0])


def turn(vectors: Tensor, angle: Tensor) -> Tensor:
    """`vectors` `[N, ..., 2 or 3]`, anticlockwise about the vertical by `angle` `[N]`."""
    angle = angle.view(-1, *[1] * (vectors.ndim - 2))
    x, y, *rest = vectors.unbind(-1)
    cosine, sine = angle.cos(), angle.sin()
    return torch.stack([cosine * x - sine * y, sine * x + cosine * y, *rest], dim=-1)


def gravity(quaternion: Tensor) -> Tensor:
    """The unit vector down, in the pelvis's frame."""
    w, x, y, z = quaternion.T
    return torch.stack([2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1], dim=1)


def _tilt(down: Tensor) -> Tensor:
    """`[3, 4, N]`: the shortest rotation that takes `down` to the vertical, and no shift."""
    x, y, z = -down.T
    fold, zero = 1 / (1 + z).clamp(min=1e-6), torch.zeros_like(z)
    cross = -x * y * fold
    rows = 1 - x * x * fold, cross, -x, zero, cross, 1 - y * y * fold, -y, zero, x, y, z, zero
    return torch.stack(rows).unflatten(0, (3, 4))


def _matrix(quaternion: np.ndarray) -> np.ndarray:
    matrix = np.zeros(9)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)


def _link_points(model: mujoco.MjModel, link: int) -> list[tuple[str, np.ndarray, float]]:
    """The part each belongs to, its place in the link's frame, and its radius."""
    if (name := model.body(link).name).endswith("ankle_roll_link"):
        return [(f"{name.partition('_')[0]} foot", np.array(at), FOOT_RADIUS) for at in _FOOT]
    points = []
    for geom in map(model.geom, np.flatnonzero(model.geom_bodyid == link)):
        radius, half_length = geom.size[:2]
        part = geom.name.removesuffix("_collision").replace("_", " ")
        for along in np.linspace(-1, 1, math.ceil(2 * half_length / SPACING - 1e-6) + 1):
            points.append((part, geom.pos + along * half_length * _matrix(geom.quat)[:, 2], radius))
    return points or [(name, model.body_ipos[link], HOUSING_RADIUS)]


def _joint_terms(model: mujoco.MjModel, link: int) -> np.ndarray:
    """A, B and C `[3, 4, 4]` of the link's frame in its parent's: A + B sin q + C cos q."""
    axis, mount = model.jnt_axis[model.body_jntadr[link]], _matrix(model.body_quat[link])
    along = np.outer(axis, axis)
    terms = np.zeros((3, 4, 4))
    terms[:, :3, :3] = mount @ np.stack([along, np.cross(np.eye(3), axis), np.eye(3) - along])
    terms[0, :, 3] = *model.body_pos[link], 1
    return terms


def constant(values: object) -> Tensor:
    return torch.tensor(np.array(values), dtype=torch.float32)


class Body:
    def __init__(self, model: mujoco.MjModel) -> None:
        levels = [[model.body("pelvis").id]]
        while children := np.flatnonzero(np.isin(model.body_parentid, levels[-1])).tolist():
            levels.append(children)
        links = [link for level in levels for link in level]
        self.links = [model.body(link).name for link in links]
        self.parents = [
            torch.tensor([above.index(model.body_parentid[link]) for link in level])
            for above, level in pairwise(levels)
        ]
        self.joints = torch.tensor(model.body_jntadr[links[1:]] - 1, dtype=torch.long)
        self.terms = constant([_joint_terms(model, link) for link in links[1:]])[..., None]
        points = [(at, *p) for at, link in enumerate(links) for p in _link_points(model, link)]
        owners, parts, places, radii = zip(*points, strict=True)
        self.owners = torch.tensor(owners)
        self.places = constant([(*place, 1) for place in places])[:, None, :, None]
        self.radii = constant(radii)[:, None]
        self.parts = [slice(parts.index(p), parts.index(p) + parts.count(p)) for p in PARTS]
        """The points of each of `PARTS`."""

    def points(self, angles: Tensor, down: Tensor) -> Tensor:
        """Centres `[P, 3, N]`, from joint angles `[N, 29]` and `gravity` `[N, 3]`."""
        angle = angles.T[self.joints, None, None]
        fixed, sine, cosine = self.terms.unbind(1)
        mounts = fixed + sine * angle.sin() + cosine * angle.cos()
        frames = [_tilt(down)[None]]
        levels = mounts.split([len(parents) for parents in self.parents])
        for parents, mount in zip(self.parents, levels, strict=True):
            frames.append(
                (frames[-1].index_select(0, parents)[:, :, :, None] * mount[:, None]).sum(2)
            )
        return (torch.cat(frames).index_select(0, self.owners) * self.places).sum(2)
