"""Writes this folder: a made-up help centre, its queries and judgments, and two runs."""

import csv
from itertools import product
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
THINGS = ["password", "invoice", "order", "subscription", "address"]
THINGS += ["card", "refund", "account", "coupon", "delivery"]
INTENTS = {
    "change": ("how do I change my {}", "Changing your {}"),
    "cancel": ("cancel my {}", "Cancelling your {}"),
    "find": ("where can I find my {}", "Finding your {}"),
    "verify": ("{} is not verified", "Verifying your {}"),
}
ENDINGS = ["", " in the app", ": common problems", " as a business", " from abroad"]
SKILLS = {"keyword": 0.55, "hybrid": 1.0}
DEPTH, POOL_DEPTH = 20, 6


def save(name, rows, delimiter=","):
    with open(HERE / name, "w", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


rng = np.random.default_rng(11)
docs = {f"d{n:03}": each for n, each in enumerate(product(THINGS, INTENTS, ENDINGS), 1)}
queries = {f"q{n:02}": each for n, each in enumerate(product(THINGS, INTENTS), 1)}
ids, (things, intents, endings) = list(docs), np.array(list(docs.values())).T
qrels, runs = [], {name: [] for name in SKILLS}
for query, (thing, intent) in queries.items():
    helpful = (rng.random(len(ids)) < 0.85) | (endings == "")
    relevant = (things == thing) & (intents == intent) & helpful
    ease = rng.normal(0, 0.45)
    likeness = (things == thing) + 0.4 * (intents == intent) + rng.normal(5, 0.8, len(ids))
    judged = set(np.flatnonzero(relevant))
    for name, skill in SKILLS.items():
        scores = likeness + relevant * (skill + ease) + rng.normal(0, 0.42, len(ids))
        top = np.argsort(-scores)[:DEPTH]
        judged.update(top[:POOL_DEPTH])
        for rank, doc in enumerate(top, 1):
            runs[name].append((query, "Q0", ids[doc], rank, f"{scores[doc]:.4f}", name))
    qrels += [(query, 0, ids[doc], int(relevant[doc])) for doc in sorted(judged)]

for name, rows in {"qrels": qrels, **runs}.items():
    save(f"{name}.txt", rows, " ")
texts = [(query, INTENTS[intent][0].format(thing)) for query, (thing, intent) in queries.items()]
titles = [(d, INTENTS[intent][1].format(thing) + end) for d, (thing, intent, end) in docs.items()]
save("queries.csv", [("id", "text"), *texts])
save("docs.csv", [("id", "title"), *titles])
save("intents.csv", [("query", "intent"), *((q, intent) for q, (_, intent) in queries.items())])
