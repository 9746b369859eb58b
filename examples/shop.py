"""A shop's nightly job: check the model on the latest orders, then export in-stock lists for everyone.

    python examples/shop.py orders.csv in-stock.txt lists.csv

The orders have a customer, a product, a quantity and a date, and the stock list a product on each line.
`python examples/shop_orders.py` invents both.
"""

import sys
from pathlib import Path

import penchant as pc

orders, stock, lists = map(Path, sys.argv[1:] or ["orders.csv", "in-stock.txt", "lists.csv"])
HALF_LIFE = "180d"  # an order from half a year ago counts half

data = pc.read(orders)
print(data.summary())

# A random split would let the model see the future. Tonight's lists must guess tomorrow's orders.
train, test = data.split(test=0.1, by_time=True)
figures = pc.evaluate(pc.fit(train, half_life=HALF_LIFE), test)
print(figures)
if figures["ndcg@10"] <= figures["baselines"]["best-sellers"]["ndcg@10"]:
    sys.exit("The model does not beat the best-sellers, so last night's lists stay.")

model = pc.fit(data, half_life=HALF_LIFE)
best = model.recommend(n=10, allow=stock.read_text().splitlines())

draft = lists.with_suffix(".part")  # so that the shop's site never reads half a file
best.to_polars().write_csv(draft)
draft.replace(lists)
print(f"Wrote {len(best):,} recommendations for {len(model.users):,} customers to {lists}.")
