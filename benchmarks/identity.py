"""How many unchanged customers keep their segment id for a year, beside matched k-means refits."""

import tempfile
from pathlib import Path

import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from benchmarks.timing import command
from segmentation_pipeline.storage.store import locate
from segmentation_pipeline.synthetic.snapshots import Event, evolve, write_snapshot

EVENTS: dict[int, Event] = {4: "appear", 7: "split", 10: "merge"}
ROWS, MONTHS = 5_000, 12


def kept_throughout(followed: pd.DataFrame, label: str) -> float:
    """Of those present every month in one planted segment, the share with one label throughout."""
    customers = followed.groupby("customer_id")
    unchanged = (customers.size() == MONTHS) & (customers.true_segment.nunique() == 1)
    return float((customers[label].nunique()[unchanged] == 1).mean())


def refit(table: pd.DataFrame, k: int) -> pd.Series:
    """The usual notebook, and with the true k."""
    table = table.drop(columns=["customer_id", "churned"])
    numbers = table.select_dtypes("number")
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    matrix = pd.get_dummies(table.assign(**scaled)).to_numpy(float)
    return pd.Series(KMeans(k, n_init=10, random_state=0).fit_predict(matrix))


def matched(now: pd.Series, before: pd.Series, next_id: int) -> pd.Series:
    """Clusters, by customer, renumbered to keep the most customers' ids. The rest get new ones."""
    shared = pd.crosstab(*now.align(before, join="inner"))
    rows, columns = linear_sum_assignment(shared, maximize=True)
    ids = dict(zip(shared.index[rows], shared.columns[columns], strict=True))
    return now.map(lambda cluster: ids.get(cluster, next_id + cluster))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        raw, out, months = Path(name, "raw"), Path(name, "out"), []
        ids = None
        for month, snapshot in enumerate(evolve(ROWS, MONTHS, seed=1, events=EVENTS)):
            write_snapshot(snapshot, locate(raw))
            found = refit(snapshot.table, len(set(snapshot.truth)))
            found.index = snapshot.table.customer_id
            ids = found if ids is None else matched(found, ids, 100 * month)
            months.append(
                snapshot.table[["customer_id"]].assign(
                    snapshot_date=str(snapshot.date),
                    true_segment=snapshot.truth,
                    refit=ids.to_numpy(),
                )
            )
        command("run", raw, "--out", out, cwd=Path(name))
        assigned = pd.read_parquet(out / "assignments").astype({"snapshot_date": str})
        print("Decisions:", *pd.read_parquet(out / "summary").decision)
    followed = pd.concat(months).merge(assigned)
    ours, theirs = (kept_throughout(followed, label) for label in ("segment_id", "refit"))
    print(f"Same id for {MONTHS} months: ours {ours:.1%}, matched k-means refits {theirs:.1%}")


if __name__ == "__main__":
    main()
