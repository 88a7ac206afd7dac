"""`faith assets`, with no network."""

import shutil
import zipfile
from pathlib import Path

import pytest
from support import ROOT, write

from faith.cli import main
from faith.errors import FaithError
from faith.harness.record import inputs
from faith.harness.registry.rows import Registry
from faith.tasks.g1.assets import FOLDER, ROBOT, TEACHER
from faith.tasks.g1.avoid import Avoid


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", ".")


def test_without_them_the_task_and_the_download_say_what_to_do(capsys):
    with pytest.raises(FaithError, match="`faith assets` fetches it"):
        Avoid(1)
    assert main(["assets"]) == 1
    assert "with --robot PATH" in capsys.readouterr().err


@pytest.mark.parametrize("given", [[], ["--robot", "mjlab-1.6.1-py3-none-any.whl"]])
def test_another_wheel_of_the_pinned_name_is_refused(given, capsys):
    with zipfile.ZipFile("mjlab-1.6.1-py3-none-any.whl", "w") as wheel:
        wheel.write(ROOT / ROBOT.path, ROBOT.member)
        about = "Metadata-Version: 2.1\nName: mjlab\nVersion: 1.6.1\n"
        wheel.writestr("mjlab-1.6.1.dist-info/METADATA", about)
        wheel.writestr("mjlab-1.6.1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    assert main(["assets", *given]) == 1
    assert "its hash differs" in capsys.readouterr().err and not FOLDER.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_model_is_kept_and_makes_another_run(encoding, assets):
    config = Registry().resolve("g1-walk/no-filter")
    pinned = inputs.of("train", config)
    heavier = ROBOT.read().decode().replace('mass="3.813"', 'mass="5"').replace("\n", "\r\n")
    write("mine.xml", heavier, encoding)
    assert main(["assets", "--robot", "mine.xml"]) == main(["assets"]) == 0
    assert Avoid(1).physics.model.body("pelvis").mass == 5
    assert inputs.of("train", config) != pinned
    watched_by_dvc = Path("data/assets/g1/robot.xml.sha256").read_text().strip()
    assert watched_by_dvc == ROBOT.found_sha256() != ROBOT.sha256


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--robot", "<mujoco/>", "not the 29 of the G1"),
        ("--robot", "<mujoco", "not a usable MJCF"),
        ("--teacher", "text", "must be an ONNX network"),
    ],
)
def test_an_unusable_file_is_named_and_replaces_nothing(option, content, cause, assets, capsys):
    write("mine", content)
    assert main(["assets", option, "mine"]) == 1
    assert cause in capsys.readouterr().err
    assert all(asset.found_sha256() == asset.sha256 for asset in (ROBOT, TEACHER))


def test_a_file_changed_in_place_is_noticed_and_left(assets, capsys):
    shutil.copy(ROBOT.path, TEACHER.path)
    assert main(["assets"]) == 1
    assert "teacher.onnx was changed" in capsys.readouterr().err
    assert Path(TEACHER.path).read_bytes() == ROBOT.read()
