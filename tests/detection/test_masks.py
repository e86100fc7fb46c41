import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as reference

from meanap import InputError
from meanap.detection.masks import Masks

bitmaps = arrays(bool, st.tuples(st.just(3), st.integers(1, 7), st.integers(1, 7)))


def encoded(masks):
    return reference.encode(np.asfortranarray(np.moveaxis(masks, 0, -1), np.uint8))


@pytest.mark.parametrize("digits", [0, 1, 2, 9])
def test_polygons_give_the_pixels_of_pycocotools(digits):
    rng = np.random.default_rng(digits)
    sizes = rng.integers(1, 90, (1500, 2))
    polygons = [
        [rng.uniform(-30, 110, 2 * rng.integers(3, 9)).round(digits).tolist() for _ in range(n)]
        for n in rng.integers(1, 4, len(sizes))
    ]
    masks = Masks.of_polygons(polygons, sizes)
    for index, (rings, size) in enumerate(zip(polygons, sizes.tolist(), strict=True)):
        assert masks.string(index) == reference.merge(reference.frPyObjects(rings, *size))["counts"]


@given(bitmaps)
def test_bitmaps_encode_and_measure_as_in_pycocotools(masks):
    ours, theirs = Masks.of_bitmaps(masks), encoded(masks)
    assert [ours.string(i) for i in range(3)] == [each["counts"] for each in theirs]
    assert all((ours.bitmap(i) == masks[i]).all() for i in range(3))
    assert ours.areas.tolist() == masks.sum(axis=(1, 2)).tolist()
    assert ours.boxes.tolist() == reference.toBbox(theirs).tolist()


@given(bitmaps)
def test_merging_and_iou_count_pixels(masks):
    ours = Masks.of_bitmaps(masks)
    assert (ours.merged().bitmap(0) == masks.any(axis=0)).all()
    assert (ours.merged(intersect=True).bitmap(0) == masks.all(axis=0)).all()
    shared, united = (masks[0] & masks[1]).sum(), (masks[0] | masks[1]).sum()
    iou = ours.iou(np.array([0, 0]), ours, np.array([1, 1]), np.array([False, True]))
    assert iou.tolist() == [shared / max(united, 1), shared / max(masks[0].sum(), 1)]


def test_counts_with_empty_runs_are_the_same_mask():
    assert Masks.of_counts([1, 2, 0, 1, 2], (2, 3)).string(0) == b"132"


@given(st.binary(max_size=12) | st.text("0123@ANOPo", max_size=12).map(str.encode))
def test_any_string_is_a_whole_mask_or_is_refused(text):
    masks = Masks.of_strings([text], np.array([[2, 3]]))
    try:
        area = masks.areas[0]
    except InputError as error:
        assert "corrupt" in str(error)
    else:
        assert area == masks.bitmap(0).sum()


@pytest.mark.parametrize("far", [1e6, -1e12, np.inf, np.nan])
def test_absurd_coordinates_are_refused(far):
    with pytest.raises(InputError, match="Mask 2: its polygon has the point"):
        Masks.of_polygons([[[0, 0, 5, 0, 5, 5]], [[0, 0, far, 0, 5, 5]]], np.full((2, 2), 9))


def test_an_endless_outline_and_a_vast_image_are_refused():
    with pytest.raises(InputError, match="outline is over"):
        Masks.of_polygons([[[0, 0, 900_000, 1] * 50]], np.array([[10, 900_000]]))
    with pytest.raises(InputError, match="A mask has at most"):
        Masks.of_polygons([[[0, 0, 5, 0, 5, 5]]], np.array([[100_000, 100_000]]))
