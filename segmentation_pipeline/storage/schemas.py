"""The published tables. Each column is defined here once; files and docs follow from it."""

from dataclasses import dataclass

import pyarrow as pa

FORMAT_VERSION = 2

TEXT, WHOLE, REAL, FLAG, DATE = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.date32()
SMALL, COORDINATE = pa.int32(), pa.float32()


@dataclass(frozen=True)
class Field:
    name: str
    type: pa.DataType
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    grain: str  # completes "One row per ..."
    fields: tuple[Field, ...]
    takes_input_columns: bool = False

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(field.name, field.type) for field in self.fields])


def _table(name: str, grain: str, *fields: Field | tuple[str, pa.DataType, str]) -> Table:
    return Table(name, grain, tuple(f if isinstance(f, Field) else Field(*f) for f in fields))


CUSTOMER_ID = Field(
    "customer_id", TEXT, "The id as written in the file, or the row number from 1 if there is none."
)
SEGMENT_ID = Field("segment_id", SMALL, "The segment's permanent id.")
SEGMENT_NAME = Field("segment_name", TEXT, "The generated name, or the one given in `[names]`.")
COLUMN = Field("column", TEXT, "The input column's name.")
ALGORITHM = Field("algorithm", TEXT, "The algorithm's name, as in the settings.")
LIFT = Field("lift", REAL, "The segment's value over all customers'; null where that is 0.")

