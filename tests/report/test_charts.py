import numpy as np
import pytest

import meanap
from meanap import InputError, detection, report
from meanap.report import charts
from tests.detection.generated import dataset


@pytest.fixture(scope="module")
def detectors():
    truth, found = dataset(0)
    return {"all": detection.evaluate(truth, found), "half": detection.evaluate(truth, found[::2])}


def rows(chart):
    """The data of a chart, or of its last layer."""
    spec = chart.to_dict()
    data = spec.get("data") or spec["layer"][-1]["data"]
    return data.get("values") or spec["datasets"][data["name"]]


def column(chart, name, **where):
    return [row[name] for row in rows(chart) if where.items() <= row.items()]


def close(values):
    return pytest.approx(values, abs=1e-6)


def test_the_summary_shows_the_means_and_their_intervals(searches):
    chart = charts.summary(searches, "MRR")
    assert column(chart, "value") == close([result["RR"] for result in searches])
    assert column(chart, "low")[0] == close(meanap.confidence_intervals(searches[0])["RR"][0])


def test_the_differences_are_those_of_compare(searches):
    [difference] = meanap.compare(searches, "AP")
    assert column(charts.differences(searches), "high") == close([difference.interval[1]])
    assert np.mean(column(charts.gains(searches), "value")) == close(difference.difference)


def test_the_loss_fills_each_bar(searches):
    assert sum(column(charts.loss(searches), "value", system="hybrid")) == pytest.approx(
        1, abs=1e-5
    )


def test_every_query_is_on_the_curve_of_scores(searches):
    expected = sorted(searches[0].values["AP"], reverse=True)
    assert column(charts.per_list(searches[0]), "value") == close(expected)


def test_the_curves_average_to_the_engines_values(searches, detectors):
    result = detectors["all"]
    assert np.mean(column(charts.precision_recall(result), "precision")) == close(result["AP50"])
    one = column(charts.precision_recall(result, "c2", iou=0.75), "precision")
    assert np.mean(one) == close(result.per_class["AP75"]["c2"])
    assert np.mean(column(charts.ap_by_iou(result), "value")) == close(result["AP"])
    half = column(charts.precision_recall(searches[0]), "precision", recall=0.5)
    assert half == close([searches[0].score("IPrec@0.5").mean()])


def test_the_charts_of_mistakes_show_the_diagnosis(detectors):
    diagnosis = meanap.diagnose(detectors["half"])
    costs = column(charts.loss(detectors), "value", system="half")
    assert sorted(costs) == close(sorted(diagnosis.loss.values()))
    counts = column(charts.confusion(detectors["half"]), "count")
    assert counts == diagnosis.confusions[:, 2].tolist()


@pytest.mark.parametrize(
    ("name", "start"), [("c.png", b"\x89PNG"), ("c.SVG", b"<svg"), ("c.pdf", b"%PDF")]
)
def test_a_chart_saves_as_its_extension_says(searches, tmp_path, name, start):
    report.save(charts.loss(searches), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_chart_shows_in_a_notebook(searches):
    assert (
        "Precision against recall"
        in charts.precision_recall(searches)._repr_mimebundle_()["text/html"]
    )


def test_a_chart_that_does_not_apply_is_refused(searches):
    for chart, message in [(charts.ap_by_iou, "Only detection"), (charts.gains, "two results")]:
        with pytest.raises(InputError, match=message):
            chart(searches[0])
    with pytest.raises(InputError, match="no exact split"):
        charts.loss(meanap.evaluate([["a"]], [["a"]], "AP(norm=min)@5"))
