"""Arrays from whatever a training loop holds."""

from typing import Any

import numpy as np


def to_numpy(value: Any) -> np.ndarray:
    """An array, a list, or a tensor on any device as a NumPy array, which may share its memory.

    Gradients are left behind. Floats that NumPy lacks, such as bfloat16, become float32.

    >>> to_numpy([[1, 2], [3, 4]]).shape
    (2, 2)
    """
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        narrow = value.is_floating_point() and value.element_size() < 4
        return (value.float() if narrow else value).numpy()
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return np.array([to_numpy(item) for item in value])
    return np.asarray(value)
