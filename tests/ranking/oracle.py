"""Each measure the slow and obvious way, for one query.

`ranking` is a list of ids, and `grades` maps the judged ones to their grades.
"""

import math
from fractions import Fraction

from hypothesis import strategies as st


def in_order(scores):
    return sorted(scores, key=lambda doc: (scores[doc], doc.encode()), reverse=True)


def relevant_set(grades, rel=None):
    return {doc for doc, grade in grades.items() if (grade > 0 if rel is None else grade >= rel)}


def share(part, whole):
    return part / whole if whole else 0.0


def curve(ranking, relevant):
    ranks = [rank for rank, doc in enumerate(ranking, 1) if doc in relevant]
    return [(found, found / rank) for found, rank in enumerate(ranks, 1)]


def ap(ranking, grades, k=None, rel=None, norm="all", interp=False):
    relevant = relevant_set(grades, rel)
    precisions = [precision for _, precision in curve(ranking[:k], relevant)]
    if interp:
        precisions = [max(precisions[index:]) for index in range(len(precisions))]
    capped = min(len(relevant), k or math.inf)
    divisor = {"all": len(relevant), "min": capped, "k": k, "hits": len(precisions)}[norm]
    return share(sum(precisions), divisor)


def iprec(ranking, grades, level):
    relevant = relevant_set(grades)
    points = curve(ranking, relevant)
    return max((p for found, p in points if Fraction(found, len(relevant)) >= level), default=0)


def found(ranking, grades, k=None, rel=None):
    return len(set(ranking[:k]) & relevant_set(grades, rel))


def rr(ranking, grades, k=None, rel=None):
    return next((p for _, p in curve(ranking[:k], relevant_set(grades, rel))), 0)


def gains(ranking, grades):
    return [max(grades.get(doc, 0), 0) for doc in ranking]


def best(grades):
    return sorted(grades, key=grades.get, reverse=True)


def dcg(ranking, grades, k=None, gain=lambda grade: grade):
    ranked = enumerate(gains(ranking[:k], grades), 1)
    return sum(gain(grade) / math.log2(rank + 1) for rank, grade in ranked)


def ndcg(ranking, grades, **options):
    return share(dcg(ranking, grades, **options), dcg(best(grades), grades, **options))


def f1(ranking, grades, k):
    p, r = (
        found(ranking, grades, k) / k,
        share(found(ranking, grades, k), len(relevant_set(grades))),
    )
    return share(2 * p * r, p + r)


def bpref(ranking, grades, rel=None):
    relevant = relevant_set(grades, rel)
    wrong = relevant_set(grades, 0) - relevant
    above = [len(set(ranking[:i]) & wrong) for i, doc in enumerate(ranking) if doc in relevant]
    credits = [1 - share(min(n, len(relevant)), min(len(wrong), len(relevant))) for n in above]
    return share(sum(credits), len(relevant))


def infap(ranking, grades):
    relevant, total = relevant_set(grades), 0
    for rank, doc in enumerate(ranking, 1):
        if doc in relevant:
            pooled = [grades[other] for other in ranking[: rank - 1] if other in grades]
            rate = (sum(g > 0 for g in pooled) + 1e-5) / (sum(g >= 0 for g in pooled) + 2e-5)
            total += 1 / rank + (rank - 1) / rank * share(len(pooled), rank - 1) * rate
    return share(total, len(relevant))


def err(ranking, grades, k, top):
    total, reaches = 0, 1
    for rank, grade in enumerate(gains(ranking[:k], grades), 1):
        stops = (2**grade - 1) / 2**top
        total += reaches * stops / rank
        reaches *= 1 - stops
    return total


def q_measure(ranking, grades):
    got, ideal = gains(ranking, grades), gains(best(grades), grades)
    ratios = [
        (found(ranking, grades, rank) + sum(got[:rank])) / (rank + sum(ideal[:rank]))
        for rank in range(1, len(ranking) + 1)
        if got[rank - 1]
    ]
    return share(sum(ratios), len(relevant_set(grades)))


