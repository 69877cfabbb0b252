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

Each table is one file per snapshot, `OUT/<table>/snapshot_date=YYYY-MM-DD/data.parquet`, and the
date is in the folder's name only. Each call below reads a table's whole history, with
`snapshot_date` as a date. A column that only some snapshots have is null in the others.

DuckDB:

```sql
FROM read_parquet('data/output/customers/*/*.parquet',
                  hive_partitioning = true, union_by_name = true)
```

pandas and polars take a folder's columns from its first file, so give them the files one by one:

```python
from pathlib import Path

files = sorted(Path("data/output/customers").glob("*/*.parquet"))
```

```python
import pandas as pd

table = pd.concat(
    [pd.read_parquet(f).assign(snapshot_date=pd.Timestamp(f.parent.name[-10:])) for f in files],
    ignore_index=True,
)
```

```python
import polars as pl

table = pl.concat(
    [pl.read_parquet(f, hive_partitioning=True) for f in files], how="diagonal_relaxed"
)
```

[queries.md](queries.md) has the steps for Spark and Power BI, and views that hide a snapshot while
it is being published.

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
