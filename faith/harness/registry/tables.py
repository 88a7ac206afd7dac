"""`experiments/tables.yaml`, checked."""

import re
from typing import Annotated, Any

from faith.errors import FaithError, did_you_mean
from faith.runs.components import require_type
from faith.runs.composing import refusals
from faith.runs.task import follow_ups

Table = dict[str, Any]

LAYOUT = {"title": str, "metrics": list[str], "per_seed": bool, "with_every_row_that_has": str}
"""The types of the keys that change only how a table looks."""


def require_table_name(name: object) -> None:
    """Refuse a name that could not be a file's under reports/."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w .()+,-]{0,99}", name)):
        raise FaithError(
            f"The table {name!r} needs a name of letters, digits, spaces and . ( ) + , - _"
        )


def checked_tables(content: dict[str, Any]) -> dict[str, Table]:
    from pydantic import Field

    layout_and_rows = {"common_failure": list[str], "paper": dict[str, dict[str, str | float]]}
    stage = {"follows": list[str], "episodes": Annotated[int, Field(ge=1)]}
    with refusals("experiments/tables.yaml"):
        for name, table in content.items():
            require_table_name(name)
            require_type(name, {} if table is None else table, dict[str, Any])
            keys: dict[str, Any] = LAYOUT | layout_and_rows
            if follow_up := follow_ups().get(name):
                own = stage | dict(follow_up.settings)
                keys |= own
                for key in own.keys() - table.keys() if "follows" in (table or {}) else ():
                    raise FaithError(f"{name}.{key} is missing.")
            for key, value in (table or {}).items():
                if key not in keys:
                    raise FaithError(f"Unknown key '{name}.{key}'.{did_you_mean(key, keys)}")
                require_type(f"{name}.{key}", value, keys[key])
    return {name: {"title": name} | (table or {}) for name, table in content.items()}
