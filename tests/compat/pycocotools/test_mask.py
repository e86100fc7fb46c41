import numpy as np
import pytest

from meanap import InputError


@pytest.fixture
def bitmaps():
    rng = np.random.default_rng(0)
    layers = [rng.random((9, 13)) < share for share in (0, 0.1, 0.5, 0.9, 1)]
    return np.asfortranarray(np.dstack(layers), np.uint8)


def test_one_mask_and_many(both, bitmaps):
    def use(api):
        mask = api.mask
        many, one = mask.encode(bitmaps), mask.encode(bitmaps[:, :, 2])
        as_text = one | {"counts": one["counts"].decode()}
        functions = mask.decode, mask.area, mask.toBbox
        values = [function(rles) for function in functions for rles in (many, one, as_text)]
        layout = [(type(value).__name__, value.flags.f_contiguous) for value in values[:6]]
        return [many, one, values, layout, mask.area([]), mask.toBbox([])]

    both(use)


def test_merge_and_iou(both, bitmaps):
    boxes = [[0, 0, 4, 4], [2, 1.5, 4, 3], [9, 9, 1, 1], [0, 0, 0, 0]]

    def use(api):
        mask = api.mask
        rles = mask.encode(bitmaps)
        return [
            *(mask.merge(rles[1:3]), mask.merge(rles[2:], intersect=True), mask.merge([])),
            *(mask.iou(rles, rles[1:], [0, 1, 0, 1]), mask.iou([], rles, [0] * 5)),
            *(
                mask.iou(boxes, boxes[:2], [0, 1]),
                mask.iou(np.array(boxes), np.array(boxes), [0] * 4),
            ),
        ]

    both(use)


@pytest.mark.parametrize(
    "given",
    [
        [[1, 1, 8.5, 2, 4, 7], [-3, 0, 20, 0, 20, 3.2, 0, 2]],
        np.array([[1, 2, 3.5, 4], [0, 0, 30, 30]]),
        {"size": [9, 13], "counts": [5, 20, 92]},
        [{"size": [9, 13], "counts": [0, 117]}],
    ],
)
def test_from_python_objects(both, given):
    both(lambda api: api.mask.frPyObjects(given, 9, 13))


def test_any_order_and_type_of_array(ours, bitmaps):
    assert ours.mask.encode(np.ascontiguousarray(bitmaps, bool)) == ours.mask.encode(bitmaps)


def test_mistakes_are_named(ours, bitmaps):
    mask = ours.mask
    small, large = mask.encode(bitmaps[:4]), mask.encode(bitmaps)
    for call, words in [
        (lambda: mask.iou(small, large, [0] * 5), "differ in size"),
        (lambda: mask.iou(small, small, [0]), "1 crowd flags"),
        (lambda: mask.decode({"size": [3, 3], "counts": small[2]["counts"]}), "corrupt"),
        (lambda: mask.area([[1, 2, 3, 4, 5, 6]]), "frPyObjects"),
        (lambda: mask.frPyObjects([[1, 2, 3, 4, 5]], 9, 9), "x and y"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
