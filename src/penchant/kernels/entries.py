"""What an entry of a row adds to its system. Every way of solving reads it here."""

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Floats
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.systems import Partners, Sparse


@inlined
def entry(entries: Sparse, n: int, partners: Partners) -> tuple[int, float32, float32]:
    """Where the partner's vector starts, the weight, and the target."""
    _, index, values, weights = entries
    partner, value = uint64(index[uint64(n)]), values[uint64(n)]
    start = int(index[uint64(n)]) * partners.vectors.shape[1]
    offset, weight = partners.terms[partner, 0], partners.terms[partner, 1]
    if len(weights):
        weight *= weights[uint64(n)]
    target = (value - partners.centre) * partners.scale - offset
    return start, weight * value if partners.values_are_weights else weight, target


def weights_and_targets(entries: Sparse, partners: Partners) -> Floats:
    out = np.empty((2, len(entries.index)), float32)
    _write_out(entries, partners, out)
    return out


@kernel
def _write_out(entries: Sparse, partners: Partners, out: Floats) -> None:
    for n in range(out.shape[1]):
        _, out[0, n], out[1, n] = entry(entries, n, partners)
