"""From YAML files, settings and overrides to a typed experiment."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, fields
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import TypeAdapter

import faith
from faith.errors import FaithError, did_you_mean
from faith.learning.config import PPOConfig, PriorConfig, SafetyConfig
from faith.runs import migrations
from faith.runs.config import START_SHORTHANDS, Experiment, flatten, overlaid, start_from, without
from faith.runs.yaml_file import read_yaml

if TYPE_CHECKING:  # OmegaConf is slow to import, and plain settings do without it
    from omegaconf import DictConfig


DEFAULTS = flatten(asdict(Experiment())) | flatten(
    asdict(Experiment(ppo=PPOConfig(prior=PriorConfig()), safety=SafetyConfig()))
)
"""The default of every dotted key, those in optional sections included."""
_DEFAULT_COMPONENTS = {key: getattr(Experiment(), key) for key in ("shield", "objective")}
_OPENS_A_SECTION = re.compile(r"\+*(safety(?==\{)|ppo\.prior(?==\{|\.))")
_DECIDE_START = "learn", *START_SHORTHANDS


def _explain(error: BaseException, known: Sequence[str]) -> str:
    """The root cause of a Hydra or OmegaConf error, in a line."""
    first_line = str(error).strip().splitlines()[0]
    if unknown := re.match(r"Could not override '(.+?)'", first_line):
        hint = did_you_mean(unknown[1], known)
        if unknown[1].startswith(("env.", "training_env.", "shield.", "objective.")):
            hint += " An argument that no file sets needs a + before it."
        return f"Unknown key '{unknown[1]}'.{hint}"
    cause = error
    while not getattr(cause, "full_key", None) and (cause.__cause__ or cause.__context__):
        cause = cast(BaseException, cause.__cause__ or cause.__context__)
    if not (key := getattr(cause, "full_key", None)):
        return first_line
    message = str(cause).splitlines()[0]
    if message.startswith("Key "):
        return f"Unknown key '{key}'.{did_you_mean(key, known)}"
    return f"{key}: {message}."


@contextmanager
def refusals(where: str, known: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except FaithError as error:
        raise FaithError(f"{where}: {error}") from None
    except Exception as error:
        from omegaconf.errors import OmegaConfBaseException

        if not isinstance(error, OmegaConfBaseException):
            raise
        raise FaithError(f"{where}: {_explain(error, known)}") from None


_validator: Any = cache(TypeAdapter)


def as_dict(config: Experiment) -> dict[str, Any]:
    """What `asdict` gives, in a twentieth of its time."""
    return dict(_validator(Experiment).dump_python(config, warnings=False))


def _as_it_stands[T](schema: type[T], content: dict[str, Any]) -> T | None:
    """None if anything has to be converted, interpolated or explained.

    OmegaConf does those, and takes a hundred times as long.
    """
    with suppress(TypeError, ValueError, FaithError):
        text = json.dumps(content)
        if not re.search(r"\$\{|\?\?\?", text) and json.loads(text) == content:
            return _validator(schema).validate_json(text, strict=True, extra="forbid")
    return None


def typed[T](where: str, schema: type[T], content: dict[str, Any]) -> T:
    """`content` as an instance of the dataclass `schema`."""
    if instance := _as_it_stands(schema, content):
        return instance
    from omegaconf import OmegaConf

    with refusals(where, [spec.name for spec in fields(cast(Any, schema))]):
        return cast(T, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), content)))


def _known_keys(*settings: dict[str, Any]) -> list[str]:
    keys = {*DEFAULTS, "label", "tables", "tuned", "seeds", *START_SHORTHANDS}
    keys.update(*map(flatten, settings))
    return sorted(keys | {key.rpartition(".")[0] for key in keys})


def _with_start(
    layers: list[dict[str, Any]], overrides: Sequence[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The same settings, with `source` and the other shorthands turned into `start`."""
    keys = {o: re.split(r"[.=]", o.lstrip("+"))[0] for o in overrides}
    given, typed_in = dict[str, Any](), []
    if deciding := [o.lstrip("+") for o in keys if keys[o] in _DECIDE_START]:
        from omegaconf import OmegaConf

        typed_in = [cast(dict, OmegaConf.to_container(OmegaConf.from_dotlist(deciding)))]
    for layer in (*layers, *typed_in):
        given = overlaid(given, {key: layer[key] for key in _DECIDE_START if key in layer})
    start = [{"start": start_from(given.pop("learn", True), **given)}]
    rest = [without(layer, *START_SHORTHANDS) for layer in layers]
    return start + rest, [o for o in overrides if keys[o] not in START_SHORTHANDS]


