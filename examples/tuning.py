"""Is tuning worth it? SGD is tuned, and then measured beside its defaults and the default solver.

    python examples/tuning.py [DATA]

It needs `pip install "penchant[tune]"`. Without DATA, it uses the built-in sample.
"""

import sys

import penchant as pc

data = pc.read(sys.argv[1]) if len(sys.argv) > 1 else pc.sample()
train, test = data.split(test=0.2)

# The search takes its validation rows from `train`, so `test` stays a fair judge.
tuned = pc.tune(train, pc.SGD(), trials=30)
print(tuned, end="\n\n")

solvers = {"sgd": pc.SGD(), "sgd, tuned": tuned.solver, "the default": pc.Bayes()}
print(pc.compare(train, solvers, test=test, metrics=["rmse", "ndcg@10"]))
