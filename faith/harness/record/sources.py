"""The source files that a stage runs, found by following imports without running any."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import faith
from faith.runs import task

ROOT = Path(faith.__file__).parents[1]
OUR_FOLDERS = "faith", "baselines"
IS_CHECKOUT = (ROOT / "experiments").is_dir() and not (ROOT / "faith/experiments").is_dir()

_OUR_PATHS = tuple(f"{ROOT / folder}{os.sep}" for folder in OUR_FOLDERS)
_DECIDE_NOTHING = re.compile(
    r"faith\.(api|cli|errors|harness|machine|report"
    r"|runs\.(checkpoints|components|composing|gif|messages|progress"
    r"|storage|stored|task|yaml_file))\b"
)
_GYMNASIUM = "faith.envs.gym"
_ENTRY_POINT = re.compile(r"([\w.]+):[\w./-]+")


class _Module(NamedTuple):
    name: str
    file: str | None
    folders: list[str]  # of a package


def _modules(name: str, added: list[str]) -> Iterator[_Module]:
    """Find each module on the way to `name`, which may end in an attribute, without running it."""
    found, folders = "", list[str]()
    for part in name.split("."):
        try:
            spec = PathFinder.find_spec(part, folders) if found else find_spec(part)
            spec = spec if spec or found else PathFinder.find_spec(part, added)
        except (ImportError, ValueError):
            return
        if not spec:
            return
        found, folders = f"{found}.{part}".lstrip("."), list(spec.submodule_search_locations or ())
        if found in (task.PACKAGE, "faith.baselines"):  # these add folders to themselves
            folders = list(import_module(found).__path__)
        yield _Module(found, spec.origin, folders)


def _is_prose(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _parsed(content: bytes, package: str) -> tuple[bytes, frozenset[str]]:
    """The code without comments, docstrings or layout, and the names that it imports."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # running it will say what is wrong
        return content, frozenset()
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_prose(each)]
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, [anchor, node.module]))
            names.update(f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and (found := _ENTRY_POINT.fullmatch(str(node.value))):
            names.add(found[1])  # as Gymnasium's register and make take them
        elif isinstance(node, ast.Call) and re.search(
            "import_module|__import__", ast.dump(node.func)
        ):
            names.update(str(each.value) for each in node.args if isinstance(each, ast.Constant))
    return ast.unparse(tree).encode(), frozenset(names)


def _is_ours(module: str, file: object) -> bool:
    """A user's task is under `faith.tasks` too."""
    return module.startswith("faith.") and str(file).startswith(_OUR_PATHS)


@cache
def _holds_libraries(folder: Path) -> bool:
    return any(folder.glob("*.dist-info")) and not (folder / "experiments").is_dir()


def _files_behind(name: str, libraries: set[str], added: list[str]) -> list[_Module]:
    """What importing `name` runs. Of the installed libraries, only `libraries` count."""
    top, modules = name.partition(".")[0], _modules(name, added)
    if top in sys.stdlib_module_names or _DECIDE_NOTHING.match(name):
        return []
    if not (first := next(modules, None)):
        return []
    if top not in libraries and _holds_libraries(Path([*first.folders, str(first.file)][0]).parent):
        return []
    chain = [first, *modules]
    if top == "faith":
        # A task's __init__.py is a declaration, unless a name is taken from it.
        chain = [each for each in chain[1:][-1:] if not (each.folders and each.name == name)]
    return [each for each in chain if str(each.file).endswith(".py")]


@cache
def _is_all_ours(name: str) -> bool:
    """Cached, since our own modules do not move while a process runs."""
    modules = _files_behind(name, {"faith"}, []) if name.startswith("faith.") else []
    return bool(modules) and all(_is_ours(each.name, each.file) for each in modules)


def _folders_added(code: str, file: Path) -> list[str]:
    """Where a module that changes `sys.path` may import from: near it, or a folder it names."""
    if not re.search(r"sys\.path\b", code):
        return []
    names = ["", *re.findall(r"'([^'\n]{1,200})'", code)]
    folders = (base / name for base in (Path(), *file.parents[:3]) for name in names)
    return [str(folder) for folder in folders if folder.is_dir()]


def closure(roots: Iterable[str], ours: bool = True, gymnasium: bool = True) -> dict[str, Path]:
    """By name, the modules that `roots` import. Ours, or our Gymnasium adapter, can be left out."""
    pending, seen, found = list(roots), set[str](), dict[str, Path]()
    libraries = {"faith", *(name.partition(".")[0] for name in pending)}
    added: list[str] = []
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if name in ("faith", "faith.Problem") or name.startswith(_GYMNASIUM):
            if not gymnasium:
                continue
            pending.append(f"{_GYMNASIUM}.adapter")
        if not ours and _is_all_ours(name):
            continue
        for module in _files_behind(name, libraries, added):
            found[module.name] = path = Path(str(module.file))
            package = module.name if module.folders else module.name.rpartition(".")[0]
            code, imported = _parsed(path.read_bytes(), package)
            pending += imported - seen
            added += _folders_added(code.decode(errors="replace"), path)
    return found


def code_hash(modules: dict[str, Path]) -> str:
    """A hash of the modules' code, or an empty string if there are none."""
    texts = [name.encode() + _parsed(modules[name].read_bytes(), "")[0] for name in sorted(modules)]
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16] if texts else ""
