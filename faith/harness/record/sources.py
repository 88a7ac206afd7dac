"""The source files that a stage runs, found by following imports without running any."""

import ast
import hashlib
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

_DECIDE_NOTHING = re.compile(
    r"faith\.(api|cli|errors|harness|machine|report"
    r"|runs\.(checkpoints|components|composing|gif|progress|storage|stored|task))\b"
)
_GYMNASIUM = "faith.envs.gym"
_ENTRY_POINT = re.compile(r"([\w.]+):[\w./-]+")


class _Module(NamedTuple):
    name: str
    file: str | None
    folders: list[str]  # of a package


def _modules(name: str) -> Iterator[_Module]:
    """Each on the way to `name`, which may end in an attribute. It imports none of the user's."""
    found, folders = "", list[str]()
    for part in name.split("."):
        try:
            spec = PathFinder.find_spec(part, folders) if found else find_spec(part)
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


def _is_ours(name: str, path: Path) -> bool:
    return name.partition(".")[0] == "faith" and any(
        path.is_relative_to(ROOT / f) for f in OUR_FOLDERS
    )


@cache
def _holds_libraries(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


def _files_behind(name: str, libraries: set[str]) -> list[_Module]:
    """What importing `name` runs. Of the installed libraries, only `libraries` count."""
    top, modules = name.partition(".")[0], _modules(name)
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


def closure(roots: Iterable[str], gymnasium: bool = True) -> dict[str, Path]:
    """By name, the modules that `roots` import. Without `gymnasium`, our adapter is left out."""
    pending, seen, found = list(roots), set[str](), dict[str, Path]()
    libraries = {"faith", *(name.partition(".")[0] for name in pending)}
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if name in ("faith", "faith.Problem") or name.startswith(_GYMNASIUM):
            if not gymnasium:
                continue
            pending.append(f"{_GYMNASIUM}.adapter")
        for module in _files_behind(name, libraries):
            found[module.name] = path = Path(str(module.file))
            package = module.name if module.folders else module.name.rpartition(".")[0]
            pending += _parsed(path.read_bytes(), package)[1] - seen
    return found


def split(modules: dict[str, Path]) -> tuple[dict[str, Path], dict[str, Path]]:
    """The user's own, and ours."""
    ours = {name: path for name, path in modules.items() if _is_ours(name, path)}
    return {name: path for name, path in modules.items() if name not in ours}, ours


def code_hash(modules: dict[str, Path]) -> str:
    """Empty if there are none."""
    texts = [name.encode() + _parsed(modules[name].read_bytes(), "")[0] for name in sorted(modules)]
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16] if texts else ""
