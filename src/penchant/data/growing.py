"""An array that is filled a block at a time."""

import numpy as np

from penchant.kernels.arrays import Array


class GrowingArray:
    """Room that is not yet filled costs no memory, where a list of blocks would stay with the allocator."""

    def __init__(self, dtype: type, room: int = 0) -> None:
        self._room: Array = np.empty(room, dtype)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def filled(self) -> Array:
        return self._room[: self._size]

    def extend(self, block: Array) -> None:
        size = self._size + len(block)
        if size > len(self._room):
            filled, self._room = self.filled, np.empty(3 * size, self._room.dtype)
            self._room[: self._size] = filled
        self._room[self._size : size] = block
        self._size = size

    def take(self) -> Array:
        """The array, which is then the caller's to free."""
        filled, self._room, self._size = self.filled, np.empty(0, self._room.dtype), 0
        return filled
