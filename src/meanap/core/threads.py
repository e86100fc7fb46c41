"""Runs kernels, which release the GIL, over chunks of work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import TypeVar

import numpy as np

from meanap.core.errors import InputError, quote
from meanap.core.memory import keep_heap

T = TypeVar("T")
R = TypeVar("R")

MAX_DEFAULT_THREADS = 16


def thread_count() -> int:
    """`MEANAP_THREADS`, or else the cores that this process may use."""
    if setting := os.environ.get("MEANAP_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"MEANAP_THREADS is {quote(setting)}. Set it to 1 or more.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_THREADS)


def stream(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in order, on threads, and never more than a few items ahead of the consumer.

    The pool lives for one call, so that a forked process inherits none.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) > 1:
        keep_heap()
    if len(first) < 2 or (threads := thread_count()) == 1:
        yield from map(function, chain(first, items))
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The function's value for each item, in order, computed on threads."""
    return list(stream(function, items))


def spans(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cut consecutive lists into (first, stop) spans of about `size` items; at least one span.

    >>> spans(np.array([0, 4, 8, 9, 20]), 8)
    [(0, 2), (2, 4)]
    """
    n_lists = len(offsets) - 1
    if offsets[-1] - offsets[0] <= size:
        return [(0, n_lists)]
    cuts = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    return list(pairwise(sorted({0, *cuts.tolist(), n_lists})))
