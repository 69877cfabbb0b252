"""The options of `segmentation run`, as the fields of Dagster's launchpad."""

import datetime as dt
from typing import Any, Literal

import dagster as dg
from pydantic import Field

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.ingest.snapshots import origin_at, stated_date
from segmentation_pipeline.orchestration.project import Project
from segmentation_pipeline.pipeline.watching import origin_for
from segmentation_pipeline.settings import AUTO, Settings
from segmentation_pipeline.storage.store import Store

_SECTIONS = {
    "input": ("encoding", "sheet", "date_order", "decimal", "table", "query", "where"),
    "orders": ("every",),
    "columns": ("id", "outcomes", "descriptors", "ignore", "value"),
    "select": ("algorithm", "k"),
}


def _unset(description: str) -> Any:
    return Field(default=None, description=description)


def _off(description: str) -> Any:
    return Field(default=False, description=description)


class RunOptions(dg.Config):
    """All are optional. The snapshot also keeps the options that it was given before."""

    file: str | None = _unset(
        "A file, a folder of parts or a database's URL. By default the snapshot's, or the input's."
    )
    table: str | None = _unset("The database's table.")
    query: str | None = _unset("SQL in place of a table. It may use :snapshot_date.")
    every: str | None = _unset("week, month or quarter: the periods that the sensor goes on with.")
    id: str | None = _unset("The id column.")
    outcomes: list[str] | None = _unset("Columns to report by segment and never cluster on.")
    descriptors: list[str] | None = _unset("Columns to profile and never cluster on.")
    value: str | None = _unset("The money that segments are valued by.")
    where: str | None = _unset("A SQL condition on the rows to segment, or true to lift it.")
    ignore: list[str] | None = _unset("Columns to leave out, from now on.")
    algorithm: str | None = _unset("Pin the algorithm, or lift the pin with auto.")
    k: int | None = _unset("Pin the number of segments.")
    auto_k: bool = _off("Lift a remembered pin of k.")
    refit: bool = _off("Fit afresh this once, also in a frozen history.")
    accept_changes: bool = _off("Go on although rows fell or columns changed.")
    encoding: str | None = _unset("The text encoding, such as cp1252.")
    sheet: str | None = _unset("The workbook's sheet.")
    date_order: str | None = _unset("dmy or mdy: how to read 01/02/2026.")
    decimal: str | None = _unset("The decimal mark, . or ,")
    settings: Literal["today", "as_published", "restate"] = Field(
        default="today",
        description="Use today's settings, those that the snapshot was published with, or today's "
        "and the options of the snapshot before.",
    )
    redate: bool = _off("Take the file although its name holds another date.")
    accepted_digest: str | None = _unset("Accept changes only if the file has this SHA-256.")

    def request(self, date: dt.date, today: Settings, store: Store) -> Request:
        file = origin_at(self.file) if self.file else origin_for(date, today, store, self.refit)
        if self.file and not self.redate and (named := stated_date(file, None)) not in (None, date):
            raise InputError(
                f"{file.name} is dated {named}, and this run is for {date}. Launch the partition "
                f"{named}, or set redate to publish it as {date}."
            )
        values = self.model_dump() | ({"k": AUTO} if self.auto_k else {})
        options = {
            section: given
            for section, keys in _SECTIONS.items()
            if (given := {key: values[key] for key in keys if values[key] not in (None, [])})
        }
        accepted = file.digest() if self.accept_changes else self.accepted_digest
        return Request(date, file, self.settings, options, self.refit, accepted)


def run_config(request: Request, project: Project) -> dict[str, Any]:
    fields = {key: value for given in request.options.values() for key, value in given.items()}
    if fields.get("k") == AUTO:
        fields |= {"k": None, "auto_k": True}
    fields |= {
        "file": str(request.origin),
        "settings": request.mode,
        "refit": request.refit,
        "redate": stated_date(request.origin, None) not in (None, request.date),
        "accepted_digest": request.accepted_digest,
    }
    step = project.key("raw_customers").to_python_identifier()
    return {"ops": {step: {"config": {k: v for k, v in fields.items() if v}}}}
