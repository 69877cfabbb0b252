"""The whole job through the command line, from process start to exit, and through Python."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from sklearn.metrics import adjusted_rand_score

from benchmarks.notebooks import run_notebooks
from benchmarks.tables import telco
from benchmarks.timing import command, compare, timed
from segmentation_pipeline import score, segment
from segmentation_pipeline.storage.lists import write_list
from segmentation_pipeline.storage.store import locate
from segmentation_pipeline.synthetic.population import Design, generate_table

WIDE = Design(k=5, numbers=100, categories=40, noise_numbers=40, noise_categories=20, separation=12)
SIXTY = {
    "numbers": Design(k=5, numbers=50, categories=0, noise_numbers=10, noise_categories=0),
    "categories": Design(k=5, numbers=0, categories=50, noise_numbers=0, noise_categories=10),
}
NAME = "customers_2026-01-31.parquet"


def generated(rows: int, folder: Path) -> tuple[float, str]:
    """The seconds of a run on generated customers, and what else was measured of it."""
    command("generate", "raw", "--rows", rows, "--snapshots", 1, "--parquet", cwd=folder)
    shutil.rmtree(folder / "out", ignore_errors=True)
    seconds, memory = command("run", "raw", "--out", "out", cwd=folder)
    truth = pd.read_parquet(folder / "raw" / "truth" / NAME, columns=["true_segment"])
    found = pd.read_parquet(folder / "out" / "assignments", columns=["segment_id"])
    ari = adjusted_rand_score(truth.true_segment, found.segment_id)
    size = sum(file.stat().st_size for file in folder.glob("out/[!.]*/*/*") if file.is_file())
    return seconds, f"{memory:.1f} GB of memory, ARI {ari:.3f}, {size / rows:.0f} bytes a customer."


def scoring(folder: Path) -> None:
    file, target = folder / "raw" / NAME, folder / "scores.parquet"
    ours, _ = timed(
        lambda: write_list(pa.table(score(file, folder / "out")), locate(target)), repeats=3
    )
    theirs, _ = timed(lambda: pd.read_parquet(file).to_parquet(target), repeats=3)
    whole, _ = command("score", file, "--to", target, "--out", "out", cwd=folder)
    note = f"With start-up, {whole:.1f} s."
    compare("score, 1,000,000 rows", ours, "pandas, read and write", theirs, note)


def small(folder: Path) -> float:
    """Returns the notebooks' seconds."""
    title, table = telco()
    table.to_csv(folder / "table.csv", index=False)
    notebooks, _ = timed(run_notebooks)
    runs = sorted(command("run", "table.csv", "--out", f"run{n}", cwd=folder) for n in range(3))
    seconds, memory = runs[1]
    compare(title, seconds, "the notebooks", notebooks, f"{memory:.1f} GB of memory.")
    draft, _ = command("run", "table.csv", "--out", "run0", "--draft", "--k", 4, cwd=folder)
    compare("a draft with another k", draft, "the run", seconds)
    warm, _ = timed(lambda: segment(table).assignments, repeats=3)
    compare("segment(frame).assignments", warm, "the notebooks", notebooks)
    for kind, design in SIXTY.items():
        wide = generate_table(design, 5_000, seed=0)[0]
        compare(f"5,000 x 60 {kind}", timed(partial(segment, wide), repeats=3)[0], title, warm)
    return notebooks


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        notebooks = small(folder)
        million, note = generated(1_000_000, folder)
        compare("1,000,000 customers", million, "the notebooks on Telco", notebooks, note)
        scoring(folder)
        again, _ = command("run", "raw", "--out", "out", cwd=folder)
        print(f"A folder that is up to date: {again:.2f} s")
        print(f"--help: {command('--help', cwd=folder)[0]:.2f} s")

        generate_table(WIDE, 100_000, seed=0)[0].to_parquet(folder / "wide.parquet")
        seconds, memory = command("run", "wide.parquet", "--out", "wide", cwd=folder)
        compare("100,000 x 200", seconds, "the notebooks on Telco", notebooks, f"{memory:.1f} GB.")

        seconds, note = generated(10_000_000, folder)
        compare("10,000,000 customers", seconds, "1,000,000", million, note)
