"""Reads YAML as Hydra does, but with libyaml's parser, which is ten times as fast."""

import re
from pathlib import Path
from typing import Any

import yaml

from faith.errors import FaithError


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key in (key for key, _ in node.value if key.tag == self.DEFAULT_SCALAR_TAG):
            if key.value in seen:
                problem = f"found duplicate key {key.value}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


# In YAML 1.1, 3e-3 would be text and 2027-01-05 a date.
_EXPONENT = re.compile(r"[-+]?\d+(_\d+)*(\.[\d_]*)?[eE][-+]?\d+$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+0123456789"))
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def _unshared(value: Any) -> Any:
    """An alias becomes a copy of its anchor."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return list(map(_unshared, value)) if isinstance(value, list) else value


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        # As bytes, so that the parser itself recognises a byte order mark and UTF-16.
        with path.open("rb") as file:
            content = _unshared(yaml.load(file, _Loader))
    except (yaml.YAMLError, OSError, RecursionError) as error:
        raise FaithError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        kind = "a list" if isinstance(content, list) else "a single value"
        raise FaithError(f"{path} must hold keys and values, not {kind}.")
    return content or {}