SUMMARY = _table(
    "summary",
    "snapshot. It is written last and marks the snapshot complete",
    ("rows_in", WHOLE, "Segmented, rejected and filtered: the data rows of a customer file."),
    ("rows_segmented", WHOLE, "Customers that have a segment."),
    ("rows_rejected", WHOLE, "Rows or order lines set aside; see `rejected_rows`."),
    ALGORITHM,
    ("k", SMALL, "The number of segments."),
    ("reason", TEXT, "Why the published model was chosen."),
    ("format_version", SMALL, "The version of the tables' and models' format."),
    ("structure", TEXT, "`distinct`, `reproducible` or `arbitrary`."),
    ("verdict", TEXT, "`structure` in one plain sentence."),
    ("decision", TEXT, "`first`, `kept` or `refit`."),
    ("decision_reason", TEXT, "Why the inherited model was kept or refitted."),
    ("inherits_from", DATE, "The snapshot that passed on its model or ids; null for `first`."),
    ("refit_advised", FLAG, "Whether only a freeze kept the model; `decision_reason` says why."),
    ("rows_filtered", WHOLE, "Rows left out by `--where`, or because they were erased."),
    ("filter", TEXT, "The `--where` condition in force."),
    ("value_column", TEXT, "The column that segments are valued by."),
    ("lost_when", TEXT, "The outcome and level that mark a customer as lost."),
)
CUSTOMERS = Table(
    "customers",
    "customer. The cleaned columns that are used or profiled follow the id, so read it with "
    "`union_by_name`. `_input` is appended to a name that clashes with one of ours",
    (CUSTOMER_ID,),
    takes_input_columns=True,
)
COLUMNS = _table(
    "columns",
    "input column, and flag of a list's tag",
    COLUMN,
    ("role", TEXT, "`id`, `numeric`, `categorical`, `date`, `outcome`, `descriptor` or `ignored`."),
    ("used", FLAG, "Whether the published model clusters on it."),
    ("reason", TEXT, "Why it has that role, and what the encoder does with it."),
)
QUALITY = _table(
    "quality",
    "check",
    ("check", TEXT, "What is expected, as named in Dagster."),
    ("column", TEXT, "The column checked; null for the whole table."),
    ("passed", FLAG, "Whether the expectation holds."),
    ("blocking", FLAG, "Whether a failure stops the run."),
    ("observed", TEXT, "What was found."),
)
REJECTED_ROWS = _table(
    "rejected_rows",
    "row set aside",
    ("row", WHOLE, "Its row in the file as a spreadsheet numbers it; from 1 in Parquet."),
    ("customer_id", TEXT, "Its id, where it has one that can be read."),
    ("reason", TEXT, "Why it has no segment."),
)
CANDIDATES = _table(
    "candidates",
    "model tried in this snapshot's sweep",
    ALGORITHM,
    ("space", TEXT, "`euclidean`, `cosine` or `mixed`."),
    ("k", SMALL, "Clusters asked for or, for density models, found."),
    ("params", TEXT, "Its parameters, as JSON."),
    ("fit_rows", WHOLE, "Rows it was fitted on; fewer than the customers means a sample."),
    ("cost", REAL, "Summed distance to the centres over `fit_rows`; null for density models."),
    ("silhouette", REAL, "In its own space, noise left out."),
    ("calinski_harabasz", REAL, "Between- over within-cluster variance, noise left out."),
    ("noise_share", REAL, "Share of rows in no cluster."),
    ("smallest_share", REAL, "Share of rows in the smallest cluster."),
    ("elbow", FLAG, "Whether its k is the bend of its algorithm's cost curve."),
    ("selected", FLAG, "The best of its algorithm, even where it fails the gates."),
    ("champion", FLAG, "The winner of this sweep."),
    ("reason", TEXT, "Why it won, which gate or comparison it lost, or why it was not fitted."),
    ("common_silhouette", REAL, "On the one distance and sample that all candidates share."),
    ("null_silhouette", REAL, "The same for the same fit on shuffled columns; champion only."),
    ("stability", REAL, "Mean cluster-wise Jaccard under resampling; the best at each k only."),
    ("separation", REAL, "Distance between its two closest clusters, in standard deviations."),
    ("outcome_separation", REAL, "Share of the first outcome's variance explained. Shown only."),
)
MODEL_LABELS = _table(
    "model_labels",
    "customer and selected model",
    CUSTOMER_ID,
    ALGORITHM,
    ("label", SMALL, "The model's own cluster number, not a segment id; -1 is noise."),
)
ASSIGNMENTS = _table(
    "assignments",
    "customer",
    CUSTOMER_ID,
    SEGMENT_ID,
    SEGMENT_NAME,
    ("confidence", REAL, "0 on the border with the runner-up, 1 far from it; gaps lower it."),
    ("runner_up_segment_id", SMALL, "The next nearest segment."),
    ("is_outlier", FLAG, "Has a wild value, is far from its segment or noise, or is mostly gaps."),
)
SEGMENTS = _table(
    "segments",
    "segment",
    SEGMENT_ID,
    SEGMENT_NAME,
    ("customers", WHOLE, "How many customers it has."),
    ("share", REAL, "Its share of all customers."),
    ("silhouette", REAL, "Its members' mean silhouette on the common distance."),
    ("stability", REAL, "Its mean Jaccard under resampling, when the model was fitted."),
    ("colour", TEXT, "Its colour in every chart, as `#rrggbb`."),
    ("description", TEXT, "What sets it apart, in a sentence or two."),
    ("rule_sql", TEXT, "A predicate over `customers` that selects it, for DuckDB and SQLite."),
    ("rule_precision", REAL, "Of held-out customers that the rule selects, the share in it."),
    ("rule_recall", REAL, "Of its held-out customers, the share that the rule selects."),
    ("value_total", REAL, "Its customers' sum of `summary.value_column`."),
    ("value_share", REAL, "That as a share of all customers' sum."),
    ("value_lost", REAL, "The part of `value_total` from customers who meet `summary.lost_when`."),
    ("value_at_stake", REAL, "An estimate: the rest of `value_total`, times its rate of loss."),
)
ALTERNATIVES = _table(
    "alternatives",
    "k and cluster, for the best cut at each k from 2 to 8 and for the published one",
    ("k", SMALL, "The number of clusters. `--k` with it publishes this cut."),
    ("cluster", SMALL, "From 1, largest first; in the published cut, the `segment_id`."),
    ("name", TEXT, "The generated name; in the published cut, the `segment_name`."),
    ("customers", WHOLE, "How many customers it has."),
    ("share", REAL, "Its share of all customers."),
    ("stability", REAL, "Mean Jaccard overlap with its best match in refits on other rows."),
    ("parent_cluster", SMALL, "Where most of its customers are at k - 1; null if that is absent."),
    ("published", FLAG, "Whether this cut is the published segmentation."),
)
EMBEDDINGS = _table(
    "embeddings",
    "customer",
    CUSTOMER_ID,
    *[
        (f"{prefix}_{axis}", COORDINATE, f"{method}, axis {axis}.")
        for prefix, method, axes in [
            ("pca", "Principal components", "xyz"),
            ("tsne2", "t-SNE in 2-D", "xy"),
            ("tsne3", "t-SNE in 3-D", "xyz"),
        ]
        for axis in axes
    ],
)
PROFILES = _table(
    "profiles",
    "segment, column and level",
    SEGMENT_ID,
    COLUMN,
    ("level", TEXT, "The category's level; null for numbers and dates."),
    ("value", REAL, "The mean in the user's units (dates: days before the snapshot), or a share."),
    ("overall", REAL, "The same over all customers."),
    LIFT,
    ("is_mode", FLAG, "Whether this is the segment's commonest level."),
)
IMPORTANCES = _table(
    "importances",
    "method, segment and column",
    ("method", TEXT, "`variance`, `forest` or `shap`."),
    ("segment_id", SMALL, "The segment; null for all of them."),
    COLUMN,
    ("importance", REAL, "Higher is more important; comparable within a method and segment."),
    ("rank", SMALL, "1 is the most important."),
    ("validation_score", REAL, "The forest's cross-validated balanced accuracy."),
)
OUTCOMES = _table(
    "outcomes",
    "segment, outcome and level",
    SEGMENT_ID,
    ("outcome", TEXT, "The held-out column."),
    ("level", TEXT, "The level whose rate this is; null for a mean."),
    ("value", REAL, "The rate or mean."),
    ("ci_low", REAL, "Lower end of its 95% interval."),
    ("ci_high", REAL, "Upper end of its 95% interval."),
    LIFT,
    ("metric", TEXT, "What the two scores are: `auc` for a category, `r2` for a number."),
    ("segment_score", REAL, "How well segment alone predicts the outcome, cross-validated."),
    ("all_columns_score", REAL, "The same for a model on all clustered columns."),
)
BACKTEST = _table(
    "backtest",
    "segment and cell of the RFM grid, in the latest back-test. Empty except from orders",
    ("method", TEXT, "`segments` or `rfm_grid`."),
    ("segment_id", SMALL, "The segment; null for the grid."),
    ("name", TEXT, "The segment's name at the time, or the cell's."),
    ("as_of", DATE, "The day on which customers were placed."),
    ("horizon_days", SMALL, "The days after it that are counted."),
    ("replayed", FLAG, "Whether this snapshot's model placed them, for want of one of that day."),
    ("customers", WHOLE, "How many it had on that day."),
    ("share", REAL, "Its share of all customers then."),
    ("repeat_rate", REAL, "The share of them who ordered again."),
    ("mean_spend", REAL, "What each then spent, on average and net of returns."),
    ("spend_share", REAL, "Its share of what all those customers then spent."),
    ("gini", REAL, "How well the method ranks that spend: 0 is not at all, and 1 perfectly."),
    ("chance_gini", REAL, "The same for groups of these sizes that are drawn by lot."),
)
MIGRATIONS = _table(
    "migrations",
    "pair of segments and cause, since the snapshot before. Empty without an id column",
    ("from_segment_id", SMALL, "The segment before; null for `joined`."),
    ("to_segment_id", SMALL, "The segment now; null for `left`."),
    ("cause", TEXT, "`stayed`, `customer_changed`, `model_changed`, `joined` or `left`."),
    ("customers", WHOLE, "How many."),
)
LINEAGE = _table(
    "lineage",
    "link to the snapshot before",
    ("segment_id", SMALL, "The segment now; null for `retired`."),
    ("parent_segment_id", SMALL, "The segment before; null for `new`."),
    ("event", TEXT, "`continued`, `split`, `merged`, `new` or `retired`."),
    ("overlap", REAL, "Jaccard overlap of the two segments' shared customers."),
)
DRIFT = _table(
    "drift",
    "column, against the nearest snapshot",
    COLUMN,
    ("psi", REAL, "Population stability index."),
    ("drifted", FLAG, "Whether it is 0.1 or more and beyond sampling noise."),
)

TABLES = {
    table.name: table
    for table in (
        SUMMARY,
        CUSTOMERS,
        COLUMNS,
        QUALITY,
        REJECTED_ROWS,
        CANDIDATES,
        MODEL_LABELS,
        ASSIGNMENTS,
        SEGMENTS,
        ALTERNATIVES,
        EMBEDDINGS,
        PROFILES,
        IMPORTANCES,
        OUTCOMES,
        BACKTEST,
        MIGRATIONS,
        LINEAGE,
        DRIFT,
    )
}
