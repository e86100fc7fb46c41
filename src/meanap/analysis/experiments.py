"""`meanap.ab_test`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from meanap.analysis import terms
from meanap.analysis.differences import LEAST_WANTED, WANTED, Comparison, Difference, show_p
from meanap.analysis.statistics import clustered_mean, holm, welch
from meanap.core.checks import check_number
from meanap.core.errors import InputError, quote, sample
from meanap.core.ids import folded
from meanap.core.table import Table
from meanap.ranking.measures.names import parse_measures
from meanap.ranking.options import Options
from meanap.ranking.result import RankingResult

CONTROL = "control"
MISMATCH_P = 0.001
LOG_OPTIONS = ("rel", "no_relevant", "order", "ties", "depth")


@dataclass(frozen=True)
class Arm:
    """How many `users` and ranked `lists` an arm has, and the share of users that was `planned`."""

    name: str
    users: int
    lists: int
    planned: float


@dataclass(frozen=True, repr=False)
class Experiment(Comparison):
    """A comparison of `arms`, the baseline first, with a check of how the users were split."""

    arms: Sequence[Arm] = ()

    @property
    def sample_ratio_p(self) -> float:
        """The chi-squared test of the numbers of users against the planned split."""
        from scipy.special import chdtrc

        users, planned = np.array([(arm.users, arm.planned) for arm in self.arms]).T
        expected = planned * users.sum()
        return float(chdtrc(len(users) - 1, ((users - expected) ** 2 / expected).sum()))

    @property
    def sample_ratio_mismatch(self) -> bool:
        """Whether the split is so unlikely that assignment or logging must be at fault."""
        return self.sample_ratio_p < MISMATCH_P

    def system_table(self) -> Table:
        means, total = super().system_table(), sum(arm.users for arm in self.arms)
        rows = [
            [arm.name, arm.users, arm.users / total, arm.planned, arm.lists, *row[1:]]
            for arm, row in zip(self.arms, means.rows, strict=True)
        ]
        return Table(["arm", "users", "share", "planned", "lists", *means.columns[1:]], rows)

    @property
    def notes(self) -> list[str]:
        mismatch = (
            "Sample ratio mismatch: the users are not split as planned "
            f"({show_p(self.sample_ratio_p)}). If the plan was another, give it with --split. "
            "Otherwise assignment or logging is at fault, and the result cannot be trusted."
        )
        return [mismatch] * self.sample_ratio_mismatch + super().notes

    def to_dict(self) -> dict[str, Any]:
        ratio = {"p": self.sample_ratio_p, "mismatch": self.sample_ratio_mismatch}
        return super().to_dict() | {"arms": list(map(vars, self.arms)), "sample_ratio": ratio}


def ab_test(
    log: Any,
    measures: Any = None,
    *,
    baseline: Any = None,
    split: Any = None,
    columns: Any = None,
    wanted: float = WANTED,
    **options: Any,
) -> Experiment:
    """Compare the arms of an online experiment with its baseline.

    An arm's value is the mean over the lists that it showed. Its variance is clustered by user,
    so that a user with many queries counts as one piece of evidence. R is what the log holds.

    Args:
        log: any table with a row per document shown: `arm`, `user`, `query`, `doc`, `rank` or
            `score`, and `relevance`. An `impression` column tells apart repeats of a query.
        measures: by default AP.
        baseline: the arm to compare with; by default the one named `control`.
        split: the planned shares of the users, by default equal: `{"control": 9, "new": 1}`, or
            `[90, 10]` or `"90/10"` with the baseline first and the others in order of name.
        columns: the names of columns that have unusual ones, by role.
        wanted: the true difference for which to say how many users it takes to detect.
        options: `rel`, `no_relevant`, `order`, `ties` and `depth`, as in `meanap.evaluate`.
    """
    from meanap.analysis.logs import read_log

    if unknown := sorted(options.keys() - LOG_OPTIONS):
        raise InputError(f"An A/B test has no option {sample(unknown)}. See help(meanap.ab_test).")
    chosen, scoring = parse_measures("AP" if measures is None else measures), Options.of(options)
    check_number("wanted", wanted, at_least=LEAST_WANTED)
    read = read_log(log, columns)
    first = _baseline_index(read.arms, baseline)
    order = [first, *(index for index in range(len(read.arms)) if index != first)]
    planned = _shares(split, [read.arms[index] for index in order])
    members = [read.arm_of_user == index for index in order]
    n_lists = np.bincount(read.user_of_list)
    arms = [
        Arm(read.arms[index], int(users.sum()), int(n_lists[users].sum()), share)
        for index, users, share in zip(order, members, planned, strict=True)
    ]

    result = RankingResult(read.qrels, read.run, chosen, scoring)
    user_of_list = read.user_of_list[result.qrels_query]
    differences = [
        difference
        for measure in result
        for difference in _differences(result, measure, user_of_list, arms, members, wanted)
    ]
    holm_used = f"; p adjusted for {len(arms) - 1} arms by Holm's method" * (len(arms) > 2)
    experiment = Experiment(
        differences,
        f"Welch's t-test with variance clustered by user{holm_used}.",
        settings={name: result.settings[name] for name in LOG_OPTIONS},
        remarks=[*read.notes, *result.notes],
        arms=arms,
    )
    if experiment.sample_ratio_mismatch:
        doubt = "the users are not split as planned, so do not trust this"
        return replace(experiment, comparisons=[replace(d, doubt=doubt) for d in differences])
    return experiment


def _differences(
    result: RankingResult,
    measure: str,
    user_of_list: np.ndarray,
    arms: Sequence[Arm],
    members: Sequence[np.ndarray],
    wanted: float,
) -> list[Difference]:
    if terms.averaging(result, measure) != "mean":
        raise InputError(f"{measure} is no plain mean over queries. Choose another, such as AP.")
    values = result.values[measure]
    scored = ~np.isnan(values)
    sums, counts = (
        np.bincount(user_of_list[scored], weights, len(members[0]))
        for weights in (values[scored], None)
    )
    means = []
    for arm, member in zip(arms, members, strict=True):
        users = member & (counts > 0)
        if not users.any():
            raise InputError(f"Arm {quote(arm.name)} has no list with anything relevant to score.")
        means.append(clustered_mean(sums[users], counts[users]))
    estimates = [welch(means[0], mean) for mean in means[1:]]
    adjusted = holm([estimate.p for estimate in estimates])
    return [
        Difference(
            baseline=arms[0].name,
            candidate=arm.name,
            measure=measure,
            label=result.label(measure),
            baseline_value=means[0].value,
            candidate_value=mean.value,
            estimate=estimate,
            p=estimate.p,
            p_adjusted=p_adjusted,
            sampled="user",
            wanted=wanted,
        )
        for arm, mean, estimate, p_adjusted in zip(
            arms[1:], means[1:], estimates, adjusted, strict=True
        )
    ]


def _baseline_index(arms: Sequence[str], baseline: Any) -> int:
    wanted = CONTROL if baseline is None else str(baseline)
    names = list(map(folded, arms))
    if folded(wanted) not in names:
        raise InputError(
            f"The log has no arm {quote(wanted)}, only {sample(arms, 10)}. "
            "Say which is the baseline with --baseline (baseline=)."
        )
    return names.index(folded(wanted))


def _shares(split: Any, arms: Sequence[str]) -> list[float]:
    """The planned share of each arm. A lone number is the baseline's share of two."""
    given: Any = [1] * len(arms) if split is None else split
    if isinstance(given, str):
        given = re.split("[,/:]", given.replace("%", ""))
        if all("=" in part for part in given):
            given = dict(part.rsplit("=", 1) for part in given)
    if isinstance(given, Mapping):
        by_name = {folded(str(name)): share for name, share in given.items()}
        given = [by_name.pop(folded(arm), math.nan) for arm in arms] + list(by_name)
    try:
        shares = np.ravel(np.array(given, float))
    except (TypeError, ValueError):
        shares = np.array([])
    if len(shares) == 1:
        shares = np.append(shares, (1 if shares[0] < 1 else 100) - shares[0])
    if len(shares) != len(arms) or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(
            f"split cannot be {quote(split)}. Give a share above 0 for each of {sample(arms, 10)}: "
            f"in that order, as in {'/'.join(['1'] * len(arms))}, or by name, as in {arms[0]}=90."
        )
    return (shares / shares.sum()).tolist()
