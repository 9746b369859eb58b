"""Invents a year of a shop's orders and tonight's stock, for shop.py, in two new files."""

from pathlib import Path

import numpy as np
import polars as pl

CUSTOMERS, AISLES, SHELF, ORDERS = 1000, 12, 40, 20_000

rng = np.random.default_rng(0)
customer = rng.integers(CUSTOMERS, size=ORDERS)
aisle = np.where(rng.random(ORDERS) < 0.8, customer % AISLES, rng.integers(AISLES, size=ORDERS))
product = aisle * SHELF + (SHELF * rng.random(ORDERS) ** 2).astype(int)  # mostly from the front of the shelf

orders = {
    "customer": [f"C{number:04}" for number in customer],
    "product": [f"SKU-{number:03}" for number in product],
    "quantity": rng.geometric(0.7, ORDERS),
    "date": np.datetime64("2024-01-01") + np.sort(rng.integers(366, size=ORDERS)),
}
with Path("orders.csv").open("x") as file:
    pl.DataFrame(orders).write_csv(file)
with Path("in-stock.txt").open("x") as file:
    file.writelines(f"SKU-{number:03}\n" for number in range(AISLES * SHELF) if rng.random() < 0.8)
