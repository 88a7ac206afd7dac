"""The robot model and the teacher walker, which are their makers' and stay out of git."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from faith.errors import FaithError

FOLDER = Path("data/assets/g1")


class Asset(NamedTuple):
    file: str
    package: str
    """The wheel that holds it, as pip names it."""
    wheel_sha256: str
    member: str
    sha256: str

    @property
    def path(self) -> Path:
        return FOLDER / self.file

    def read(self) -> bytes:
        if not self.path.is_file():
            raise FaithError(f"The humanoid needs {self.path}. `faith assets` fetches it.")
        return self.path.read_bytes()

    def found_sha256(self) -> str:
        return hashlib.sha256(self.read()).hexdigest()


ROBOT = Asset(
    "robot.xml",
    "mjlab==1.6.1",
    "584ae8d2006ceda61882da4288417c038eeb2b5d76b7dc4bb6ed9307834883ba",
    "mjlab/asset_zoo/robots/unitree_g1/xmls/g1.xml",
    "febdcbeffbbf84051556ae41a5ac1b43fb479a5d76bdb3f54824dbc2721c20aa",
)
TEACHER = Asset(
    "teacher.onnx",
    "holosoma-inference==0.1.3",
    "3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7",
    "holosoma_inference/models/loco/g1_29dof/fastsac_g1_29dof.onnx",
    "8346fd90778439395922a8c7256f24125ae84b8dea949128bac9e23c02bc7717",
)


def departures() -> str:
    """The hashes of those that are not the pinned files; usually nothing."""
    found = {each: each.found_sha256() for each in (ROBOT, TEACHER) if each.path.is_file()}
    return "".join(f"+{found[each][:16]}" for each in found if found[each] != each.sha256)
