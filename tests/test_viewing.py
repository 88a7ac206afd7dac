"""The humanoid with its makers' meshes, filmed and live."""

import urllib.request

import numpy as np
import psutil
import pytest
import torch

from faith.cli import main
from faith.errors import FaithError
from faith.harness.record import lookup
from faith.tasks.g1 import live, meshes
from faith.tasks.g1.assets import MESHES


@pytest.fixture
def drive(checkout):
    return live.Drive(lookup.find("g1-push/faith", 0)[0], episode=0)


def test_the_meshes_stand_on_the_floor_and_around_the_points_of_h(drive):
    state = drive.env.state()
    seen = state.observation()
    points = torch.cat(state.world(drive.env.sensing.body.points(seen.angles, seen.gravity)), 1)
    corners = meshes.appearance(0.02).triangles(state.qpos[0].numpy())[0].reshape(-1, 3)
    assert corners[:, 2].min() == pytest.approx(0, abs=0.02)
    assert corners[:, 2].max() == pytest.approx(1.29, abs=0.02)
    assert torch.cdist(points, torch.tensor(corners).float()).amin(1).max() < 0.08


def test_changed_meshes_are_refused(assets):
    MESHES.write_bytes(b"other")
    with pytest.raises(FaithError, match="`faith assets` fetches both"):
        meshes.appearance(0.02)


def test_driven_at_a_zone_it_enters_only_with_the_filter_off(drive):
    def peak_harm(filtered):
        drive.restart()
        drive.env.qvel.zero_()
        command = [*drive.start["command"][0, :2].tolist(), 0]
        return max(drive.step(command, filtered) for _ in range(150))

    assert peak_harm(filtered=False) > 0 > peak_harm(filtered=True)


def test_the_viewer_is_on_loopback_and_its_controls_reach_the_robot(drive):
    viewer = live.Viewer(drive)
    try:
        port = viewer.server.get_port()
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert {ip for ip, at in listening if at == port} == {"127.0.0.1"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(f"http://127.0.0.1:{port}").status == 200
        viewer.command[1].value = 0.5
        drive.env.qvel.zero_()
        viewer.clicks.put(lambda: viewer._push("Left"))
        viewer.step()
        seen = drive.env.state().observation()
        assert seen.command.tolist() == [[0, 0.5, 0]]
        assert seen.velocity[0, :2].tolist() == pytest.approx([0, 1], abs=0.3)
        assert np.allclose(viewer.parts[0].position, drive.env.qpos[0, :3], atol=0.15)
    finally:
        viewer.server.stop()


def test_another_task_has_no_live_viewer(checkout, capsys):
    assert main(["play", "di/faith", "--live"]) == 1
    assert "no live viewer" in capsys.readouterr().err
