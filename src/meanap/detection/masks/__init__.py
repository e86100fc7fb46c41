"""Binary masks as runs of pixels. They stay compressed, and are unpacked one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meanap.core import lists, threads
from meanap.core.errors import InputError
from meanap.detection.masks import _polygons, _runs

MAX_PIXELS = 2**32 - 1
MAX_COORDINATE = 1_000_000
MAX_CROSSINGS = 1 << 22
CHARACTERS_PER_RUN = 7
CHUNK = 1 << 17


class MaskError(InputError):
    """A fault in one of several masks."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index, self.problem = index, problem

    def __str__(self) -> str:
        return f"Mask {self.index + 1}: {self.problem}"


@dataclass(frozen=True, repr=False, eq=False)
class Masks:
    """Masks in COCO's compressed text: mask `i` is `text[offsets[i]:offsets[i + 1]]`.

    `sizes` (int64) holds the height and width of each.

    >>> masks = Masks.of_polygons([[[0, 0, 2, 0, 2, 1, 0, 1]]], np.array([[2, 3]]))
    >>> masks.bitmap(0).tolist(), masks.areas, masks.string(0)
    ([[1, 1, 0], [0, 0, 0]], array([2.]), b'01102')
    """

    text: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def of_strings(cls, strings: Sequence[bytes], sizes: np.ndarray) -> "Masks":
        """Masks from compressed strings. A corrupt one is refused when the masks are measured."""
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return cls.of_text(np.frombuffer(b"".join(strings), np.uint8), lengths, sizes)

    @classmethod
    def of_text(cls, text: np.ndarray, lengths: np.ndarray, sizes: np.ndarray) -> "Masks":
        """Masks from compressed strings of these lengths that lie end to end."""
        return cls(text, lists.offsets_of(lengths), checked_sizes(sizes))

    @classmethod
    def of_counts(cls, counts: Sequence[int] | np.ndarray, size: Sequence[int]) -> "Masks":
        """One mask from the lengths of its runs."""
        sizes, runs = checked_sizes(np.array([size])), np.asarray(counts, np.float64)
        if runs.ndim != 1 or (runs < 0).any() or (runs % 1).any() or runs.sum() != sizes.prod():
            raise _corrupt(0)
        return cls._of_intervals(np.cumsum(runs[: len(runs) // 2 * 2]).astype(np.int64), sizes)

    @classmethod
    def of_bitmaps(cls, bitmaps: Sequence[np.ndarray] | np.ndarray) -> "Masks":
        """Masks from boolean arrays of height x width."""
        sizes = checked_sizes(np.array([bitmap.shape for bitmap in bitmaps]))
        edges = [index << 32 | _edges(bitmap) for index, bitmap in enumerate(bitmaps)]
        return cls._of_intervals(np.concatenate([np.empty(0, np.int64), *edges]), sizes)

    @classmethod
    def of_polygons(cls, polygons: Sequence[Sequence], sizes: np.ndarray) -> "Masks":
        """One mask per list of rings, each ring being x, y, x, y, ..."""
        rings = [np.reshape(ring, (-1, 2)) for polygon in polygons for ring in polygon]
        return cls.of_rings(
            np.concatenate([np.empty((0, 2)), *rings]),
            lists.offsets_of(np.array([len(ring) for ring in rings], np.int64)),
            lists.offsets_of(np.array([len(polygon) for polygon in polygons], np.int64)),
            sizes,
        )

    @classmethod
    def of_rings(
        cls, points: np.ndarray, rings: np.ndarray, polygons: np.ndarray, sizes: np.ndarray
    ) -> "Masks":
        """Masks from flat polygons: offsets group the points into rings, and those into masks."""
        sizes, owners = checked_sizes(sizes), lists.owners(polygons)
        if not -MAX_COORDINATE < points.min(initial=0) <= points.max(initial=0) < MAX_COORDINATE:
            point = np.argmin((np.abs(points) < MAX_COORDINATE).all(axis=1))
            raise MaskError(
                owners[np.searchsorted(rings, point, "right") - 1],
                f"its polygon has the point {points[point].tolist()}. "
                f"Coordinates must be numbers within {MAX_COORDINATE:,} pixels of the origin.",
            )
        corners, ring_sizes = (5 * points + 0.5).astype(np.int32), sizes[owners]
        counts = np.empty(len(owners), np.int64)
        _polygons.count_crossings(corners, rings, ring_sizes, counts)
        work = lists.offsets_of(counts)[polygons]
        if (too_long := lists.lengths_of(work) > MAX_CROSSINGS).any():
            problem = f"its outline is over {MAX_CROSSINGS:,} pixels long. Simplify the polygon."
            raise MaskError(int(too_long.argmax()), problem)

        def draw(span: tuple[int, int]) -> Masks:
            first, stop = span
            low, high = polygons[first], polygons[stop]
            edges = np.empty(work[stop] - work[first], np.int64)
            _polygons.crossings(corners, rings[low : high + 1], ring_sizes[low:high], edges)
            edges.sort()
            shift = owners[low:high] - first - np.arange(high - low)
            if shift.any():
                edges += np.repeat(shift << 32, counts[low:high])
            return cls._of_intervals(edges, sizes[first:stop])

        return cls.joined(threads.parallel(draw, threads.spans(work, CHUNK)))

    @classmethod
    def _of_intervals(cls, edges: np.ndarray, sizes: np.ndarray, needed: int = 1) -> "Masks":
        """The pixels in `needed` intervals, given by their ends as `mask << 32 | position`."""
        events = edges << 1
        events[1::2] |= 1
        if (edges[1:] < edges[:-1]).any():
            events.sort()
        text = np.empty(CHARACTERS_PER_RUN * (len(events) + len(sizes)), np.uint8)
        offsets = np.zeros(len(sizes) + 1, np.int64)
        _runs.write(events, needed, sizes, text, offsets)
        return cls(text[: offsets[-1]].copy(), offsets, sizes)

    @classmethod
    def joined(cls, parts: Sequence["Masks"]) -> "Masks":
        """The masks of one or more collections, in order."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.text for part in parts]),
            lists.offsets_of(np.concatenate([lists.lengths_of(part.offsets) for part in parts])),
            np.concatenate([part.sizes for part in parts]),
        )

    def replaced(self, rows: np.ndarray, others: "Masks") -> "Masks":
        """These masks, with the rising `rows` taken from others of the same sizes."""
        if not len(rows):
            return self
        starts, stops = np.append(0, rows + 1), np.append(rows, len(self))
        kept = zip(self.offsets[starts].tolist(), self.offsets[stops].tolist(), strict=True)
        strings = [*map(others.string, rows.tolist()), b""]
        pieces = zip((self.text.data[start:stop] for start, stop in kept), strings, strict=True)
        lengths = lists.lengths_of(self.offsets)
        lengths[rows] = lists.lengths_of(others.offsets)[rows]
        text = np.frombuffer(b"".join(piece for pair in pieces for piece in pair), np.uint8)
        return self.of_text(text, lengths, self.sizes)

    def string(self, index: int) -> bytes:
        """One mask's compressed text."""
        return self.text[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def edges(self, index: int) -> np.ndarray:
        """Where each run of one mask ends, counting down the columns. The first run is of 0s."""
        text = self.string(index)
        edges = np.empty(len(text), np.int64)
        n = _runs.edges_of(text, edges) if text else 0
        if n <= 0 or edges[n - 1] != self.sizes[index].prod():
            raise _corrupt(index)
        return edges[:n]

    def bitmap(self, index: int) -> np.ndarray:
        """One mask as a height x width array of 0 and 1."""
        runs = np.diff(self.edges(index), prepend=0)
        values = np.arange(len(runs), dtype=np.uint8) & 1
        return np.repeat(values, runs).reshape(self.sizes[index], order="F")

    def merged(self, *, intersect: bool = False) -> "Masks":
        """One mask: the union or the intersection of all, which must be of one size."""
        if (other := (self.sizes != self.sizes[0]).any(axis=1)).any():
            raise MaskError(int(other.argmax()), "its size differs from that of the first mask.")
        edges = [each[: len(each) // 2 * 2] for each in map(self.edges, range(len(self)))]
        needed = len(self) if intersect else 1
        return self._of_intervals(np.concatenate(edges), self.sizes[:1], needed)

    @property
    def areas(self) -> np.ndarray:
        """The number of pixels in each mask."""
        return self._measured[0]

    @property
    def boxes(self) -> np.ndarray:
        """The tight box of each mask, as x, y, width and height."""
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[np.ndarray, np.ndarray]:
        areas, boxes = np.empty(len(self)), np.zeros((len(self), 4))

        def measure(span: tuple[int, int]) -> None:
            rows, offsets = slice(*span), self.offsets[span[0] : span[1] + 1]
            scratch = self._scratch()
            _runs.measure(self._text, offsets, self.sizes[rows], scratch, areas[rows], boxes[rows])

        threads.parallel(measure, threads.spans(self.offsets, 8 * CHUNK))
        if (areas < 0).any():
            raise _corrupt(int(areas.argmin()))
        return areas, boxes

    @cached_property
    def _text(self) -> np.ndarray:
        """The text, with an address even if it is empty."""
        return self.text if len(self.text) else np.zeros(1, np.uint8)

    @cached_property
    def _longest(self) -> int:
        return int(lists.lengths_of(self.offsets).max(initial=1))

    def _scratch(self) -> np.ndarray:
        return np.empty(self._longest, np.int64)

    def iou(
        self, rows: np.ndarray, others: "Masks", other_rows: np.ndarray, crowd: np.ndarray
    ) -> np.ndarray:
        """The IoU of pairs of masks of one size. Where `crowd`, it divides by our area alone."""
        areas, other_areas = self.areas[rows], others.areas[other_rows]
        shared = np.empty(len(rows))
        _runs.shared_pixels(*self._side(rows), *others._side(other_rows), out=shared)
        return lists.ratio(shared, np.where(crowd, areas, areas + other_areas - shared))

    def _side(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self._text, self.offsets, np.ascontiguousarray(rows, np.int32), self._scratch()


def checked_sizes(sizes: np.ndarray) -> np.ndarray:
    """Heights and widths as int64, unless a mask cannot have them."""
    sizes = np.asarray(sizes, np.float64).reshape(-1, 2)
    if 0 <= sizes.min(initial=0) <= sizes.max(initial=0) < 1 << 16:
        return sizes.astype(np.int64, order="C")
    heights, widths = sizes.T
    possible = (np.minimum(heights, widths) >= 0) & (np.maximum(heights, widths) <= MAX_COORDINATE)
    if not (possible := possible & (heights * widths <= MAX_PIXELS)).all():
        index = int(possible.argmin())
        raise MaskError(
            index,
            f"its mask would be {widths[index]:g} x {heights[index]:g} pixels. "
            f"A mask has at most {MAX_COORDINATE:,} on a side and {MAX_PIXELS:,} in all.",
        )
    return sizes.astype(np.int64, order="C")


def _corrupt(index: int) -> MaskError:
    problem = "its run-length counts are corrupt, or do not add up to its size. Encode it again."
    return MaskError(index, problem)


def _edges(bitmap: np.ndarray) -> np.ndarray:
    """Where runs of 1s start and stop within each column. Whole rows are compared, for speed."""
    height, width = bitmap.shape
    filled = np.flatnonzero(bitmap.any(axis=1))
    if not len(filled):
        return np.empty(0, np.int64)
    band = bitmap[filled[0] : filled[-1] + 1]
    changes = np.zeros((len(band) + 1, width), bool)
    changes[:-1] = band
    changes[1:] ^= band
    rows, columns = np.divmod(np.flatnonzero(changes), width)
    return np.sort(columns * height + rows + filled[0])
