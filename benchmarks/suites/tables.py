"""Data frames, Parquet, top-k matrices and classifiers' scores."""

import subprocess
import sys

from benchmarks.harness import (
    CACHE,
    Call,
    Process,
    Row,
    first_ap,
    generated,
    meanap,
    workload,
)

RECTOOLS = "rectools==0.19.0"
MEASURES = ["AP", "RR", "nDCG@10"]
DEPTH, N_ITEMS, N_RELEVANT = 100, 50_000, 10


def rectools_python():
    """RecTools needs NumPy 1, and so an environment of its own."""
    python = CACHE / "rectools" / "bin" / "python"
    if not list(python.parents[1].glob("lib/*/site-packages/rectools")):
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", RECTOOLS], check=True)
    return str(python)


def load(folder, *names):
    import numpy as np

    return [np.load(folder / f"{name}.npy") for name in names]


def write_classified(folder, seed, shape, share):
    import numpy as np

    rng = np.random.default_rng(seed)
    labels = (rng.random(shape) < share).astype(np.int64)
    np.save(folder / "labels.npy", labels)
    np.save(folder / "scores.npy", rng.normal(labels, 1))
    np.save(folder / "weights.npy", rng.random(len(labels)))


def binary(folder, seed):
    write_classified(folder, seed, 10_000_000, 0.1)


def few_samples(folder, seed):
    write_classified(folder, seed, 1000, 0.3)


def multi_label(folder, seed):
    write_classified(folder, seed, (20_000, 500), 0.02)


def classify(function, folder, weighted=False):
    labels, scores = load(folder, "labels", "scores")
    weights = load(folder, "weights")[0] if weighted else None
    return lambda: function(labels, scores, sample_weight=weights)


def our_classifier(folder, weighted=False):
    from meanap import average_precision

    return classify(average_precision, folder, weighted)


def scikit_learn(folder, weighted=False):
    from sklearn.metrics import average_precision_score

    return classify(average_precision_score, folder, weighted)


def our_weighted_classifier(folder):
    return our_classifier(folder, weighted=True)


def weighted_scikit_learn(folder):
    return scikit_learn(folder, weighted=True)


def marco_tables(folder, base):
    import pandas as pd

    for name, columns in [
        ("qrels", {0: "query_id", 2: "doc_id", 3: "relevance"}),
        ("run", {0: "query_id", 2: "doc_id", 4: "score"}),
    ]:
        text = folder / f"{name}.txt"
        text.symlink_to((base / text.name).resolve())
        frame = pd.read_csv(
            text, sep=" ", header=None, usecols=list(columns), dtype={0: str, 2: str}
        )
        frame = frame.rename(columns=columns)
        frame.to_parquet(folder / f"{name}.parquet")
        frame.to_csv(folder / f"{name}.csv", index=False)


def eval_files(extension):
    options = [word for measure in MEASURES for word in ("-m", measure)]
    files = [f"qrels.{extension}", f"run.{extension}"]
    return Process(meanap("eval", *files, *options, "--format", "json"), first_ap)


def evaluating(qrels, run, measures=MEASURES, **options):
    from meanap import evaluate

    return lambda: evaluate(qrels, run, measures, **options)[measures[0]]


def frames(folder, library):
    return [library.read_parquet(folder / f"{name}.parquet") for name in ("qrels", "run")]


def our_text(folder):
    return evaluating(folder / "qrels.txt", folder / "run.txt")


def our_parquet(folder):
    return evaluating(folder / "qrels.parquet", folder / "run.parquet")


def our_pandas(folder):
    import pandas as pd

    return evaluating(*frames(folder, pd))


def our_polars(folder):
    import polars as pl

    return evaluating(*frames(folder, pl))


def ir_measures_frame(folder):
    import ir_measures
    import pandas as pd

    qrels, run = frames(folder, pd)
    measures = [ir_measures.parse_measure(name) for name in MEASURES]
    return lambda: ir_measures.calc_aggregate(measures, qrels, run)[measures[0]]