def _overridden(config: "DictConfig", overrides: Sequence[str], known: list[str]) -> "DictConfig":
    import hydra
    from hydra.core.config_store import ConfigStore
    from hydra.errors import HydraException
    from omegaconf import OmegaConf

    for override in overrides:
        if "=" not in override and not override.startswith("~"):
            raise FaithError(f"'{override}' is not of the form key=value.")
        # Hydra cannot merge into a null section, so give it the section's defaults first.
        if opened := _OPENS_A_SECTION.match(override):
            config.merge_with(OmegaConf.from_dotlist([f"{opened[1]}={{}}"]))
    ConfigStore.instance().store("experiment", config)
    try:
        # A + adds a key, or sets one that a file has gained since the command was written.
        with hydra.initialize(version_base="1.3"):
            return hydra.compose("experiment", [re.sub(r"^\++", "++", o) for o in overrides])
    except HydraException as error:
        raise FaithError(_explain(error, known)) from None


def compose(where: str, layers: list[dict[str, Any]], overrides: Sequence[str]) -> Experiment:
    with refusals(where, known := _known_keys(*layers)):
        layers, overrides = _with_start(
            list(map(migrations.renamed, layers)), list(map(migrations.renamed_override, overrides))
        )
        merged = reduce(overlaid, layers, _DEFAULT_COMPONENTS)
        if not overrides and (experiment := _as_it_stands(Experiment, merged)):
            return experiment
        from omegaconf import OmegaConf

        config = cast(
            "DictConfig", OmegaConf.unsafe_merge(OmegaConf.structured(Experiment), *layers)
        )
        if overrides:
            config = _overridden(config, overrides, known)
        return cast(Experiment, OmegaConf.to_object(config))


class ExperimentFiles:
    """The YAML files that ship with the package, and those in `./experiments`, which win."""

    def __init__(self) -> None:
        package = Path(faith.__file__).parent
        shipped = package / "experiments"
        if not shipped.is_dir():  # a checkout, not a wheel
            shipped = package.parent / "experiments"
        self.folders = list(dict.fromkeys([shipped.resolve(), Path("experiments").resolve()]))
        self._files: dict[str, dict[str, Any]] = {}

    def names(self, group: str) -> list[str]:
        """The files of a group, such as `method`, without their ending."""
        return sorted({
            path.relative_to(folder / group).with_suffix("").as_posix()
            for folder in self.folders
            for path in (folder / group).rglob("*.yaml")
        })  # fmt: skip

    def read(self, name: str) -> dict[str, Any]:
        """The file `name`.yaml, such as `method/faith`."""
        if name not in self._files:
            paths = [path for f in self.folders if (path := f / f"{name}.yaml").is_file()]
            if not paths:
                group, _, option = name.partition("/")
                hint = did_you_mean(option, self.names(group))
                raise FaithError(f"There is no experiments/{name}.yaml.{hint}")
            # Tables add up; any other file replaces the one of its name.
            contents = map(read_yaml, paths if name == "tables" else paths[-1:])
            self._files[name] = {k: v for content in contents for k, v in content.items()}
        return self._files[name]

    def layers(self, name: str, below: tuple[str, ...] = ()) -> list[dict[str, Any]]:
        """The layers of a file: those of the one that it `extends`, then its own."""
        if name in below:
            raise FaithError(f"experiments/{name}.yaml extends itself.")
        own = dict(self.read(name))
        if not (base := own.pop("extends", None)):
            return [own]
        return [*self.layers(f"{name.partition('/')[0]}/{base}", (*below, name)), own]

    def compose(self, files: Sequence[str], *settings: dict[str, Any]) -> Experiment:
        """An experiment that has no row."""
        layers = [layer for name in files for layer in self.layers(name)]
        return compose("The settings", [*layers, *deepcopy(settings)], ())

    def restore(self, stored: dict[str, Any], overrides: Sequence[str] = ()) -> Experiment:
        """A config from a run folder or the record.

        A stored file must not choose what code runs, so each import path in it has to be one that
        the registry or the command line names.
        """
        if any("${" in str(value) for value in flatten(stored).values()):
            raise FaithError("A stored config may not hold an interpolation, ${...}.")
        config = compose("The stored config", [stored], overrides)
        typed_in = {override.partition("=")[2] for override in overrides}
        for key, value in flatten(asdict(config)).items():
            is_path = key.endswith("._target_") and "." in str(value)
            if is_path and value not in typed_in and value not in self._targets:
                raise FaithError(
                    f"The stored config would run {value}, which no experiment names. "
                    f"If you trust it, add {key}={value} to the command."
                )
        return config

    @cached_property
    def _targets(self) -> set[str]:
        files = (
            self.read(f"{g}/{name}") for g in ("env", "method", "rows") for name in self.names(g)
        )
        return {v for each in files for k, v in flatten(each).items() if k.endswith("_target_")}
