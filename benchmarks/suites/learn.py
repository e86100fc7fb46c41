"""Boosting, coordinate ascent, fusion, and reading LETOR files.

The rows on MQ2008 and Robust03 run only where MEANAP_REFERENCE_DATA is set.
"""

import os
from pathlib import Path

from benchmarks import public
from benchmarks.harness import Call, Row, generated

ROWS_GENERATED = 1_000_000
FEATURES = 40
ROUNDS = 10
RESTARTS = 5
BEST_THREE = ["pircRBa1", "aplrob03a", "UIUC03Rd1"]


def write_lists(folder: Path, seed: int, length: int) -> None:
    """Grades from 0 to 4, of which 4 in 10 are relevant, that depend on a few of the features."""
    import numpy as np

    random = np.random.default_rng(seed)
    X = random.standard_normal((ROWS_GENERATED, FEATURES), np.float32)
    merit = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + random.normal(size=len(X))
    y = np.digitize(merit, np.quantile(merit, [0.6, 0.85, 0.95, 0.99]))
    np.savez(folder / "lists.npz", X=X, y=y, group=np.full(len(X) // length, length))


def lists_of_20(folder: Path, seed: int) -> None:
    write_lists(folder, seed, 20)


def lists_of_100(folder: Path, seed: int) -> None:
    write_lists(folder, seed, 100)


def lists_of_1000(folder: Path, seed: int) -> None:
    write_lists(folder, seed, 1000)


def read_lists(folder: Path):
    import numpy as np

    return (np.load(folder / "lists.npz")[name] for name in ("X", "y", "group"))


def rounds(folder: Path, objective: str, gradients=None):
    """The same trees under either objective."""
    import lightgbm

    X, y, group = read_lists(folder)
    parameters = {"objective": objective, "verbosity": -1}
    booster = lightgbm.Booster(parameters, lightgbm.Dataset(X, y, group=group))

    def call() -> None:
        for _ in range(ROUNDS):
            booster.update(fobj=gradients)

    return call


def ap_rounds(folder: Path):
    from meanap.learn import APObjective

    return rounds(folder, "none", APObjective())


def lambdarank_rounds(folder: Path):
    return rounds(folder, "lambdarank")


def ranker_fit(folder: Path):
    import numpy as np

    from meanap.learn import Ranker

    X, y, group = read_lists(folder)
    qid = np.repeat(np.arange(len(group)), group)
    return lambda: Ranker(n_estimators=5 * ROUNDS).fit(X, y, qid=qid) and None


def lightgbm_fit(folder: Path):
    from lightgbm import LGBMRanker

    X, y, group = read_lists(folder)
    return lambda: LGBMRanker(n_estimators=5 * ROUNDS, verbosity=-1).fit(X, y, group=group) and None


def meanap_ascent(folder: Path):
    from meanap.learn import Ranker

    train, _, _ = next(public.mq2008_folds())
    X, y, qid = train.X, train.y, train.query
    return lambda: Ranker("linear", n_restarts=RESTARTS).fit(X, y, qid=qid) and None


def fastrank_ascent(folder: Path):
    train, _, _ = next(public.mq2008_folds())

    def call() -> None:
        public.fastrank_weights(train, RESTARTS, seed=0)

    return call


def best_three():
    import meanap

    qrels, runs = public.robust03()
    return meanap.load_qrels(qrels), [meanap.load_run(runs[name]) for name in BEST_THREE]


def meanap_fusion(folder: Path):
    from meanap.learn import Fusion

    qrels, runs = best_three()
    return lambda: Fusion().fit(qrels, runs) and None


def ranx_fusion(folder: Path):
    import ranx

    qrels, runs = best_three()
    grades = {q: {doc: int(g) for doc, g in docs.items()} for q, docs in qrels.to_dict().items()}
    qrels, runs = ranx.Qrels(grades), [ranx.Run(run.to_dict()) for run in runs]

    def call(step: float = 0.1) -> None:
        ranx.optimize_fusion(qrels, runs, "min-max", "wsum", "map", step=step)

    call(step=1.0)  # Numba compiles here.
    return call


def letor_file(folder: Path, base: Path) -> None:
    from sklearn.datasets import dump_svmlight_file

    X, y, _ = (array[:100_000] for array in read_lists(base))
    qid = [row // 100 for row in range(len(y))]
    path = str(folder / "features.txt")
    dump_svmlight_file(X.astype(float).round(4), y, path, zero_based=False, query_id=qid)


def meanap_read(folder: Path):
    from meanap.learn import load_features

    return lambda: load_features(folder / "features.txt").X.mean()


def sklearn_read(folder: Path):
    from sklearn.datasets import load_svmlight_file

    return lambda: load_svmlight_file(folder / "features.txt", query_id=True)[0].mean()


def public_folder(seed: int) -> Path:
    return public.reference_data()


ROWS = [
    *(
        Row(
            f"{ROUNDS} boosting rounds, 1M rows in {write.__name__.replace('_', ' ')}",
            generated(write),
            Call(ap_rounds),
            {"lambdarank": Call(lambdarank_rounds)},
            must=0.8,
        )
        for write in (lists_of_20, lists_of_100, lists_of_1000)
    ),
    Row(
        f"A whole fit of {5 * ROUNDS} trees, 1M rows",
        generated(lists_of_100),
        Call(ranker_fit),
        {"LGBMRanker": Call(lightgbm_fit)},
        must=0.8,
    ),
    Row(
        "Reading 100k LETOR lines",
        generated(letor_file, generated(lists_of_100)),
        Call(meanap_read),
        {"scikit-learn": Call(sklearn_read)},
        must=2,
    ),
]

if os.environ.get("MEANAP_REFERENCE_DATA"):
    ROWS += [
        Row(
            f"Linear ranker, {RESTARTS} restarts on a fold of MQ2008",
            public_folder,
            Call(meanap_ascent),
            {"fastrank": Call(fastrank_ascent)},
            must=2,
        ),
        Row(
            "Fusion weights for three Robust03 runs",
            public_folder,
            Call(meanap_fusion),
            {"ranx": Call(ranx_fusion)},
            must=10,
        ),
    ]
