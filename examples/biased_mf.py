"""Biased matrix factorization on MovieLens 100k, as the textbooks give it.

    python examples/biased_mf.py [u.data]

It needs pandas and scikit-learn, which make the textbook's split.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import penchant as pc

path = sys.argv[1] if len(sys.argv) > 1 else "u.data"
ratings = pd.read_csv(path, sep="\t", names=["user", "item", "rating", "time"])
train, test = train_test_split(ratings, test_size=0.2, random_state=42)

solver = pc.SGD(
    factors=20, learning_rate=0.005, regularization=0.02, epochs=20, init="uniform", shuffle=False
)
model = pc.fit(
    train, solver, on_epoch=lambda row: print(f"epoch {row['epoch']:2}: RMSE {row['train_rmse']:.4f}")
)

print("The predicted matrix:", model.complete(clip=False).round(2), sep="\n")
errors = model.predict(test["user"], test["item"], clip=False) - test["rating"]
print(f"Test RMSE: {np.sqrt(np.mean(errors**2)):.4f}")
