from itertools import count, islice

import pytest

from meanap import InputError
from meanap.core import threads


@pytest.mark.parametrize("n_threads", ["1", "4"])
def test_results_come_in_order_without_reading_far_ahead(monkeypatch, n_threads):
    monkeypatch.setenv("MEANAP_THREADS", n_threads)
    items = count()
    assert list(islice(threads.stream(abs, items), 50)) == list(range(50))
    assert next(items) < 70


def test_a_bad_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("MEANAP_THREADS", "many")
    with pytest.raises(InputError, match="1 or more"):
        threads.thread_count()
