"""Order lists, and short ways to read them."""

import datetime as dt

import pandas as pd

from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.synthetic.orders import generate_orders

QUICK = '[sweep]\nalgorithms = ["kmeans"]\nk_max = 5\nstarts = 5\n'


def orders(customers=300, days=240, seed=0):
    lines = generate_orders(customers, days, seed).to_pandas()
    return lines.assign(order_date=lines.order_date.astype(str))


def read(data, date=None, **settings):
    data = pd.DataFrame(data) if isinstance(data, dict) else data
    return read_customers(data, date and dt.date.fromisoformat(date), Settings(**settings))


def built(data, date=None, **settings):
    customers = read(data, date, **settings).customers
    return customers.values.set_axis(customers.ids.tolist())


def save(lines, file, until="9999"):
    lines[lines.order_date <= until].to_csv(file, index=False)
    return file


def options(folder, settings=""):
    (folder / "settings.toml").write_text(settings + QUICK)
    return "--config", folder / "settings.toml", "--out", folder / "out"
