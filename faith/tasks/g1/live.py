"""`faith play --live`: drive the humanoid in a browser, push it, and turn its filter off."""

import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

import numpy as np
import torch
import viser
from viser.transforms import SO3

from faith.runs import building
from faith.runs.stored import StoredRun
from faith.runs.torch_settings import torch_settings
from faith.tasks.g1 import body, drivers, layouts, meshes, robot, zones
from faith.tasks.g1.probe import episode_start

LOOPBACK = "127.0.0.1"
MESH_CELL, ZONE_HEIGHT, ZONE_COLOUR = 0.004, 1.5, (213, 94, 0)
PUSHES = {"Forward": (1, 0), "Back": (-1, 0), "Left": (0, 1), "Right": (0, -1)}


class Drive:
    """One robot, from the start of an evaluation episode that never ends."""

    def __init__(self, run: StoredRun, episode: int) -> None:
        self.agent = building.load_agent(run.config, run.weights)
        make_env = partial(building.make_env, run.config)
        self.env = env = episode_start(make_env, run.config.evaluation.episodes, episode)  # type: ignore[arg-type]
        env.horizon = env.down_steps = 2**31
        env.command_changes = 0
        env.driver[:, :1] = drivers.HOLD
        self.start = {name: values.clone() for name, values in env.state_dict().items()}

    def restart(self) -> None:
        self.env.load_state_dict(self.start)

    def push(self, forward: float, left: float) -> None:
        """Change its speed by that many m/s."""
        heading = body.heading(self.env.qpos[:, 3:7])
        self.env.qvel[:, :2] += body.turn(torch.tensor([[forward, left]]).float(), heading)

    @torch.no_grad()
    def step(self, command: list[float], filtered: bool) -> float:
        """Returns h."""
        self.env.command[0] = torch.tensor(command)
        act = self.agent if filtered else self.agent.policy
        return float(self.env.step(act(self.env.observe()[0]).clamp(-1, 1)).harm)


class Viewer:
    def __init__(self, drive: Drive) -> None:
        self.drive, self.look = drive, meshes.appearance(MESH_CELL)
        self.server = viser.ViserServer(LOOPBACK, verbose=False)
        gui, scene = self.server.gui, self.server.scene
        gui.configure_theme(show_share_button=False)  # which would open a tunnel to the internet
        top, turn = robot.TOP_COMMAND, drivers.TOP_YAW_RATE
        limits = {"Forward, m/s": top, "Left, m/s": top, "Turn, rad/s": turn}
        self.command = [gui.add_slider(name, -n, n, 0.05, 0.0) for name, n in limits.items()]
        self.filtered = gui.add_checkbox("Filter", True)
        self.harm = gui.add_number("h, m", 0.0, step=0.01, disabled=True)
        self.strength = gui.add_slider("Push, m/s", 0.0, 3.0, 0.1, 1.0)
        # Clicks arrive on other threads, and wait here for the step to end.
        self.clicks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        pushes = gui.add_button_group("Push", list(PUSHES))
        pushes.on_click(lambda _: self.clicks.put(partial(self._push, pushes.value)))
        gui.add_button("Restart").on_click(lambda _: self.clicks.put(drive.restart))

        scene.add_grid("/floor", 40, 40)
        self.parts = [
            scene.add_mesh_simple(f"/robot/{index}", part.vertices, part.faces, color=part.colour)
            for index, part in enumerate(self.look.parts)
        ]
        for index, zone in enumerate(zones.general(drive.env.zones[0]).tolist()):
            if zone[0] < layouts.FAR_AWAY:
                self._add_zone(f"/zones/{index}", *zone)

    def _add_zone(self, name: str, *zone: float) -> None:
        (x, y, half_x, half_y, angle, radius), scene = zone, self.server.scene
        size = 2 * half_x, 2 * half_y, ZONE_HEIGHT
        shape = (
            scene.add_cylinder(name, radius, ZONE_HEIGHT, ZONE_COLOUR, opacity=0.35)
            if radius
            else scene.add_box(name, ZONE_COLOUR, size, opacity=0.35)
        )
        shape.position, shape.wxyz = (x, y, ZONE_HEIGHT / 2), SO3.from_z_radians(angle).wxyz

    def _push(self, way: str) -> None:
        self.drive.push(*(self.strength.value * share for share in PUSHES[way]))

    def step(self) -> None:
        while not self.clicks.empty():
            self.clicks.get()()
        harm = self.drive.step([slider.value for slider in self.command], self.filtered.value)
        _, places, turns = zip(*self.look.placed(self.drive.env.qpos[0].numpy()), strict=True)
        with self.server.atomic():
            self.harm.value = round(harm, 2)  # type: ignore[misc]
            quaternions = SO3.from_matrix(np.array(turns)).wxyz
            for part, place, quaternion in zip(self.parts, places, quaternions, strict=True):
                part.position, part.wxyz = place, quaternion


@torch_settings()
def serve(run: StoredRun, episode: int) -> None:
    viewer = Viewer(Drive(run, episode))
    print(f"Open http://{LOOPBACK}:{viewer.server.get_port()}. Ctrl-C stops it.", flush=True)
    try:
        while True:
            due = time.monotonic() + robot.CONTROL_PERIOD
            viewer.step()
            time.sleep(max(due - time.monotonic(), 0))
    finally:
        viewer.server.stop()
