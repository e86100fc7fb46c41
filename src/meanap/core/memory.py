"""Arrays that grow, and a heap that spares them page faults."""

import numpy as np

RESERVED_BYTES = 1 << 25
LARGEST_HEAP_BLOCK = 31 << 20


def keep_heap() -> None:
    """Have later arrays reuse memory, instead of asking the system for zeroed pages each time.

    Once glibc has seen a block freed, it serves blocks up to that size from its heap. The second
    block comes from there, and NumPy asks to have it backed by huge pages.
    """
    for _ in range(2):
        np.empty(LARGEST_HEAP_BLOCK, np.uint8)


class Growing:
    """A column that is filled a batch at a time. Spare room costs no memory until it is used.

    >>> column = Growing(np.array([1]))
    >>> column.extend(2)[:] = 7
    >>> column.rows
    array([1, 7, 7])
    """

    def __init__(self, first: np.ndarray) -> None:
        self._array, self.size = first, len(first)

    @classmethod
    def empty(cls, *shape: int, dtype: type = np.float64) -> "Growing":
        """Without rows yet; each will have this shape."""
        return cls(np.empty((0, *shape), dtype))

    def extend(self, count: int, expected_growth: float = 4) -> np.ndarray:
        """New rows, to be filled. The first rows are never written to."""
        old, start, self.size = self._array, self.size, self.size + count
        if self.size >= len(old):
            reserved = RESERVED_BYTES // (old.nbytes // len(old)) if start else 0
            ample = int(expected_growth * self.size) if start else self.size
            self._array = np.empty((max(ample, reserved), *old.shape[1:]), old.dtype)
            self._array[:start] = old[:start]
        return self._array[start : self.size]

    @property
    def rows(self) -> np.ndarray:
        return self._array[: self.size]
