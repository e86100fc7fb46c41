"""`meanap.learn.fuse`: blends runs, and measures the blend on queries it was not fitted to."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from meanap.core import lists, progress
from meanap.core.errors import InputError, plural
from meanap.core.table import Cell, Table, Tabular, show
from meanap.learn.fusion import Fusion, Judged
from meanap.learn.heldout import Standing, deal_folds
from meanap.learn.pool import Pool
from meanap.ranking.evaluation import evaluate
from meanap.ranking.inputs import Run
from meanap.ranking.loading import load_qrels


@dataclass(eq=False, repr=False)
class Fused(Tabular):
    """The fused `run`, the `fusion` to apply to new runs, and the `standing` on judged queries.

    Where weights were learned, each judged query of `run` was scored with those of the other
    folds, so the run's MAP is a held-out one. The weights of `fusion` come from all the queries.
    """

    run: Run
    fusion: Fusion
    weights: dict[str, float]
    remarks: list[str]
    standing: Standing | None = None
    alone: dict[str, float] = field(default_factory=dict)

    def tables(self) -> list[Table]:
        rows: list[list[Cell]] = [
            [name, weight, *[self.alone.get(name)] * bool(self.alone)]
            for name, weight in self.weights.items()
        ]
        runs = Table(["run", "weight", "MAP alone"][: len(rows[0])], rows)
        return [self.standing.table(), runs] if self.standing else [runs]

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *(self.standing.verdict() if self.standing else [])]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            **(self.standing.to_dict() if self.standing else {"results": [], "comparisons": []}),
            "weights": self.weights,
            "alone": self.alone,
            "settings": {name: getattr(self.fusion, name) for name in ("method", "norm", "k")},
            "notes": self.notes,
        }


def fuse(
    qrels: Any,
    runs: Any,
    *,
    weights: Any = None,
    folds: int = 5,
    seed: int = 0,
    depth: int | None = None,
    rel: float | None = None,
    order: Any = None,
    duplicates: str = "error",
    **settings: Any,
) -> Fused:
    """Blend runs, and report the blend's MAP beside that of the best run and of RRF.

    Args:
        qrels: judgments. They may be None, unless weights are to be learned.
        runs: a list of runs, or a dict of them by name.
        weights: a `Fusion`, or the path of a saved one, to apply instead of learning.
        folds: into how many parts `seed` deals the queries. With 0, weights are learned from all
            of them and applied to all of them, and no MAP is reported.
        depth, order, duplicates: as in `Fusion.apply`.
        rel: grades from this one up are relevant; by default, those above 0.
        settings: `method`, `norm` and `k`, as in `Fusion`.
    """
    if weights is not None and settings:
        raise InputError(f"Saved weights bring their own {', '.join(settings)}. Leave that out.")
    fusion = Fusion(**settings) if weights is None else weights
    fusion = fusion if isinstance(fusion, Fusion) else Fusion.load(fusion)
    learns = fusion.method == "learned" and weights is None
    if learns and qrels is None:
        raise InputError("Learning weights needs judgments. Give qrels, or use the method rrf.")
    qrels = None if qrels is None else load_qrels(qrels)
    pool = fusion.pool(runs, order=order, duplicates=duplicates)
    remarks, title = pool.notes(), "On {}"

    if learns:
        judged = Judged(pool, qrels, rel)
        fold = deal_folds(judged.queries, judged.judge, folds, seed) if folds else None
        scores = fusion.learn(judged).scores(pool)
        if fold is None:
            qrels = None
            remarks.append("The weights were fitted to these queries: their MAP is not held out.")
        else:
            _score_held_out(scores, pool, judged, fold)
            title = f"Held out: {{}} in {fold.max() + 1} folds"
    else:
        scores = fusion.scores(pool)
        if qrels is not None and fusion.weights:
            remarks.append("This MAP is held out only if the weights come from other queries.")

    names = [run.name for run in pool.runs]
    shares = dict(zip(names, fusion.weights_of(names), strict=True))
    fused = Fused(pool.run(scores, fusion.method, depth), fusion, shares, remarks)
    if qrels is not None:
        _measure(fused, pool, qrels, title, rel, depth)
    return fused


def _score_held_out(scores: np.ndarray, pool: Pool, judged: Judged, fold: np.ndarray) -> None:
    with progress.track("Cross-validating", fold.max() + 1) as report:
        for held in range(fold.max() + 1):
            rows, _ = lists.pick(pool.rows.offsets, judged.pool_query[fold == held])
            scores[rows] = pool.total(judged.best_weights(fold != held))[rows]
            report(held + 1)


def _measure(
    fused: Fused, pool: Pool, qrels: Any, title: str, rel: float | None, depth: int | None
) -> None:
    """Every figure is the one that `meanap eval` prints for the same run."""

    def per_query(run: Run) -> np.ndarray:
        return evaluate(qrels, run, "AP", rel=rel, depth=depth).values["AP"]

    result = evaluate(qrels, fused.run, "AP", rel=rel)
    alone = {run.name: per_query(run) for run in pool.runs}
    fused.alone = {name: float(values.mean()) for name, values in alone.items()}
    best = max(alone, key=fused.alone.__getitem__)
    systems = {fused.run.name: result.values["AP"], f"best run ({best})": alone[best]}
    if "rrf" not in systems:
        systems["rrf"] = per_query(Fusion("rrf").apply(pool.runs))
    queries = plural(result.counts["scored"], "query", "queries")
    fused.standing = Standing(title.format(queries), systems)
    fused.remarks += result.notes

    deepest = max(int(lists.lengths_of(run.rows.offsets).max(initial=1)) for run in pool.runs)
    cut = show(float(result.score(f"AP@{deepest}").mean()))
    if cut != show(result["AP"]):
        fused.remarks.append(
            f"Fused lists are longer than any run's. With --depth {deepest}, MAP is {cut}."
        )