def write_users(folder, seed, n_users):
    """Each user's items are distinct: steps of the user's own length round the catalogue."""
    import numpy as np

    rng = np.random.default_rng(seed)
    start = rng.integers(0, N_ITEMS, (n_users, 1))
    step = rng.integers(1, N_ITEMS // (3 * DEPTH), (n_users, 1))
    liked = np.cumsum(rng.integers(1, 3 * DEPTH // N_RELEVANT, (n_users, N_RELEVANT)), axis=1) - 1
    catalogue = rng.permutation(N_ITEMS)
    np.save(folder / "top.npy", catalogue[(start + step * np.arange(DEPTH)) % N_ITEMS])
    np.save(folder / "liked.npy", catalogue[(start + step * liked) % N_ITEMS])


def users(folder, seed):
    write_users(folder, seed, 100_000)


def million_users(folder, seed):
    write_users(folder, seed, 1_000_000)


def sparse_truth(liked):
    import numpy as np
    from scipy.sparse import csr_array

    offsets = np.arange(0, liked.size + 1, N_RELEVANT)
    return csr_array((np.ones(liked.size), liked.ravel(), offsets), (len(liked), N_ITEMS))


def long_frames(folder):
    import numpy as np
    import pandas as pd

    def frame(items):
        users, positions = np.indices(items.shape).reshape(2, -1)
        return pd.DataFrame({"user_id": users, "item_id": items.ravel(), "rank": positions + 1})

    liked, top = map(frame, load(folder, "liked", "top"))
    return liked.drop(columns="rank"), top


def our_top_k(folder):
    liked, top = load(folder, "liked", "top")
    return evaluating(sparse_truth(liked), top, ["AP@100"])


def our_long_frames(folder):
    return evaluating(*long_frames(folder), ["AP@100"])


def rectools(folder):
    from rectools.metrics import MAP

    liked, top = long_frames(folder)
    return lambda: MAP(k=DEPTH).calc(top, liked)


def dense_scores(folder, seed):
    write_classified(folder, seed, (6000, 4000), 0.005)


def our_dense(folder):
    from scipy.sparse import csr_array

    labels, scores = load(folder, "labels", "scores")
    return evaluating(csr_array(labels), scores, ["AP"])


def scikit_learn_dense(folder):
    from sklearn.metrics import label_ranking_average_precision_score

    labels, scores = load(folder, "labels", "scores")
    return lambda: label_ranking_average_precision_score(labels, scores)


CLASSIFIER = Call(our_classifier), {"scikit-learn": Call(scikit_learn)}
MARCO = generated(marco_tables, workload("marco"))
AS_TEXT = {"meanap on TREC text": Call(our_text)}
RECOMMENDER = {"RecTools": Call(rectools, rectools_python)}

ROWS = [
    Row("10M labels and scores", generated(binary), *CLASSIFIER, 10, 25, 1e-10),
    Row(
        "10M labels and scores, weighted",
        generated(binary),
        Call(our_weighted_classifier),
        {"scikit-learn": Call(weighted_scikit_learn)},
        must=2,
    ),
    Row("20,000 x 500 labels", generated(multi_label), *CLASSIFIER, 5, None, 1e-10),
    Row("1,000 labels and scores", generated(few_samples), *CLASSIFIER, must=2),
    Row("`marco` as Parquet", MARCO, Call(our_parquet), AS_TEXT, must=1),
    Row("`marco` as pandas frames", MARCO, Call(our_pandas), AS_TEXT, must=1),
    Row("`marco` as Polars frames", MARCO, Call(our_polars), AS_TEXT, must=1),
    Row(
        "`marco` as pandas frames, beside ir_measures",
        MARCO,
        Call(our_pandas),
        {"ir_measures": Call(ir_measures_frame)},
        must=10,
    ),
    Row(
        "`marco` as Parquet, whole process",
        MARCO,
        eval_files("parquet"),
        {"meanap on TREC text": eval_files("txt")},
        must=1,
    ),
    Row(
        "`marco` as CSV, whole process",
        MARCO,
        eval_files("csv"),
        {"meanap on TREC text": eval_files("txt")},
    ),
    Row("100,000 users x 100 items, arrays", generated(users), Call(our_top_k), RECOMMENDER, 10),
    Row(
        "100,000 users x 100 items, frames",
        generated(users),
        Call(our_long_frames),
        RECOMMENDER,
        10,
    ),
    Row("1M users x 100 items, arrays", generated(million_users), Call(our_top_k)),
    Row(
        "6,000 users x 4,000 dense scores",
        generated(dense_scores),
        Call(our_dense),
        {"scikit-learn": Call(scikit_learn_dense)},
        must=2,
    ),
]
