import numpy as np
import pytest

from meanap.io.tensors import to_numpy


def test_an_array_is_not_copied():
    array = np.arange(3.0)
    assert to_numpy(array) is array


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_tensors_with_gradients_keep_their_values(dtype):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor([0.5, 3.0], dtype=getattr(torch, dtype), requires_grad=True)
    assert to_numpy(tensor).tolist() == [0.5, 3.0]
    assert to_numpy([tensor, tensor]).tolist() == [[0.5, 3.0]] * 2
