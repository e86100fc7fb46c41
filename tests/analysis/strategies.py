"""Small qrels and runs with ties, unjudged documents and missing queries, under any options."""

from hypothesis import strategies as st

DOCS = st.sampled_from("abcdefghijkl")
_JUDGED = st.dictionaries(DOCS, st.sampled_from([-1, 0, 0, 1, 1, 2]), min_size=1)
_RANKED = st.dictionaries(DOCS, st.sampled_from([0.1, 0.2, 0.3, 0.4, 0.5]), min_size=1)

QRELS = st.fixed_dictionaries(
    {"1": _JUDGED.map(lambda d: d | {"z": 2}), "2": _JUDGED, "3": _JUDGED}
)
RUNS = st.fixed_dictionaries({"1": _RANKED.map(lambda d: d | {"z": 0.3})}, optional={"2": _RANKED})
MEASURES = st.sampled_from(["AP", "AP@3", "AP(rel=2)", "AP(judged_only=true)@4"])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "ties": st.sampled_from(["input", "best", "worst"]),
        "no_relevant": st.sampled_from(["skip", "one"]),
        "missing": st.just("skip"),
        "order": st.just("ascending"),
        "judged_only": st.just(True),
        "depth": st.just(5),
    },
)
