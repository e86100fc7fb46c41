import pytest

from meanap import InputError, reconcile
from meanap.detection import evaluate
from meanap.detection.conventions import TOOLS
from tests.detection.generated import dataset, one_image


@pytest.fixture
def one_of_two():
    return evaluate(*one_image([[0, 0, 9, 9], [20, 20, 9, 9]], [(0.9, [0, 0, 9, 9])]))


@pytest.mark.parametrize(
    ("value", "tool", "convention"),
    [
        ("0.7500", "ultralytics-8.3", "interpolation=trapezoid-to-1"),
        ("49.5", "ultralytics", "interpolation=trapezoid"),
        ("0.5455", "voc07", "interpolation=11"),
        ("0.5000", "voc", "interpolation=all"),
    ],
)
def test_a_value_finds_its_tool(one_of_two, value, tool, convention):
    [match] = reconcile(one_of_two, value).matches
    assert match.tools == [tool]
    assert [change.convention for change in match.changes] == [convention]


@pytest.mark.parametrize("options", [{}, {"classes": "c1,c2"}, {"kind": "mask"}])
def test_each_value_is_that_of_the_preset_and_the_changes_sum_to_the_gap(options):
    inputs = dataset(2, options.get("kind", "box"))
    result = evaluate(*inputs, **options)
    matches = reconcile(result, measure="mAP50").matches
    assert sum(len(match.tools) for match in matches) == len(TOOLS)
    for match in matches:
        assert result["AP50"] + sum(c.amount for c in match.changes) == pytest.approx(match.value)
        for tool in match.tools:
            assert evaluate(*inputs, like=tool, **options)["AP50"] == pytest.approx(match.value)


def test_the_threshold_is_a_convention_too():
    result = evaluate(*dataset(2))
    [match] = reconcile(result, f"{result['AP50']:.6f}").matches
    assert [change.convention for change in match.changes] == ["iou=0.5"]


def test_a_measure_that_tools_do_not_share_is_refused(one_of_two):
    with pytest.raises(InputError, match="Use AP"):
        reconcile(one_of_two, measure="AR100")
