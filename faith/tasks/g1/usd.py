"""The robot and its floor as USD files, since Isaac Lab's own are fetched from a server."""

from pathlib import Path

import usdex.core
from mujoco_usd_converter import Converter
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from faith.tasks.g1 import assets, robot


def g1(folder: Path) -> str:
    usdex.core.activateDiagnosticsDelegate()
    usdex.core.setDiagnosticsLevel(usdex.core.DiagnosticsLevel.eWarning)
    spec = robot.bare_robot(assets.ROBOT.read())
    for geom in spec.geoms:
        geom.friction[0] = robot.FLOOR_FRICTION
    (source := folder / "g1.xml").write_text(spec.to_xml())
    converter = Converter(layer_structure=False, scene=False)
    return str(converter.convert(str(source), str(folder / "g1")).path)


def floor(folder: Path) -> str:
    stage = Usd.Stage.CreateNew(path := str(folder / "floor.usda"))
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/floor").GetPrim())
    plane = UsdGeom.Plane.Define(stage, "/floor/plane").GetPrim()
    UsdPhysics.CollisionAPI.Apply(plane)
    material = UsdShade.Material.Define(stage, "/floor/material")
    friction = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    friction.CreateStaticFrictionAttr(robot.FLOOR_FRICTION)
    friction.CreateDynamicFrictionAttr(robot.FLOOR_FRICTION)
    UsdShade.MaterialBindingAPI.Apply(plane).Bind(material, materialPurpose="physics")
    stage.Save()
    return path
