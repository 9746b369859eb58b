"""The latent factor model, R ≈ P·Qᵀ, on a table small enough to check by eye."""

import numpy as np

import penchant as pc

ratings = np.array(  # 0 is unrated
    [
        [4, 0, 2, 0, 1],
        [0, 2, 3, 0, 0],
        [1, 0, 2, 4, 0],
        [5, 0, 0, 3, 1],
        [0, 0, 1, 5, 1],
        [0, 3, 2, 4, 1],
    ]
)
alpha, penalty = 0.0002, 0.004

# The textbook's gradient keeps the 2 from the square, so its step is twice alpha.
solver = pc.SGD(
    factors=2,
    learning_rate=2 * alpha,
    regularization=penalty,
    epochs=5000,
    biases=False,
    init="uniform",
    shuffle=False,
)
model = pc.fit(ratings, solver)

print("P:", np.round(model.user_factors, 2), sep="\n")
print("Q:", np.round(model.item_factors, 2), sep="\n")
print("The filled matrix:", model.complete(clip=False).round(2), sep="\n")
cost = np.count_nonzero(ratings) * model.history["train_rmse"] ** 2
for epoch in (1, 10, 100, 1000, 5000):
    print(f"Squared error in epoch {epoch}: {cost[epoch - 1]:.3f}")