def judged_only(ranking, grades):
    return [doc for doc in ranking if grades.get(doc, -1) >= 0]


def n_relevant(grades):
    return len(relevant_set(grades))


MEASURES = {
    "AP": ap,
    "AP@3": lambda r, g: ap(r, g, 3),
    "AP(rel=2)": lambda r, g: ap(r, g, rel=2),
    "AP(norm=min)@3": lambda r, g: ap(r, g, 3, norm="min"),
    "AP(norm=k)@3": lambda r, g: ap(r, g, 3, norm="k"),
    "AP(norm=hits)": lambda r, g: ap(r, g, norm="hits"),
    "AP(norm=hits)@3": lambda r, g: ap(r, g, 3, norm="hits"),
    "AP(interp=all)": lambda r, g: ap(r, g, interp=True),
    "AP(interp=all)@4": lambda r, g: ap(r, g, 4, interp=True),
    "AP(interp=11)": lambda r, g: sum(iprec(r, g, Fraction(i, 10)) for i in range(11)) / 11,
    "AP(judged_only=True)": lambda r, g: ap(judged_only(r, g), g),
    "GMAP": ap,
    "IPrec@0.3": lambda r, g: iprec(r, g, Fraction(3, 10)),
    "RR": rr,
    "RR(rel=2)@2": lambda r, g: rr(r, g, 2, 2),
    "Success@2": lambda r, g: min(found(r, g, 2), 1),
    "P": lambda r, g: share(found(r, g), len(r)),
    "P@3": lambda r, g: found(r, g, 3) / 3,
    "R@3": lambda r, g: share(found(r, g, 3), n_relevant(g)),
    "F1@3": lambda r, g: f1(r, g, 3),
    "Rprec": lambda r, g: share(found(r, g, n_relevant(g)), n_relevant(g)),
    "DCG@3": lambda r, g: dcg(r, g, 3),
    "nDCG": ndcg,
    "nDCG@3": lambda r, g: ndcg(r, g, k=3),
    "nDCG(gain=exp)@3": lambda r, g: ndcg(r, g, k=3, gain=lambda grade: 2**grade - 1),
    "RBP(p=0.5)": lambda r, g: sum(0.5**rank * (x > 0) for rank, x in enumerate(gains(r, g), 1)),
    "ERR(max=4)@5": lambda r, g: err(r, g, 5, 4),
    "Q": q_measure,
    "Bpref": bpref,
    "Bpref(rel=2)": lambda r, g: bpref(r, g, 2),
    "infAP": infap,
    "Judged@3": lambda r, g: share(found(r, g, 3, rel=0), len(r[:3])),
    "NumQ": lambda r, g: 1,
    "NumRet": lambda r, g: len(r),
    "NumRel": lambda r, g: n_relevant(g),
    "NumRelRet@3": lambda r, g: found(r, g, 3),
}

DOCS = ["a", "b", "ab", "9", "10", "é", "d-000000001", "d-000000002", *map(str, range(20, 50))]


def workloads(most=30, grades=(-1, 0, 0, 0.5, 1, 1, 2, 3), scores=range(-3, 6)):
    """Qrels and a run for the same queries, with many ties."""
    docs = st.sampled_from(DOCS[: most + 3])
    query = st.tuples(
        st.dictionaries(docs, st.sampled_from(grades), min_size=1, max_size=most),
        st.dictionaries(docs, st.sampled_from(scores).map(float), min_size=1, max_size=most),
        st.booleans(),
    )

    def split(queries):
        qrels = {f"q{i}": grades for i, (grades, _, _) in enumerate(queries)}
        run = {
            f"q{i}": dict(sorted(scores.items(), key=lambda pair: -pair[1])) if sort else scores
            for i, (_, scores, sort) in enumerate(queries)
        }
        return qrels, run

    return st.lists(query, min_size=1, max_size=4).map(split)
