"""Names for the kinds of array that pass between the layers."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Positions = NDArray[np.int32]
Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]

Scalar = TypeVar("Scalar", bound=np.generic)


def frozen(array: Array, dtype: type[Scalar]) -> NDArray[Scalar]:
    """A contiguous, read-only view.

    Memory maps are read-only, and Numba compiles again for each mix of read-only and writable
    arguments. Freezing whatever a kernel only reads keeps that to one compilation.
    """
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
