"""`meanap.learn.train`: fits a ranker, and measures it on queries that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from meanap.core.errors import InputError, plural, sample
from meanap.core.table import Table, Tabular
from meanap.learn.features import Features
from meanap.learn.heldout import Standing, deal_folds
from meanap.learn.loading import load_features
from meanap.learn.ranker import Ranker
from meanap.ranking.inputs import Qrels, Run

SHOWN_FEATURES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Training(Tabular):
    """The `ranker`, fitted to all the training data, and how it does on `held_out` queries.

    `run` has the held-out scores and `qrels` their grades. All three are None if nothing was held
    out.
    """

    ranker: Ranker
    held_out: Standing | None
    run: Run | None
    qrels: Qrels | None
    remarks: list[str]

    def tables(self) -> list[Table]:
        features = self.ranker.feature_table()
        shown = features.rows[:SHOWN_FEATURES]
        title = f"The {len(shown)} most important of {len(features.rows):,} features"
        top = Table(features.columns, shown, title * (len(shown) < len(features.rows)))
        return [self.held_out.table(), top] if self.held_out else [top]

    @property
    def notes(self) -> list[str]:
        unmeasured = ["No queries were held out, so there is no MAP to report."]
        return [*self.remarks, *(self.held_out.verdict() if self.held_out else unmeasured)]

    def to_dict(self) -> dict[str, Any]:
        table = self.ranker.feature_table()
        return {
            "format": 1,
            **(self.held_out.to_dict() if self.held_out else {"results": [], "comparisons": []}),
            "features": [dict(zip(table.columns, row, strict=True)) for row in table.rows],
            "settings": self.ranker.get_params(),
            "notes": self.notes,
        }


def train(
    data: Any,
    *,
    valid: Any = None,
    test: Any = None,
    folds: int | None = None,
    groups: Any = None,
    columns: Any = None,
    ignore: Any = (),
    **settings: Any,
) -> Training:
    """Fit a `Ranker` with these `settings`, and report its held-out MAP beside the best feature's.

    `data`, `valid` and `test` are anything that `load_features` takes, with its options; `groups`
    is for `data`. `valid` selects the model and is never reported. The report is on `test`, or
    else on each of `folds` parts of the queries in turn, by default 5; `folds=0` skips it.
    """
    ranker = Ranker().set_params(**settings)
    if test is not None and folds:
        raise InputError("test and folds both choose the held-out queries. Give only one.")
    data = load_features(data, groups=groups, columns=columns, ignore=ignore)
    valid, test = (_like(data, source, columns, ignore) for source in (valid, test))
    remarks = [note for part in (data, valid, test) if part for note in part.notes]
    for seen, unseen in ((data, valid), (data, test), (valid, test)):
        remarks += _check_apart(seen, unseen) if seen and unseen else []
    judge = (test or data).judge(ranker.rel)

    ranker.fit(data, valid=valid)
    if test is not None:
        title = f"Held out: {_count(test)} of {test.source}"
        feature, baseline = _best_feature(_feature_values(data, ranker.rel), test)
        scores, features = ranker.predict(test), [feature]
    elif folds == 0:
        return Training(ranker, None, None, None, remarks)
    else:
        fold = deal_folds(data.queries, judge, 5 if folds is None else folds, ranker.seed)
        title = f"Held out: {_count(data)} in {fold.max() + 1} folds"
        scores, baseline, features = _cross_validate(ranker, data, valid, fold)

    held = test or data
    if empty := int((judge.n_relevant == 0).sum()):
        remarks.append(f"With nothing relevant and counted as 0: {_queries(empty)}.")
    systems = {ranker.model: scores, f"best feature ({' or '.join(features)})": baseline}
    values = {name: held.average_precision(rows, ranker.rel) for name, rows in systems.items()}
    return Training(ranker, Standing(title, values), held.run(scores), held.qrels(), remarks)


def _queries(count: int) -> str:
    return plural(count, "query", "queries")


def _count(data: Features) -> str:
    return _queries(len(data.queries))


def _like(data: Features, source: Any, columns: Any, ignore: Any) -> Features | None:
    if source is None:
        return None
    other = load_features(source, columns=columns, ignore=ignore)
    return other.matching(data.names, data.X.shape[1], data.source)


def _check_apart(seen: Features, unseen: Features) -> list[str]:
    """Files may each number their queries from 1, so a shared id alone is only worth a note."""
    copied = np.flatnonzero(np.isin(unseen.query_digests, seen.query_digests))
    shared = np.flatnonzero(unseen.queries.index_in(seen.queries) >= 0)
    has_ids = seen.has_ids and unseen.has_ids
    if len(leaked := np.intersect1d(copied, shared) if has_ids else copied):
        raise InputError(
            f"{unseen.source} repeats {_queries(len(leaked))} of {seen.source} row for row: "
            f"{sample(unseen.queries.take(leaked[:4]))}. Keep each query in one of them."
        )
    if not (has_ids and len(shared)):
        return []
    return [
        f"{unseen.source} and {seen.source} both have the query ids "
        f"{sample(unseen.queries.take(shared[:4]))}. If those are the same queries, they are not "
        "held out."
    ]


def _cross_validate(
    ranker: Ranker, data: Features, valid: Features | None, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each row's score from the ranker and from the best feature of the other folds."""
    scores, baseline = np.empty((2, len(data.X)))
    by_feature, features = _feature_values(data, ranker.rel), []
    for held in range(fold.max() + 1):
        rows, unseen = data.of_queries(fold == held)
        fitted = Ranker(**ranker.get_params()).fit(data.of_queries(fold != held)[1], valid=valid)
        scores[rows] = fitted.predict(unseen)
        feature, baseline[rows] = _best_feature(by_feature[:, :, fold != held], unseen)
        features.append(feature)
    return scores, baseline, list(dict.fromkeys(features))


def _alone(data: Features, feature: int, reverse: int) -> np.ndarray:
    """One feature as scores, with missing values last."""
    values = -data.X[:, feature] if reverse else data.X[:, feature]
    return np.where(np.isnan(values), -np.inf, values)


def _feature_values(data: Features, rel: float | None) -> np.ndarray:
    """AP as 2 directions x features x queries."""
    judge, (rows, _) = data.judge(rel), data.by_query
    return np.array(
        [
            [
                judge.average_precision(_alone(data, f, reverse)[rows])
                for f in range(data.X.shape[1])
            ]
            for reverse in (0, 1)
        ]
    )


def _best_feature(values: np.ndarray, unseen: Features) -> tuple[str, np.ndarray]:
    """The name of the feature with the highest MAP, and its scores on other queries."""
    reverse, feature = divmod(int(values.mean(axis=2).argmax()), values.shape[1])
    return unseen.labels[feature] + " ascending" * reverse, _alone(unseen, feature, reverse)
