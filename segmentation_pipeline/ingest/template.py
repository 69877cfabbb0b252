"""The commented settings file that `segmentation init` writes."""

import re
from collections.abc import Sequence

from segmentation_pipeline.customers import Column, CustomerFile
from segmentation_pipeline.ingest.roles.given import KIND_LISTS, ROLE_LISTS
from segmentation_pipeline.settings import Input

_MEANINGS = {
    "outcomes": "Reported by segment, never clustered on.",
    "descriptors": "Profiled, never clustered on.",
    "ignore": "Neither used nor stored.",
    "numeric": "The next three lists are clustered on.",
}
_CONTROL = r"[\x00-\x1f\x7f]"


def settings_template(file: CustomerFile, given: Input | None = None) -> str:
    """`given` holds the options that the file was read with, so that they need no repeating."""
    columns = file.customers.columns
    lines = [
        _comment(
            f"Roles inferred from {file.name}. Move a name to another list to change its role."
        ),
        "# A column that is in no list is inferred on each run.",
        "",
        *_input_section(columns, given or Input()),
        "[columns]",
    ]
    ids = [f"id = {_quoted(c.name)}  {_comment(c.reason)}" for c in columns if c.role == "id"]
    lines += ids or ['# id = "customer_id"  # none was found, so rows are numbered from 1']
    for role, key in ROLE_LISTS.items():
        lines += _list(key, [column for column in columns if column.role == role])
    for kind, key in KIND_LISTS.items():
        lines += _list(key, [column for column in file.customers.features if column.kind == kind])
    lines += ["", "# Choose the model yourself instead of by its scores.", "# [select]"]
    lines += ['# algorithm = "kprototypes"', "# k = 4"]
    return "\n".join(lines) + "\n"


def _input_section(columns: Sequence[Column], given: Input) -> list[str]:
    stated = given.model_dump(exclude_defaults=True)
    orders = {column.reading.date_order for column in columns if column.reading} - {None}
    if len(orders) == 1:
        stated.setdefault("date_order", orders.pop())
    lines = [f"{key} = {_quoted(value)}" for key, value in stated.items() if key != "path"]
    return ["[input]", *lines, ""] if lines else []


def _list(key: str, columns: Sequence[Column]) -> list[str]:
    heading = ["", _comment(_MEANINGS[key])] if key in _MEANINGS else []
    entries = [f"  {_quoted(column.name)},  {_comment(column.reason)}" for column in columns]
    return [*heading, f"{key} = [", *entries, "]"] if entries else [*heading, f"{key} = []"]


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(_CONTROL, lambda found: f"\\u{ord(found[0]):04x}", escaped) + '"'


def _comment(text: str) -> str:
    return "# " + re.sub(_CONTROL, " ", text.encode(errors="replace").decode())
