"""From `experiments/*.yaml` to typed experiments.

An experiment is composed, in this order, of the dataclass defaults, `env/`, `method/`, `tuned/`,
its row, `overrides.yaml` and the command line.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

import faith
from faith.errors import FaithError, did_you_mean
from faith.runs.config import START_SHORTHANDS, Experiment, flatten, overlaid, start_from
from faith.learning.config import PPOConfig, PriorConfig, SafetyConfig

T = TypeVar("T")

SECTIONS = "analytic", "trained", "derived"
_OPENS_A_SECTION = re.compile(r"\+*(safety(?==\{)|ppo\.prior(?==\{|\.))")
_DECIDE_START = "learn", *START_SHORTHANDS
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass
class Row:
    """One entry of `rows/ENV.yaml`. Its other keys are settings of the experiment."""

    name: str
    section: str
    label: str
    """As tables show it."""
    tables: list[str] = field(default_factory=list)
    method: str | None = None
    tuned: str = "none"
    source: str | None = None
    """Derived rows: the row whose selected weights this one starts from. Without a `method` it
    takes that row's settings too; with one, only its policy."""
    seeds: list[int] = field(default_factory=lambda: [0, 1, 2])
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def env(self) -> str:
        return self.name.partition("/")[0]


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
    except (HydraException, OmegaConfBaseException) as error:
        raise FaithError(f"{where}: {_explain(error, known)}") from None
    except FaithError as error:
        raise FaithError(f"{where}: {error}") from None


def typed(where: str, schema: type[T], content: dict[str, Any]) -> T:
    """`content` as an instance of the dataclass `schema`."""
    with refusals(where, [spec.name for spec in fields(cast(Any, schema))]):
        return cast(T, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), content)))


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        # As bytes, so that the parser itself recognises a byte order mark and UTF-16.
        with path.open("rb") as file, refusals(str(path)):
            content = OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OSError) as error:
        raise FaithError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise FaithError(f"{path} must hold keys and values, not a list.")
    return cast(dict[str, Any], content)


def _known_keys(*settings: dict[str, Any]) -> list[str]:
    keys = {
        *flatten(asdict(Experiment(ppo=PPOConfig(prior=PriorConfig()), safety=SafetyConfig()))),
        "label",
        "tables",
        "tuned",
        "seeds",
        *START_SHORTHANDS,
    }
    keys.update(*map(flatten, settings))
    return sorted(keys | {key.rpartition(".")[0] for key in keys})


def in_checkout() -> bool:
    """Whether the working folder has our code and pipeline, wherever the package is installed."""
    return Path("faith/learning").is_dir() and Path("dvc.yaml").is_file()


