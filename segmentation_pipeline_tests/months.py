"""Small monthly files, and settings that make a run of them quick."""

from segmentation_pipeline.synthetic.population import Design
from segmentation_pipeline.synthetic.snapshots import evolve

JANUARY, FEBRUARY, MARCH = "2026-01-31", "2026-02-28", "2026-03-31"
QUICK = '[sweep]\nalgorithms = ["kmeans", "kprototypes"]\nk_max = 6\nstarts = 10\n'


def months(events=None, rows=400):
    """Three snapshots of three segments, by date."""
    snapshots = evolve(rows, 3, seed=3, events=events or {}, design=Design(k=3, separation=8))
    return {str(snapshot.date): snapshot.table for snapshot in snapshots}


def save(folder, date, table):
    (folder / "raw").mkdir(exist_ok=True)
    table.to_csv(file := folder / "raw" / f"crm_{date}.csv", index=False)
    return file


def options(folder, settings=""):
    (folder / "settings.toml").write_text(QUICK + settings)
    return "--config", folder / "settings.toml", "--out", folder / "out"
