"""Real customer files, which are kept outside the repository."""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
TELCO = "telco/Telco-Customer-Churn.csv"


def real_file(name):
    if not (FOLDER / name).exists():
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{name} is not in ../shared/data")
    return FOLDER / name
