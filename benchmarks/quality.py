"""Held-out MAP of the rankers on MQ2008 and of fusion on Robust03: python -m benchmarks.quality"""

import argparse
from functools import partial

import numpy as np

from benchmarks import public
from benchmarks.harness import HERE
from meanap import load_qrels, load_run
from meanap.learn import Ranker, fuse
from meanap.learn.heldout import Standing
from meanap.report.formats import as_markdown

SEEDS = (0, 1, 2)
PATIENCE = 50


def ranker(model, train, valid, test, seed):
    return Ranker(model, random_state=seed).fit(train, valid=valid).predict(test)


def lambdarank(train, valid, test, seed):
    """LightGBM's defaults, stopped by MAP on the validation part."""
    import lightgbm

    fit, check = (lightgbm.Dataset(d.X, d.y, group=np.bincount(d.query)) for d in (train, valid))
    parameters = {"objective": "lambdarank", "metric": "map", "eval_at": 1000, "seed": seed}
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    booster = lightgbm.train(parameters | {"verbosity": -1}, fit, 1000, [check], callbacks=[stop])
    return booster.predict(test.X)


def rank_map(train, valid, test, seed):
    """XGBoost's defaults, stopped by MAP on the validation part. It takes only 0 and 1."""
    from xgboost import XGBRanker

    settings = {"n_estimators": 1000, "early_stopping_rounds": PATIENCE, "random_state": seed}
    model = XGBRanker(objective="rank:map", eval_metric="map", **settings)
    checks = {"eval_set": [(valid.X, valid.y > 0)], "eval_qid": [valid.query]}
    return model.fit(train.X, train.y > 0, qid=train.query, verbose=False, **checks).predict(test.X)


def fastrank(train, valid, test, seed):
    return test.X @ public.fastrank_weights(train, Ranker.n_restarts, seed)


def on_mq2008(fit, seeds=SEEDS) -> np.ndarray:
    """The test AP of each query, averaged over the seeds."""
    by_fold = [
        np.mean([test.average_precision(fit(train, valid, test, s), None) for s in seeds], axis=0)
        for train, valid, test in public.mq2008_folds()
    ]
    return np.concatenate(by_fold)


def trees() -> Standing:
    systems = {
        "meanap, trees": partial(ranker, "trees"),
        "LightGBM lambdarank": lambdarank,
        "XGBoost rank:map": rank_map,
    }
    values = {name: on_mq2008(fit) for name, fit in systems.items()}
    return Standing("MQ2008, five folds, three seeds", values)


def linear() -> Standing:
    systems = {"meanap, linear": partial(ranker, "linear"), "fastrank": fastrank}
    values = {name: on_mq2008(fit, SEEDS[:1]) for name, fit in systems.items()}
    return Standing("MQ2008, five folds, one seed", values)


def fusion() -> Standing:
    qrels, paths = public.robust03()
    qrels, runs = load_qrels(qrels), {name: load_run(path) for name, path in paths.items()}
    by_seed = [fuse(qrels, runs, seed=seed, depth=1000).standing.per_query for seed in SEEDS]
    means = {name: np.mean([each[name] for each in by_seed], axis=0) for name in by_seed[0]}
    return Standing("Robust03, eight runs, five folds, three seeds, cut at rank 1000", means)


def main() -> None:
    parts = {part.__name__: part for part in (trees, linear, fusion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--save", action="store_true", help="update benchmarks/results/")
    options = parser.parse_args()
    for name in options.parts or parts:
        table = as_markdown(parts[name]().table())
        print(table, end="\n\n", flush=True)
        if options.save:
            (HERE / "results" / f"quality-{name}.md").write_text(table + "\n")


if __name__ == "__main__":
    main()
