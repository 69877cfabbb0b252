"""A snapshot's rules as one CASE expression for the user's own table, in the user's dialect."""

import datetime as dt
from functools import cache

import pandas as pd
import sqlglot
from sqlglot import exp

from segmentation_pipeline.acting.source_columns import Amount, Label, source_column
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.interpretation.rules import NOBODY
from segmentation_pipeline.prediction.segmentation import Segmentation
from segmentation_pipeline.spelling import quoted
from segmentation_pipeline.storage.store import Store

DIALECTS = {
    **{name: name for name in ("duckdb", "sqlite", "postgres", "mysql", "spark", "bigquery")},
    **{"snowflake": "snowflake", "tsql": "tsql", "postgresql": "postgres"},
    **dict.fromkeys(("sqlserver", "mssql"), "tsql"),
}


def case_expression(store: Store, date: dt.date, dialect_name: str) -> str:
    if not (dialect := DIALECTS.get("".join(filter(str.isalnum, dialect_name.lower())))):
        raise InputError(f'there is no dialect "{dialect_name}". {suggest(dialect_name, DIALECTS)}')
    model = Segmentation.load(store, date)
    kept = {column.name: column for column in model.columns if column.kind}
    stored = Customers(date, pd.Series(), pd.DataFrame(columns=list(kept)), ()).stored_names
    columns = {stored[name]: column for name, column in kept.items()}
    levels = store.read("profiles", date, ["column", "level"]).to_pandas().dropna()

    @cache
    def source(name: str) -> Amount | Label:
        own = levels.loc[levels["column"] == columns[name].name, "level"].unique().tolist()
        return source_column(columns[name], own, date, dialect)

    def for_source(node: exp.Expr) -> exp.Expr:
        is_negated = isinstance(node, exp.Not)
        test = node.this if is_negated else node
        if not isinstance(test.args.get("this"), exp.Column):
            return node
        return _parse(
            _test(test, is_negated or bool(test.args.get("negate")), source(test.this.name))
        )

    segments = store.read("segments", date, ["segment_id", "rule_sql"]).to_pylist()
    rules = {
        each["segment_id"]: each["rule_sql"] for each in segments if each["rule_sql"] != NOBODY
    }
    rest = max(rules, key=lambda segment: len(rules[segment]))  # each row meets exactly one
    lines = [
        f"  WHEN {_written(_parse(rule).transform(for_source), dialect)} THEN {segment}"
        for segment, rule in rules.items()
        if segment != rest or len(rules) == 1
    ]
    return "\n".join(["CASE", *lines, f"  ELSE {rest}", "END"])


def _parse(sql: str) -> exp.Expr:
    return sqlglot.parse_one(sql, dialect="duckdb")


def _test(test: exp.Expr, is_negated: bool, column: Amount | Label) -> str:
    if isinstance(column, Amount):
        if isinstance(test, exp.Is):
            return f"{'NOT ' * is_negated}({column.sql}) IS NULL"
        bound = test.expression.name if test.expression.is_string else test.expression.sql()
        return f"{column.sql} {'>=' if isinstance(test, exp.GTE) else '<'} {column.bound(bound)}"
    is_negated |= isinstance(test, exp.NEQ)
    levels = [] if isinstance(test, exp.Is) else test.expressions or [test.expression]
    texts = [text for level in levels for text in column.spellings(level.name)]
    texts += column.gaps if is_negated or not levels else []
    return f"{'NOT ' * is_negated}{column.sql} IN ({', '.join(map(quoted, dict.fromkeys(texts)))})"


def _written(condition: exp.Expr, dialect: str) -> str:
    def national(node: exp.Expr) -> exp.Expr:
        """SQL Server would turn other letters into question marks."""
        is_wide = dialect == "tsql" and node.is_string and not node.name.isascii()
        return exp.National(this=node.name) if is_wide else node

    return condition.transform(national).sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)
