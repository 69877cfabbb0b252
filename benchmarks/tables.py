"""The generated tables on which the choice of segmentation is measured."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from segmentation_pipeline.synthetic.population import Design, generate_table

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
TELCO = SHARED / "telco" / "Telco-Customer-Churn.csv"


def telco() -> tuple[str, pd.DataFrame]:
    """Its title and its rows; without the file, a generated table of its shape."""
    if TELCO.exists():
        return "Telco", pd.read_csv(TELCO)
    design = Design(
        k=5, numbers=3, categories=15, noise_numbers=0, separation=2, purity=0.5, gaps=0
    )
    return "a generated Telco", generate_table(design, 7_043, seed=0)[0]


def prepared() -> tuple[np.ndarray, pd.DataFrame]:
    """That table as notebooks have it: all in numbers, and as one number with 14 categories."""
    if TELCO.exists():
        numeric = pd.read_csv(TELCO.with_name("numeric_27.csv"), index_col=0)
        mixed = pd.read_csv(
            TELCO.with_name("mixed_15.csv"), index_col=0, dtype={"SeniorCitizen": str}
        )
        return numeric.to_numpy(float), mixed
    table = telco()[1]
    numbers, categories = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    numeric = numbers.join(pd.get_dummies(categories, drop_first=True)).iloc[:, :27]
    return numeric.to_numpy(float), numbers.iloc[:, :1].join(categories.iloc[:, :14].astype(str))


@dataclass(frozen=True)
class Case:
    name: str
    table: pd.DataFrame
    truth: np.ndarray


def random_design(random: np.random.Generator) -> tuple[Design, int]:
    kind = random.choice(["mixed", "numbers", "categories"], p=[0.6, 0.27, 0.13])
    noisy = random.random() < 0.6
    design = Design(
        k=int(random.integers(2, 9)),
        numbers=0 if kind == "categories" else int(random.integers(2, 11)),
        categories={"mixed": random.integers(1, 8), "numbers": 0}.get(kind, random.integers(8, 21)),
        noise_numbers=int(random.integers(0, 9)) * (noisy and kind != "categories"),
        noise_categories=int(random.integers(0, 5)) * (noisy and kind != "numbers"),
        separation=float(random.uniform(2, 8)),
        purity=float(random.uniform(0.6, 0.95)),
        imbalance=float(random.choice([1, 2, 4, 8])),
        skewed=float(random.choice([0, 0, 0.3, 1])),
        correlation=float(random.choice([0, 0, 0, 0.3])),
        gaps=float(random.choice([0, 0, 0.02, 0.08])),
    )
    return design, round(np.exp(random.uniform(np.log(200), np.log(20_000))))


def planted(seed: int) -> Case:
    design, rows = random_design(np.random.default_rng([seed, 1]))
    return Case(f"planted {seed}", *generate_table(design, rows, seed))


def structureless(seed: int) -> Case:
    """Independent columns, one correlated blob, or a blob with some columns cut into levels."""
    random = np.random.default_rng([seed, 2])
    design, rows = random_design(random)
    kind = ("independent", "uniform", "blob", "cut blob")[seed % 4]
    correlation = float(random.uniform(0.3, 0.9)) * ("blob" in kind)
    numbers = max(design.numbers, 2 * (kind != "independent"))
    design = replace(design, k=1, numbers=numbers, correlation=correlation)
    table, truth = generate_table(design, rows, seed)
    measured = list(table.select_dtypes("number"))
    if kind == "uniform":
        table[measured] = table[measured].rank(pct=True)
    for name in measured[::2] if kind == "cut blob" else ():
        table[name] = pd.qcut(table[name], 3, labels=["low", "middle", "high"])
    return Case(f"{kind} {seed}", table, truth)
