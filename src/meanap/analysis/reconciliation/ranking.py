"""Scores a run under the conventions of each ranking tool."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from meanap.analysis.rankings import chosen_ap
from meanap.analysis.reconciliation.gaps import Rules, Target
from meanap.core.conventions import Preset
from meanap.core.errors import InputError
from meanap.core.table import show
from meanap.ranking import scoring
from meanap.ranking.conventions import TOOLS
from meanap.ranking.measures.definition import RANGE, Measure
from meanap.ranking.measures.names import parse_measure
from meanap.ranking.options import Options
from meanap.ranking.result import RankingResult

WORDS: dict[str, dict[Any, str]] = {
    "score_bits": {32: "scores are rounded to 32 bits, so close ones tie", 64: "scores are exact"},
    "ties": {
        "id": "tied scores go by descending id",
        "input": "tied scores keep the order of the input",
        "threshold": "a tie is one threshold",
    },
    "drop_self_hits": {True: "a hit with the query's id is dropped", False: "self-hits count"},
    "missing": {
        "skip": "queries missing from the run are left out",
        "zero": "queries missing from the run count as 0",
    },
    "recall_base": {
        "retrieved": "R counts only the relevant documents that were retrieved",
        "judged": "R counts all relevant documents",
    },
    "no_relevant": {
        "zero": "queries with nothing relevant count as 0",
        "one": "queries with nothing relevant count as 1",
        "skip": "queries with nothing relevant are left out",
    },
    "norm": {
        "all": "AP divides by R, all relevant documents",
        "min": "AP divides by min(R, k)",
        "hits": "AP divides by the hits",
    },
}
OPTIONS = [rule for rule in WORDS if rule != "norm"]
USUAL_CUTOFFS = (None, 1, 3, 5, 10, 12, 20, 25, 50, 100, 1000)
GRADES_TRIED = 5


class RankingScorer:
    """Options that say what the input means, such as `rel` and `exclude`, stay as they are."""

    def __init__(self, result: Any, measure: Any) -> None:
        self.result: RankingResult = result
        named = measure is not None
        self.measure = parse_measure(result.canonical(measure)) if named else chosen_ap(result)
        self.is_ap, self.label = self.measure.definition.name == "AP", self.measure.label
        own = {rule: getattr(result.options, rule) for rule in OPTIONS}
        self.rules: Rules = own | {"norm": self.measure.arguments().get("norm", "all")}
        self._scores: dict[tuple, float] = {}
        self._rescored = lru_cache(2)(self._rescore)

    def presets(self) -> Iterator[tuple[Preset, Rules]]:
        for tool in TOOLS:
            if (self.is_ap or tool.general) and (tool.has_cutoff or not self.measure.k):
                options = Options(**tool.options)
                yield tool, {rule: getattr(options, rule) for rule in OPTIONS} | {"norm": tool.norm}

    def score(self, rules: Rules) -> float:
        key = tuple(rules.values())
        if key not in self._scores:
            measure = self.measure.changed(norm=rules["norm"]) if self.is_ap else self.measure
            try:
                self._scores[key] = _mean(self._rescored(*key[:-1]), measure)
            except InputError:  # These rules leave no query, or cannot order this measure's ties.
                self._scores[key] = np.nan
        return self._scores[key]

    def _rescore(self, *settings: Any) -> RankingResult:
        result, changes = self.result, dict(zip(OPTIONS, settings, strict=True))
        if all(self.rules[rule] == setting for rule, setting in changes.items()):
            return result
        options = replace(result.options, like=None, by=None, **changes)
        return RankingResult(result.qrels, result.run, [self.measure], options)

    def describe(self, rule: str, setting: Any) -> tuple[str, str]:
        return f"{rule}={setting}", WORDS[rule][setting]

    def hints(self, target: Target) -> Iterator[str]:
        result, measure = self.result, self.measure
        for other in self._other_measures():
            if other != measure and target.fits(value := _mean(result, other)):
                yield f"Another measure fits: -m '{other}' gives {show(value)}."
        if measure.supports(RANGE):
            own = result.score(measure)[None]
            ends = scoring.extremes(result.hits, [measure], result.options, own)
            low, high = (scoring.aggregate(measure, each[0]) for each in ends)
            if low < high and low - target.tolerance <= target.value <= high + target.tolerance:
                yield f"Ties could explain it: their orders give {show(low)} to {show(high)}."
        yield "Check that both tools read the same files, cutoff and level of relevance."

    def _other_measures(self) -> list[Measure]:
        """The measures that people mistake for this one."""
        measure = self.measure
        if not self.is_ap or self.result.options.ties not in ("id", "input"):
            return []
        grades = np.unique(self.result.qrels.rows.values)
        others = [measure.changed(rel=grade) for grade in grades[grades > 0][1:][:GRADES_TRIED]]
        others.append(measure.changed(judged_only=True))
        others += [measure.changed(interp=each) for each in ("none", "all", "11")]
        others += [measure.changed(norm="k")] if measure.k else []
        longest = self.result.hits.n_retrieved.max()
        for k in USUAL_CUTOFFS:
            if (k or 0) <= longest:
                others += [measure.changed(k=k, norm=n) for n in ("all", "min")[: 1 + bool(k)]]
        return list(dict.fromkeys(others))


def _mean(result: RankingResult, measure: Measure) -> float:
    return scoring.aggregate(measure, result.score(measure))
