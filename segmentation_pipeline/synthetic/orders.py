"""An order list whose customers join, buy at their own pace, and one day stop."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FIRST_DAY = dt.date(2026, 1, 1)
FOUNDERS = 0.3  # of the customers, who are there from the start
ORDERS_A_YEAR, LIFE_DAYS, ORDER_VALUE = 7.0, 500.0, 60.0  # of a typical customer
GUESTS, RETURNS = 0.03, 0.02  # of the orders
CHANNELS, GROUPS = ("web", "store"), ("home", "garden", "toys")


def generate_orders(customers: int, days: int, seed: int, first_id: int = 1) -> pa.Table:
    """Lines in order of date. Pace, life and basket vary as in Schmittlein's Pareto/NBD model."""
    random = np.random.default_rng([seed, first_id])
    joined = random.uniform(0, days, customers) * np.where(
        random.random(customers) < FOUNDERS, 0.1, 1
    )
    life = random.exponential(LIFE_DAYS / random.gamma(1.5, 1 / 1.5, customers))
    active = np.minimum(life, days - joined)
    pace = random.gamma(0.8, ORDERS_A_YEAR / 365 / 0.8, customers)
    buyer = np.repeat(np.arange(customers), 1 + random.poisson(pace * active))
    is_later = np.append(False, buyer[1:] == buyer[:-1])
    day = (joined[buyer] + is_later * random.random(len(buyer)) * active[buyer]).astype(np.int32)
    by_day = np.argsort(day, kind="stable")
    buyer, day, is_later = buyer[by_day], day[by_day], is_later[by_day]
    in_store = random.random(len(buyer)) < random.beta(0.5, 0.8, customers)[buyer]
    is_guest = random.random(len(buyer)) < GUESTS
    is_return = is_later & (random.random(len(buyer)) < RETURNS)

    order = np.repeat(np.arange(len(buyer)), 1 + random.poisson(1, len(buyer)))
    basket = random.lognormal(np.log(ORDER_VALUE / 4), 0.6, customers)[buyer[order]]
    quantity = (1 + random.poisson(1, len(order))) * np.where(is_return[order], -1, 1)
    numbers = pa.array(first_id + buyer[order], mask=is_guest[order]).cast(pa.string())
    return pa.table(
        {
            "order_id": order + 1 + 1_000 * (first_id - 1),
            "order_date": pa.array(np.datetime64(FIRST_DAY) + day[order]),
            "customer_id": pc.binary_join_element_wise("C", pc.utf8_lpad(numbers, 8, "0"), ""),
            "channel": pa.array(CHANNELS).take(in_store[order].astype(np.int8)),
            "product_group": pa.array(GROUPS).take(random.integers(len(GROUPS), size=len(order))),
            "quantity": quantity,
            "unit_price": (basket * random.lognormal(0, 0.4, len(order))).round(2),
        }
    )
