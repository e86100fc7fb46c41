"""The systems that a chart or a report shows, and what is worked out about them, once."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from meanap.analysis import pairing
from meanap.analysis.comparison import compare
from meanap.analysis.diagnoses import diagnose
from meanap.analysis.diagnoses.ranking import splits
from meanap.analysis.differences import PLURALS, Comparison
from meanap.analysis.intervals import Interval, confidence_intervals
from meanap.analysis.live import check_live
from meanap.analysis.rankings import chosen_ap
from meanap.core.errors import InputError
from meanap.core.result import Evaluation, Result

MAX_SYSTEMS = 32


class Systems:
    """Comparable results with distinct `names`; the first is the baseline. `measure` leads."""

    def __init__(self, results: Any, measure: Any = None) -> None:
        named = results if isinstance(results, Mapping) else {}
        several = isinstance(results, Iterable) and not isinstance(results, Result | str)
        self.results: list[Any] = list(named.values() or (results if several else [results]))
        if not 0 < len(self.results) <= MAX_SYSTEMS:
            raise InputError(f"Give 1 to {MAX_SYSTEMS} results, not {len(self.results)}.")
        for each in self.results:
            check_live(each, "A chart or report")
        self.evaluation = Evaluation(self.results)
        if len({*map(str, named)}) == len(self.results):
            self.evaluation.names = list(map(str, named))
        self.names, self.first = self.evaluation.names, self.results[0]
        pairing.check_comparable(self.results, self.names)
        self.measures = [name for name in self.first if all(name in r for r in self.results)]
        if measure is None:
            measure = [name for name in self.measures if name.startswith("AP")][:1] or None
        self.measure = pairing.chosen_measures(self.results, measure)[0]
        self.label: str = self.first.label(self.measure)
        self.unit: str = self.first.unit
        self.units = PLURALS[self.unit]
        self.detection: bool = self.first.task == "detection"

    @classmethod
    def of(cls, results: Any, measure: Any = None) -> "Systems":
        """One result, a list of them, or a dict of them by name."""
        return results if isinstance(results, cls) else cls(results, measure)

    @cached_property
    def best(self) -> int:
        """The position of the system with the highest mean."""
        return int(np.argmax([result[self.measure] for result in self.results]))

    @cached_property
    def challenger(self) -> int:
        """The position of the best system other than the baseline."""
        return 1 + int(np.argmax([result[self.measure] for result in self.results[1:]]))

    @cached_property
    def paired(self) -> tuple[list[str], np.ndarray]:
        """The queries or classes that have a value, and those values as lists x systems."""
        ids, values = pairing.paired_values(self.results, self.measure)
        return list(ids), values

    @cached_property
    def intervals(self) -> list[Mapping[str, Interval]]:
        """Each system's 95% intervals. Resampling is slow, so a detector has only one."""
        defined = [m for m in self.measures if not any(np.isnan(r[m]) for r in self.results)]
        measures = [self.measure] if self.detection else defined
        return [
            {name: _possible(ends, result.values[name]) for name, ends in intervals.items()}
            for result in self.results
            for intervals in [confidence_intervals(result, measures)]
        ]

    @cached_property
    def comparison(self) -> Comparison:
        """Each system against the first."""
        return compare(dict(zip(self.names, self.results, strict=True)), self.measure)

    @cached_property
    def diagnoses(self) -> list[Any]:
        """Each system's diagnosis, or none at all where the loss cannot be traced."""
        if self.detection:
            traceable = all(result.judgment is not None for result in self.results)
            return list(map(diagnose, self.results)) if traceable else []
        if not all(splits(result, self.ap) for result in self.results):
            return []
        return [diagnose(result, self.ap) for result in self.results]

    @cached_property
    def ap(self) -> Any:
        """For ranking, the form of AP to explain: the leading measure, if it is one."""
        leading = self.first.measures[self.measure]
        return leading if leading.definition.name == "AP" else chosen_ap(self.first)


def _possible(interval: Interval, values: np.ndarray) -> Interval:
    """The interval of a mean of shares, cut to what a share can be."""
    low, high = interval
    is_share = np.nanmin(values) >= 0 and np.nanmax(values) <= 1 and low <= np.nanmax(values)
    return (max(low, 0.0), min(high, 1.0)) if is_share else interval
