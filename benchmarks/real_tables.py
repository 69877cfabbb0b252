"""The real tables on which the choice of segmentation is measured, each with a column held out."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from benchmarks.tables import SHARED, TELCO, Case, telco

BUNDLED = {"iris": load_iris, "wine": load_wine, "breast cancer": load_breast_cancer}
OUTCOMES = {
    TELCO: "Churn",
    SHARED / "public" / "bank.csv": "y",
    SHARED / "public" / "marketing_campaign.csv": "Response",
    SHARED / "public" / "orange_telecom.csv": "Churn",
    SHARED / "public" / "wholesale.csv": None,
    SHARED / "surveys" / "mcdonalds.csv": None,
    SHARED / "surveys" / "vacation.csv": None,
    SHARED / "surveys" / "winter_activities.csv": None,
}


def labelled() -> list[Case]:
    """The truth is the class that each table's authors gave. Else scikit-learn's copies serve."""
    cases = []
    for file in sorted((SHARED / "labelled").glob("*.csv.gz")):
        table = pd.read_csv(file)
        truth = pd.factorize(table.pop("truth"))[0]
        cases.append(Case(file.name.split(".")[0], table, truth))
    for name, load in {} if cases else BUNDLED.items():
        table, truth = load(return_X_y=True, as_frame=True)
        cases.append(Case(name, table, truth.to_numpy()))
    return cases


def customer_tables() -> list[Case]:
    """The truth is the outcome, or NaN where there is none."""
    if not TELCO.exists():
        title, table = telco()
        return [Case(title, table, np.full(len(table), np.nan))]
    cases = []
    for file, outcome in OUTCOMES.items():
        table = pd.read_csv(file, sep=None, engine="python")
        truth = pd.factorize(table.pop(outcome))[0] if outcome else np.full(len(table), np.nan)
        cases.append(Case(file.stem, table, truth))
    return cases
