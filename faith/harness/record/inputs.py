"""What a result is made from. It is stale when one of these has changed, and only then."""

from pathlib import Path
from typing import Any

from faith.errors import FaithError
from faith.harness.record import sources
from faith.runs import migrations, storage
from faith.runs.components import import_path, task_of
from faith.runs.composing import DEFAULTS, as_dict
from faith.runs.config import Experiment, as_trained, digest, flatten, without

Inputs = dict[str, Any]

MEANINGS = {
    "code": "your code",
    "package": "the code of faith-rl",
    "assets": "an asset",
    "source": "the source's weights",
    "weights": "the selected weights",
    "curve": "the run that was selected from",
    "episodes": "the evaluation",
}
CODE = "code", "package", "assets"


def settings_of(step: str, config: dict[str, Any]) -> dict[str, Any]:
    """The settings that `step` or an earlier one reads. The device changes only rounding."""
    settings, evaluation = without(as_trained(config), "device"), config["evaluation"]
    if step == "train":
        return settings
    validation = {key: evaluation[key] for key in ("validation_episodes", "safety_value")}
    read = validation if step == "select" else without(evaluation, "validation_episodes")
    return settings | {"evaluation": read | {"env": config["env"]}}


def modules_of(step: str, config: Experiment, *further: str, ours: bool = True) -> dict[str, Path]:
    components = config.components(evaluating=step not in ("train", "select"))
    if step == "select" and config.evaluation.safety_value:
        components.append(config.evaluation.safety_value)
    return sources.closure([*map(import_path, components), *further], ours)


def _assets(config: Experiment) -> str:
    """A hash of the user's assets, and of any of the task's that is not the pinned file."""
    hashes: dict[str, str] = {}
    for path in map(Path, config.assets):
        files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
        if not files:
            raise FaithError(f"assets names {path}, and there is no such file.")
        hashes |= {file.as_posix(): storage.sha256(file) for file in files}
    for asset in task.assets if (task := task_of(config)) else ():
        if asset.path.is_file() and (found := asset.found_sha256()) != asset.sha256:
            hashes[asset.path.as_posix()] = found
    return digest(hashes) if hashes else ""


def of_code(step: str, config: Experiment, *further: str, package: bool = True) -> Inputs:
    """`further` are import paths that the step runs as well. `package` counts our own code."""
    own = modules_of(step, config, *further, ours=False)
    found = {"code": sources.code_hash(own), "assets": _assets(config)}
    if package:
        entry = "faith.runs.fitting" if step == "train" else "faith.runs.evaluator"
        every = modules_of(step, config, *further) | sources.closure([entry], gymnasium=False)
        found["package"] = sources.code_hash(without(every, *own))
    return found


def of(step: str, config: Experiment, package: bool = True) -> Inputs:
    return {"settings": settings_of(step, as_dict(config))} | of_code(step, config, package=package)


def of_format_1(step: str, made: dict[str, Any]) -> Inputs:
    """The inputs of a format 1 run.json or provenance.json.

    Its one hash mixed the user's code with ours, so a result that ran any of theirs is stale.
    """
    assets = made.get("code_hash", "")[16:]
    settings = {"settings": settings_of(step, made["config"]), "code": "", "assets": assets}
    return settings | {"source": made.get("source_weights")}


def changed_settings(then: Inputs, now: Inputs) -> list[str]:
    """A key that was added since, and is left at its default, has changed nothing."""
    old, new = flatten((now | then)["settings"]), flatten(now["settings"])
    defaults = DEFAULTS | migrations.unwritten_arguments(old)
    old = {key: defaults[key] for key in new if key in defaults} | old
    return [
        f"{key} was {old.get(key)} and is {new.get(key)}"
        for key in sorted(old.keys() | new.keys())
        if key not in old or key not in new or old[key] != new[key]
    ]


def changes(then: Inputs, now: Inputs) -> list[str]:
    """Describe each changed input. One that either side does not know is not compared."""
    others = [key for key in MEANINGS if key in then and key in now and then[key] != now[key]]
    words = {key: f"{MEANINGS[key]} changed" for key in others}
    if "code" in words and not then["code"]:
        words["code"] = "your code was not recorded"
    return changed_settings(then, now) + list(words.values())


def damage(folder: Path, outputs: dict[str, str]) -> str | None:
    """The first of a stage's `outputs` that is no longer as it was written."""
    for name, written in outputs.items():
        if not (path := folder / Path(name).name).is_file() or storage.sha256(path) != written:
            return f"{path} is damaged or missing."
    return None
