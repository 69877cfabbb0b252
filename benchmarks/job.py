"""The whole job through the command line, from process start to exit."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.notebooks import run_notebooks
from benchmarks.tables import TELCO
from benchmarks.timing import command, compare, timed
from segmentation_pipeline.prediction.scoring import score, write_scores
from segmentation_pipeline.storage.store import locate
from segmentation_pipeline.synthetic.population import Design, generate_table

WIDE = Design(k=5, numbers=100, categories=40, noise_numbers=40, noise_categories=20, separation=12)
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
    ours, _ = timed(lambda: write_scores(score(file, folder / "out"), locate(target)), repeats=3)
    theirs, _ = timed(lambda: pd.read_parquet(file).to_parquet(target), repeats=3)
    whole, _ = command("score", file, "--to", target, "--out", "out", cwd=folder)
    note = f"With start-up, {whole:.1f} s."
    compare("score, 1,000,000 rows", ours, "pandas, read and write", theirs, note)


def main() -> None:
    if not TELCO.exists():
        print(f"Skipped: {TELCO} is not there.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        notebooks, _ = timed(run_notebooks)
        # The first run ever compiles the kernels, so the median leaves it out.
        runs = sorted(command("run", TELCO, "--out", f"telco{n}", cwd=folder) for n in range(3))
        compare("Telco", runs[1][0], "the notebooks", notebooks, f"{runs[1][1]:.1f} GB of memory.")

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