class Registry:
    """The experiments that ship with the package, and those in `./experiments`, which win."""

    def __init__(self) -> None:
        package = Path(faith.__file__).parent
        shipped = package / "experiments"
        if not shipped.is_dir():  # a checkout, not a wheel
            shipped = package.parent / "experiments"
        self.folders = list(dict.fromkeys([shipped.resolve(), Path("experiments").resolve()]))
        self._files: dict[str, dict[str, Any]] = {}
        self._resolved: dict[tuple[object, ...], Experiment] = {}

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
            contents = map(_read_yaml, paths if name == "tables" else paths[-1:])
            self._files[name] = {k: v for content in contents for k, v in content.items()}
        return self._files[name]

    def _extended(self, name: str, below: tuple[str, ...] = ()) -> list[dict[str, Any]]:
        """The layers of a file: those of the one that it `extends`, then its own."""
        if name in below:
            raise FaithError(f"experiments/{name}.yaml extends itself.")
        own = dict(self.read(name))
        if not (base := own.pop("extends", None)):
            return [own]
        return [*self._extended(f"{name.partition('/')[0]}/{base}", (*below, name)), own]

    def compose(self, files: Sequence[str], *settings: dict[str, Any]) -> Experiment:
        """An experiment that has no row."""
        layers = [layer for name in files for layer in self._extended(name)]
        return _compose("The settings", [*layers, *deepcopy(settings)], ())

    @cached_property
    def own_rows(self) -> list[Row]:
        """Those that the package does not carry."""
        paths = self.folders[0].glob("rows/*.yaml")
        shipped = {name for path in paths for name in self._parse_rows(_read_yaml(path))}
        return [row for name, row in self.rows.items() if name not in shipped]

    @cached_property
    def rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for folder in self.folders:
            for path in sorted(folder.glob("rows/*.yaml")):
                content = _read_yaml(path)
                with refusals(str(path)):
                    rows |= self._parse_rows(content)
        trained = [name for name in rows if rows[name].section != "analytic"]
        for row in rows.values():
            if row.source and row.source not in trained:
                hint = did_you_mean(row.source, trained)
                raise FaithError(f"{row.name}: source {row.source} is not a trained row.{hint}")
        try:
            TopologicalSorter({row.name: [row.source] for row in rows.values()}).prepare()
        except CycleError as error:
            raise FaithError(f"Sources go round in a circle: {', '.join(error.args[1])}.") from None
        return rows

    def lineage(self, name: str) -> list[Row]:
        """The row, its source, that one's source, and so on."""
        row = self.row(name)
        return [row, *(self.lineage(row.source) if row.source else [])]

    def method(self, name: str) -> str | None:
        return next(row.method for row in self.lineage(name) if row.method)

    @staticmethod
    def _parse_rows(content: dict[str, Any]) -> dict[str, Row]:
        own_keys = {spec.name for spec in fields(Row)} - {"name", "section", "settings"}
        rows = {}
        for env, sections in content.items():
            if not isinstance(sections, dict) or not all(
                name in SECTIONS and isinstance(entries, dict) for name, entries in sections.items()
            ):
                raise FaithError(f"'{env}' must hold rows under {', '.join(SECTIONS)}.")
            for section, entries in sections.items():
                for key, entry in entries.items():
                    name, needed = f"{env}/{key}", "source" if section == "derived" else "method"
                    if not all(_NAME.fullmatch(str(part)) for part in (env, key)):
                        raise FaithError(f"'{name}' may hold only letters, digits, - and _.")
                    if name in rows:
                        raise FaithError(f"{name} is declared twice.")
                    given = set(entry) if isinstance(entry, dict) else set()
                    if needed not in given:
                        raise FaithError(f"{name} needs `{needed}`.")
                    if "source" in given and section != "derived":
                        raise FaithError(f"{name} has a source, so it belongs under derived.")
                    own = {k: v for k, v in entry.items() if k in own_keys}
                    own = {"name": name, "section": section, "label": key} | own
                    row = typed(name, Row, own)
                    row.settings = {k: v for k, v in entry.items() if k not in own_keys}
                    if row.source and "/" not in row.source:
                        row.source = f"{env}/{row.source}"
                    if not row.seeds or len(set(row.seeds)) < len(row.seeds):
                        raise FaithError(f"{name}: seeds must list at least one seed, each once.")
                    rows[name] = row
        return rows

    def row(self, name: str) -> Row:
        if name not in self.rows:
            hint = did_you_mean(name, self.rows) or " `faith list` shows them all."
            raise FaithError(f"Unknown experiment '{name}'.{hint}")
        return self.rows[name]

    def _layers(self, row: Row, tuned: bool) -> list[dict[str, Any]]:
        origin = {"source": row.source, "source_policy": bool(row.source and row.method)}
        origin["refine"] = False  # a row that builds on a refined one says so itself
        if row.source and not row.method:
            return [*self._layers(self.rows[row.source], tuned), origin, row.settings]
        files = f"env/{row.env}", f"method/{row.method}", f"tuned/{row.tuned if tuned else 'none'}"
        return [*(layer for name in files for layer in self._extended(name)), origin, row.settings]

    def resolve(self, name: str, overrides: Sequence[str] = (), tuned: bool = True) -> Experiment:
        """The experiment `name`, after Hydra `overrides` such as `seed=1`."""
        if (key := (name, *overrides, tuned)) not in self._resolved:  # composing is slow
            row = self.row(name)
            layers = [{"seed": row.seeds[0]}, *self._layers(row, tuned), self.read("overrides")]
            self._resolved[key] = _compose(name, layers, overrides)
        return deepcopy(self._resolved[key])

    def restore(self, stored: dict[str, Any], overrides: Sequence[str] = ()) -> Experiment:
        """A config from a run folder or the record.

        A stored file must not choose what code runs, so each `_target_` in it has to be one that
        the registry or the command line names.
        """
        if any("${" in str(value) for value in flatten(stored).values()):
            raise FaithError("A stored config may not hold an interpolation, ${...}.")
        config = _compose("The stored config", [stored], overrides)
        named = self._targets | {override.partition("=")[2] for override in overrides}
        for key, value in flatten(asdict(config)).items():
            if key.endswith("._target_") and value not in named:
                raise FaithError(
                    f"The stored config would run {value}, which no experiment names. "
                    f"If you trust it, add {key}={value} to the command."
                )
        return config

    @cached_property
    def _targets(self) -> set[str]:
        layers = [asdict(Experiment()), *(row.settings for row in self.rows.values())]
        layers += [self.read(f"{g}/{name}") for g in ("env", "method") for name in self.names(g)]
        return {v for layer in layers for k, v in flatten(layer).items() if k.endswith("_target_")}


def _with_start(
    layers: list[dict[str, Any]], overrides: Sequence[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The same settings, with `source` and the other shorthands turned into `start`."""
    keys = {o: re.split(r"[.=]", o.lstrip("+"))[0] for o in overrides}
    typed_in = OmegaConf.from_dotlist([o.lstrip("+") for o in keys if keys[o] in _DECIDE_START])
    given: dict[str, Any] = {}
    for layer in (*layers, cast(dict, OmegaConf.to_container(typed_in))):
        given = overlaid(given, {key: layer[key] for key in _DECIDE_START if key in layer})
    start = [{"start": start_from(given.pop("learn", True), **given)}]
    rest = [{k: v for k, v in layer.items() if k not in START_SHORTHANDS} for layer in layers]
    return start + rest, [o for o in overrides if keys[o] not in START_SHORTHANDS]


def _compose(where: str, layers: list[dict[str, Any]], overrides: Sequence[str]) -> Experiment:
    with refusals(where, _known_keys(*layers)):
        layers, overrides = _with_start(layers, overrides)
        config = OmegaConf.unsafe_merge(OmegaConf.structured(Experiment), *layers)
        for override in overrides:
            if "=" not in override and not override.startswith("~"):
                raise FaithError(f"'{override}' is not of the form key=value.")
            # Hydra cannot merge into a null section, so give it the section's defaults first.
            if opened := _OPENS_A_SECTION.match(override):
                config.merge_with(OmegaConf.from_dotlist([f"{opened[1]}={{}}"]))
        if overrides:
            ConfigStore.instance().store("experiment", config)
            # A + adds a key, or sets one that a file has gained since the command was written.
            with initialize(version_base="1.3"):
                config = compose("experiment", [re.sub(r"^\++", "++", o) for o in overrides])
        return cast(Experiment, OmegaConf.to_object(config))
