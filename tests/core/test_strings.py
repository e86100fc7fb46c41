import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from meanap.core.strings import Strings

# Few letters and lengths around the word size, so that near misses are common.
TEXTS = st.lists(st.text("aé#\0", max_size=20), max_size=60)


@given(TEXTS)
def test_round_trips(texts):
    strings = Strings.of(texts)
    assert strings.tolist() == list(strings) == strings.to_arrow().to_pylist() == texts
    assert Strings.of_arrow(pa.array(texts, pa.string())[2:]).tolist() == texts[2:]
    assert Strings.concatenate([strings.slice(0, 0), strings, strings]).tolist() == texts * 2


@given(TEXTS, TEXTS)
def test_strings_are_equal_only_in_full(texts, others):
    distinct = list(dict.fromkeys(texts))
    codes, names = Strings.of(texts).factorize()
    assert (names.tolist(), names.take(codes).tolist()) == (distinct, texts)
    expected = [distinct.index(other) if other in distinct else -1 for other in others]
    assert Strings.of(others).index_in(names).tolist() == expected


def test_a_million_ids_of_one_length_stay_distinct():
    ids = Strings.of_integers(np.arange(10**12, 10**12 + 10**6))
    assert len(ids.factorize()[1]) == 10**6


@given(TEXTS, st.sampled_from(["#", "a#", "é"]))
def test_before_last(texts, separator):
    expected = [text.rsplit(separator, 1)[0] for text in texts]
    assert Strings.of(texts).before_last(separator).tolist() == expected


@given(st.lists(st.integers(-(2**63), 2**63 - 1)))
def test_integers(integers):
    assert Strings.of_integers(np.array(integers, np.int64)).tolist() == list(map(str, integers))


def test_integers_around_each_power_of_ten():
    edges = [
        sign * (10**power + step) for power in range(19) for step in (-1, 0) for sign in (1, -1)
    ]
    assert Strings.of_integers(np.array(edges)).tolist() == list(map(str, edges))
    assert Strings.of(edges).tolist() == list(map(str, edges))
