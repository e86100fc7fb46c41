import numpy as np
import pandas as pd
import pytest
from scipy import stats

import meanap
from meanap.analysis.statistics import clustered_mean, welch


def log_of(users):
    """From {user: (arm, [the rank of the one click in each list of three, or 0])}."""
    return pd.DataFrame(
        {"arm": arm, "user": user, "query": f"q{index}", "doc": f"d{rank}", "rank": rank}
        | {"relevance": int(rank == click)}
        for user, (arm, clicks) in users.items()
        for index, click in enumerate(clicks)
        for rank in (1, 2, 3)
    )


USERS = {
    "ann": ("new", [1, 1, 2]),
    "bob": ("control", [2, 0]),
    "cy": ("control", [3]),
    "di": ("new", [0]),
    "ed": ("control", [1]),
}
LOG = log_of(USERS)


def test_an_arm_is_the_mean_of_its_lists_with_variance_by_user():
    found = meanap.ab_test(LOG)
    control = clustered_mean(np.array([1 / 2 + 0, 1 / 3, 1]), np.array([2, 1, 1]))
    new = clustered_mean(np.array([1 + 1 + 1 / 2, 0]), np.array([3, 1]))
    assert found[0].difference == pytest.approx(2.5 / 4 - (11 / 6) / 4)
    assert found[0].interval == pytest.approx(welch(control, new).interval)
    assert [(a.name, a.users, a.lists) for a in found.arms] == [("control", 3, 4), ("new", 2, 4)]


def test_one_list_per_user_equals_scipy():
    clicks = {"control": [1, 2, 2, 3, 3], "new": [1, 1, 2, 1]}
    users = {f"{arm}{i}": (arm, [c]) for arm in clicks for i, c in enumerate(clicks[arm])}
    expected = stats.ttest_ind(
        *(1 / np.array(clicks[a]) for a in ("new", "control")), equal_var=False
    )
    assert meanap.ab_test(log_of(users))[0].p == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    "same",
    [
        LOG.sample(frac=1, random_state=0),
        LOG.assign(score=-LOG["rank"]).drop(columns="rank"),
        LOG.assign(score=LOG["rank"]),
        LOG.assign(rank=LOG["rank"] - 1),
        LOG.assign(impression=LOG["query"], query="boots"),
        LOG.assign(group="x", clicked=0),
        LOG.assign(arm=np.where(LOG.user == "cy", "CONTROL", LOG.arm)),
        LOG.astype({"arm": "category", "user": "category", "relevance": bool}),
        LOG.rename(columns={"arm": "Variant", "user": "User ID", "relevance": "clicked"}),
        LOG.to_dict("records"),
    ],
)
def test_other_forms_of_a_log_give_the_same(same):
    assert meanap.ab_test(same)[0].interval == pytest.approx(meanap.ab_test(LOG)[0].interval)


def test_lists_without_a_click_can_be_skipped():
    found = meanap.ab_test(LOG, no_relevant="skip")[0]
    assert (found.baseline_value, found.candidate_value) == pytest.approx((11 / 18, 2.5 / 3))
    assert (found.p, found.to_dict()["interval"]) == (1, [None, None])


def test_several_arms_are_adjusted_and_any_can_be_the_baseline():
    log = log_of(USERS | {"fay": ("bold", [1]), "gus": ("bold", [1, 1])})
    found = meanap.ab_test(log, baseline="bold")
    assert [each.candidate for each in found] == ["control", "new"]
    assert found[0].p_adjusted == pytest.approx(2 * found[0].p)


@pytest.mark.parametrize("split", ["90/10", "9:1", "new=10%, Control=90%", [0.9, 0.1], 0.9, "90"])
def test_the_sample_ratio_counts_users(split):
    log = log_of({u: ("control", [1]) if u < 85 else ("new", [1, 2]) for u in range(100)})
    planned, even = meanap.ab_test(log, split=split), meanap.ab_test(log)
    assert planned.sample_ratio_p == pytest.approx(stats.chisquare([85, 15], [90, 10]).pvalue)
    assert not planned.sample_ratio_mismatch
    assert even.to_dict()["sample_ratio"]["mismatch"]
    assert even[0].verdict.endswith("so do not trust this.")


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (LOG.replace("cy", "ann"), {}, r"1 user in more than one arm \('ann'\)"),
        (LOG.replace("control", "old"), {}, "no arm 'control', only 'new', 'old'"),
        (LOG.assign(arm="control"), {}, "only the arm 'control'"),
        (LOG.assign(query="boots"), {}, "'ann' is shown 'd1' twice.*add a column impression"),
        (LOG[LOG.relevance > 0], {}, "every row is relevant"),
        (LOG.drop(columns="rank"), {}, "no rank column"),
        (LOG.drop(columns="user"), {}, "no user column"),
        (LOG[:0], {}, "has no rows"),
        (LOG.assign(relevance=np.inf), {}, "is not finite"),
        (LOG.rename(columns={"relevance": "rating"}), {}, "rel"),
        (LOG, {"split": "1/1/1"}, "split cannot be"),
        (LOG, {"split": "control=1,old=1"}, "split cannot be"),
        (LOG, {"split": "half"}, "split cannot be"),
        (LOG, {"measures": "GMAP"}, "no plain mean"),
        (LOG, {"missing": "skip"}, "no option 'missing'"),
    ],
)
def test_bad_logs_and_options(log, options, message):
    with pytest.raises(meanap.InputError, match=message):
        meanap.ab_test(log, **options)


def test_equal_arms_with_repeat_users_differ_in_one_experiment_of_twenty():
    rng = np.random.default_rng(0)
    changes = []
    for _ in range(600):
        user = np.repeat(np.arange(200), rng.geometric(0.15, 200))
        first = rng.random(len(user)) < rng.beta(1, 1, 200)[user]
        lists = {"arm": rng.integers(0, 2, 200)[user], "user": user, "query": np.arange(len(user))}
        log = {name: np.repeat(column, 2) for name, column in lists.items()}
        log["doc"] = log["rank"] = np.tile([1, 2], len(user))
        log["relevance"] = np.column_stack([first, ~first]).ravel()
        changes.append(meanap.ab_test(log, baseline=0)[0])
    assert np.mean([each.p < 0.05 for each in changes]) == pytest.approx(0.05, abs=0.02)
    covered = [each.interval[0] <= 0 <= each.interval[1] for each in changes]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
