"""`meanap.compare`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any, cast

import numpy as np

from meanap.analysis import bootstrap, pairing, terms
from meanap.analysis.differences import LEAST_WANTED, WANTED, Comparison, Difference, Move, counted
from meanap.analysis.randomization import tukey_p
from meanap.analysis.saving import as_result
from meanap.analysis.statistics import ROUNDING, Estimate, holm, mean_estimate
from meanap.core.checks import check_count, check_number, check_seed
from meanap.core.errors import InputError, check_choice
from meanap.core.result import Evaluation, Result
from meanap.io.files import is_path

TRIALS = 10_000
MAX_TRIALS = 10_000_000
MAX_SYSTEMS = 500
MOVES_KEPT = 10
TESTS = {"ranking": ("t", "randomization"), "detection": ("bootstrap",)}
TEST_NAMES = {
    "t": "Paired t-test",
    "randomization": "Paired randomisation test",
    "bootstrap": "Paired bootstrap",
}

Pair = tuple[int, int]


def compare(
    results: Iterable[Any] | Mapping[str, Any],
    measures: Any = None,
    *,
    test: str | None = None,
    all_pairs: bool = False,
    trials: int | None = None,
    resamples: int | None = None,
    seed: int = 0,
    wanted: float = WANTED,
) -> Comparison:
    """Test whether systems differ: each against the first, or all pairs.

    Args:
        results: results of one task, or paths of saved ones; as a dict, by name. They must have
            been scored on the same judgments and queries, with the same settings.
        measures: by default those that all ranking results have, or a detector's AP.
        test: for ranking the paired `"t"` test, or `"randomization"`; the interval is Student's in
            both. Detection has the paired `"bootstrap"` over images.
        all_pairs: compare every pair. Ranking then adjusts p by randomised Tukey HSD. Otherwise
            Holm's method adjusts it, over the pairs of each measure.
        trials: the number of randomisations, 10,000 by default.
        resamples: the number of bootstrap resamples, 1,000 by default.
        seed: fixes both.
        wanted: the true difference for which to say how much data it takes to detect.

    >>> from meanap import evaluate
    >>> qrels = {query: {"a"} for query in "123"}
    >>> old = evaluate(qrels, {"1": ["b", "a"], "2": ["b", "a"], "3": ["a"]}, "AP", name="old")
    >>> new = evaluate(qrels, {query: ["a"] for query in qrels}, "AP", name="new")
    >>> compare([old, new])[0].verdict
    'new is 0.3333 above old on MAP, which may be chance (p = 0.1835).'
    """
    evaluation = _named(results)
    systems, task = evaluation.results, evaluation.results[0].task
    pairing.check_comparable(systems, evaluation.names)
    method = Method.of(task, test, all_pairs, trials, resamples, seed)
    check_number("wanted", wanted, at_least=LEAST_WANTED)
    pairs = list(combinations(range(len(systems)), 2))[: None if all_pairs else len(systems) - 1]
    chosen = pairing.chosen_measures(systems, measures)
    if pairing.in_cluster(*systems):
        differences = cast(Any, systems[0]).differences(evaluation, chosen, pairs, method, wanted)
    else:
        by_measure = (_differences(evaluation, each, pairs, method, wanted) for each in chosen)
        differences = list(chain.from_iterable(by_measure))
    sentence = method.sentence(differences[0], len(pairs))

    return Comparison(differences, sentence, systems[0].unit, method.settings(), evaluation.notes)


def _named(results: Any) -> Evaluation:
    if isinstance(results, Result) or is_path(results) or not isinstance(results, Iterable):
        results = [results]
    given = list(results.values() if isinstance(results, Mapping) else results)
    if not 2 <= len(given) <= MAX_SYSTEMS:
        raise InputError(
            f"A comparison takes 2 to {MAX_SYSTEMS} results, not {len(given)}. "
            "Give the baseline and then the candidates; in Python, as one list."
        )
    evaluation = Evaluation(list(map(as_result, given)))
    if isinstance(results, Mapping) and len({*map(str, results)}) == len(given):
        evaluation.names = list(map(str, results))
    return evaluation


@dataclass(frozen=True)
class Method:
    """How to test. `draws` is the number of randomisations or resamples."""

    test: str
    tukey: bool
    draws: int
    seed: int

    @classmethod
    def of(
        cls,
        task: str,
        test: str | None = None,
        all_pairs: bool = False,
        trials: int | None = None,
        resamples: int | None = None,
        seed: int = 0,
    ) -> "Method":
        """Check what a user passed."""
        test = str(test or TESTS[task][0]).lower().replace("randomisation", "randomization")
        check_choice(f"The test for {task}", test, TESTS[task])
        if trials is not None and resamples is not None:
            raise InputError("trials and resamples both count the random draws. Give only one.")
        option, draws = ("trials", trials) if resamples is None else ("resamples", resamples)
        if draws is None:
            draws = bootstrap.RESAMPLES if test == "bootstrap" else TRIALS
        check_count(option, draws, 2, MAX_TRIALS)
        check_seed(seed)
        return cls(test, bool(all_pairs) and task == "ranking", int(draws), int(seed))

    def settings(self) -> dict[str, Any]:
        """As plain values."""
        settings: dict[str, Any] = {
            "test": self.test,
            "adjustment": "tukey" if self.tukey else "holm",
        }
        if self.test != "t" or self.tukey:
            count = "resamples" if self.test == "bootstrap" else "trials"
            settings |= {count: self.draws, "seed": self.seed}
        return settings

    def sentence(self, first: Difference, n_pairs: int) -> str:
        """What was done, for the notes."""
        units = counted(first.estimate.count, first.sampled)
        adjustment = "randomised Tukey HSD" if self.tukey else "Holm's method"
        adjusted = f"; p adjusted for {n_pairs} pairs by {adjustment}" * (n_pairs > 1)
        return f"{TEST_NAMES[self.test]} over {units}{adjusted}."


def _differences(
    evaluation: Evaluation, measure: str, pairs: Sequence[Pair], method: Method, wanted: float
) -> list[Difference]:
    results, names = evaluation.results, evaluation.names
    ids, values = pairing.paired_values(results, measure)
    kind = terms.averaging(results[0], measure)

    def randomised(systems: Any) -> np.ndarray:
        return tukey_p(terms.terms(values[:, systems], kind), method.draws, method.seed)

    if method.test == "bootstrap":
        estimates = _over_images(results, measure, pairs, method)
    else:
        paired = (terms.paired_differences(values[:, a], values[:, b], kind) for a, b in pairs)
        estimates = list(map(mean_estimate, paired))
    if method.test == "randomization":
        p_values = [float(randomised(pair)[0, 1]) for pair in pairs]
    else:
        p_values = [estimate.p for estimate in estimates]
    if method.tukey:
        by_pair = randomised(slice(None))
        adjusted = [float(by_pair[pair]) for pair in pairs]
    else:
        adjusted = holm(p_values)
    return [
        Difference(
            baseline=names[a],
            candidate=names[b],
            measure=measure,
            label=results[0].label(measure),
            baseline_value=results[a][measure],
            candidate_value=results[b][measure],
            estimate=estimate,
            p=p,
            p_adjusted=p_adjusted,
            sampled="image" if method.test == "bootstrap" else "query",
            wanted=wanted,
            **movement(ids, values[:, a], values[:, b]),
        )
        for (a, b), estimate, p, p_adjusted in zip(
            pairs, estimates, p_values, adjusted, strict=True
        )
    ]


def _over_images(
    results: Sequence[Result], measure: str, pairs: Sequence[Pair], method: Method
) -> list[Estimate]:
    images = bootstrap.all_images(results)
    per_class = bootstrap.images_per_class(results[0], measure)
    draws = [bootstrap.resampled(r, measure, images, method.draws, method.seed) for r in results]
    return [
        bootstrap.bootstrap_estimate(
            results[b][measure] - results[a][measure], draws[b] - draws[a], per_class, len(images)
        )
        for a, b in pairs
    ]


def largest(
    ids: Sequence[str],
    before: np.ndarray,
    after: np.ndarray,
    size: np.ndarray,
    count: int = MOVES_KEPT,
) -> list[Move]:
    """The lists whose `size` is largest and above 0; of equal ones, the first."""
    floor = np.partition(size, -count)[-count] if len(size) > count else 0
    near = np.flatnonzero(size >= max(floor, ROUNDING))
    top = near[np.argsort(-size[near], kind="stable")[:count]]
    return [Move(ids[index], float(before[index]), float(after[index])) for index in top]


def movement(ids: Sequence[str], before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
    """The fields of a `Difference` that count and name the lists that moved."""
    change = after - before
    wins, losses = (int(np.count_nonzero(side >= ROUNDING)) for side in (change, -change))
    return {
        "wins": wins,
        "ties": len(change) - wins - losses,
        "losses": losses,
        "gained": largest(ids, before, after, change),
        "lost": largest(ids, before, after, -change),
    }
