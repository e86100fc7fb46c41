"""Writes the made-up data in this folder: features of search results, and two runs to fuse."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
FEATURES = ["bm25", "cosine", "clicks", "age_days"]
DOCS = 12


def searches(random, queries):
    """For each query and document, a grade and features that each tell a little about it."""
    for query in queries:
        merit = random.normal(size=DOCS)
        signals = merit + random.normal(size=(len(FEATURES), DOCS)) * [[1.2], [1.0], [1.6], [2.5]]
        features = [12 + 3 * signals[0], 0.5 + signals[1] / 10, np.exp(2 + signals[2] / 2).round()]
        features.append((400 - 40 * signals[3]).round())
        for doc, (grade, *values) in enumerate(
            zip(np.digitize(merit, [0.5, 1.3]), *features, strict=True)
        ):
            yield f"q{query}", f"d{doc + 1}", grade, [f"{value:.4g}" for value in values]


def letor_line(query, doc, grade, values):
    features = " ".join(f"{number}:{value}" for number, value in enumerate(values, 1))
    return f"{grade} qid:{query} {features} # {doc}"


def run_lines(rows, feature, tag):
    """Each query's best eight documents by one feature."""
    for start in range(0, len(rows), DOCS):
        ranked = sorted(rows[start : start + DOCS], key=lambda row: -float(row[3][feature]))
        for rank, (query, doc, _, values) in enumerate(ranked[:8], 1):
            yield f"{query} Q0 {doc} {rank} {values[feature]} {tag}"


def save(name, lines):
    (HERE / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    random = np.random.default_rng(0)
    train, test = list(searches(random, range(1, 41))), list(searches(random, range(41, 56)))
    save("train.txt", (letor_line(*row) for row in train))
    save("test.txt", (letor_line(*row) for row in test))
    table = (",".join([query, doc, str(grade), *values]) for query, doc, grade, values in train)
    save("features.csv", [",".join(["qid", "doc_id", "label", *FEATURES]), *table])
    save("qrels.txt", (f"{query} 0 {doc} {grade}" for query, doc, grade, _ in train if grade))
    for prefix, rows in (("", train), ("new-", test)):
        save(f"{prefix}keyword.txt", run_lines(rows, 0, "keyword"))
        save(f"{prefix}vector.txt", run_lines(rows, 1, "vector"))
