"""`docs/tables.md`, generated from the schemas by `make docs`."""

from segmentation_pipeline.storage.schemas import FORMAT_VERSION, TABLES, Table

_TYPES = {
    "string": "text",
    "int32": "integer",
    "int64": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "date32[day]": "date",
}
_INTRODUCTION = f"""\
# Tables

<!-- Generated from segmentation_pipeline/storage/schemas.py by `make docs`. -->

Each table is one file per snapshot, `OUT/<table>/snapshot_date=YYYY-MM-DD/data.parquet`, so one
call reads its whole history, with `snapshot_date` as a column:

```sql
SELECT * FROM read_parquet('data/output/assignments/*/*.parquet', hive_partitioning = true)
```

Apart from `customers`, a table's schema is the same for every input. Rows about customers keep
the input's order. `candidates` and `model_labels` describe the snapshot's own sweep. The others
describe the published model, which is an earlier snapshot's when `decision` is `kept`. This is
format version {FORMAT_VERSION}.
"""


def _section(table: Table) -> str:
    rows = [f"| `{f.name}` | {_TYPES[str(f.type)]} | {f.meaning} |" for f in table.fields]
    heading = [f"## {table.name}", "", f"One row per {table.grain}.", ""]
    return "\n".join([*heading, "| Column | Type | Meaning |", "| --- | --- | --- |", *rows, ""])


def data_dictionary() -> str:
    return "\n".join([_INTRODUCTION, *map(_section, TABLES.values())])


if __name__ == "__main__":
    print(data_dictionary(), end="")
