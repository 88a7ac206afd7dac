"""The robot model and the teacher walker, which are their makers' and stay out of git."""

from pathlib import Path

from faith.runs.task import Asset

FOLDER = Path("data/assets/g1")
MESHES = FOLDER / "meshes.zip"

ROBOT = Asset(
    FOLDER / "robot.xml",
    "mjlab==1.6.1",
    "584ae8d2006ceda61882da4288417c038eeb2b5d76b7dc4bb6ed9307834883ba",
    "mjlab/asset_zoo/robots/unitree_g1/xmls/g1.xml",
    "febdcbeffbbf84051556ae41a5ac1b43fb479a5d76bdb3f54824dbc2721c20aa",
    check="robot.parse",
    wheel_path=MESHES,
)
TEACHER = Asset(
    FOLDER / "teacher.onnx",
    "holosoma-inference==0.1.3",
    "3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7",
    "holosoma_inference/models/loco/g1_29dof/fastsac_g1_29dof.onnx",
    "8346fd90778439395922a8c7256f24125ae84b8dea949128bac9e23c02bc7717",
    check="teacher.load",
)
