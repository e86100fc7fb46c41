"""The facts about a pair of inputs on which errors and notes rest."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from meanap.core.errors import InputError
from meanap.core.strings import Strings
from meanap.ranking.hits import is_relevant
from meanap.ranking.inputs import only_moves
from meanap.ranking.join import Joined, no_overlap
from meanap.ranking.pieces import specimen

if TYPE_CHECKING:
    from meanap.ranking.result import RankingResult

EXAMPLES = 4


def examples(ids: Strings) -> list[str]:
    """Enough ids for a message to show some and say that there are more."""
    return ids.slice(0, EXAMPLES).tolist()


class Findings(NamedTuple):
    """Counts and example ids, which add up over batches of queries.

    `shared` counts the queries that both inputs have, and `long` the rankings of two documents or
    more. `relevant_hits` is counted only if every retrieved document is a hit. Scores are `rising`
    if they go up down every list as it was given.
    """

    scored: int
    missing: int
    unjudged: int
    empty: int
    shared: int
    long: int
    retrieved: int
    hits: int
    relevant_hits: int
    missing_queries: list[str]
    run_queries: list[str]
    judged_queries: list[str]
    run_docs: list[str]
    judged_docs: list[str]
    rising: bool

    @classmethod
    def of(cls, result: "RankingResult", joined: Joined) -> "Findings":
        """Those of a result that has its hits and counts."""
        judged, run, hits, options = result.qrels.rows, result.ranked, result.hits, result.options
        missing = np.flatnonzero(joined.run_query < 0)
        retrieved, n_hits = int(hits.n_retrieved.sum()), int(hits.offsets[-1])
        relevant = is_relevant(hits.grade, options.rel).sum() if n_hits == retrieved else 0
        by_default = options.order is None and not (run.ascending or run.shape[1:])
        return cls(
            **result.counts,
            shared=len(joined.run_query) - len(missing),
            long=int(np.count_nonzero(hits.n_retrieved > 1)),
            retrieved=retrieved,
            hits=n_hits,
            relevant_hits=int(relevant),
            missing_queries=examples(judged.queries.take(missing[:EXAMPLES])),
            run_queries=examples(run.rows.queries),
            judged_queries=examples(judged.queries),
            run_docs=[] if n_hits else examples(specimen(run.rows).docs),
            judged_docs=examples(judged.docs),
            rising=by_default and only_moves(run.rows, "up"),
        )

    def check(self, qrels: str, run: str) -> None:
        """Refuse a run that has rows but none for a judged query, and a mean over no query."""
        if not self.shared and self.run_docs:
            raise no_overlap(qrels, run, self.judged_queries, self.run_queries)
        if not self.scored:
            raise InputError(
                f"No query of {qrels} is left to score: all are skipped as missing from "
                f"{run} or as having nothing relevant. Check the ids and rel."
            )
