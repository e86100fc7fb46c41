"""How other tools score a run, as presets of the engine's options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from meanap.core.conventions import Preset, find_preset
from meanap.core.errors import InputError
from meanap.ranking.measures.definition import Measure
from meanap.ranking.measures.registry import DEFAULT


@dataclass(frozen=True)
class Tool(Preset):
    """A tool's conventions: the options it departs in, and `norm`, what its AP divides by.

    A `general` tool treats other measures as it does AP.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    norm: str = "all"
    general: bool = False
    has_cutoff: bool = True

    def measure(self, measure: Measure) -> Measure:
        """The measure with this tool's divisor, unless it names one itself."""
        if measure.definition.name != "AP" or "norm" in dict(measure.parameters):
            return measure
        same_as_all = self.norm == "min" and not measure.k
        return measure if same_as_all else measure.changed(norm=self.norm)

    def measures(self, measures: Sequence[Measure]) -> list[Measure]:
        """Each as this tool has it. Of the default measures, most tools have only AP."""
        if not self.general and tuple(map(str, measures)) == DEFAULT:
            measures = measures[:1]
        if not self.has_cutoff and any(measure.k for measure in measures):
            raise InputError(f"{self.name} has no cutoff. Leave it out, or cut with --depth.")
        return list(dict.fromkeys(map(self.measure, measures)))


_TREC = {"score_bits": 32, "missing": "skip"}
_CANDIDATES = {"recall_base": "retrieved", "missing": "skip"}
_BOOSTERS = _CANDIDATES | {"no_relevant": "one", "ties": "input"}

TOOLS = [
    Tool("meanap", general=True),
    Tool("trec_eval", _TREC, general=True),
    Tool("trec_eval-c", {"score_bits": 32}, general=True),
    Tool("pytrec_eval", _TREC, general=True),
    Tool("ir_measures", {"score_bits": 32}, general=True),
    Tool("beir", _TREC | {"drop_self_hits": True}, general=True),
    Tool(
        "ranx",
        {"ties": "input"},
        omits="its sort can reorder the ties of a long list",
        general=True,
    ),
    Tool("spark", norm="min", omits="a repeated item scores again", aliases=("pyspark",)),
    Tool(
        "kaggle",
        {"no_relevant": "one"},
        norm="min",
        omits="a repeated item scores nothing but keeps its rank",
        aliases=("ml_metrics",),
    ),
    Tool(
        "sentence-transformers",
        {"no_relevant": "skip"},
        norm="min",
        omits="tied scores go by ascending id",
    ),
    Tool("lightgbm", _BOOSTERS, norm="min"),
    Tool("xgboost", _BOOSTERS | {"score_bits": 32}, norm="min"),
    Tool("pyntcireval", norm="min", aliases=("ntcireval",)),
    Tool("rectools", {"no_relevant": "skip"}),
    Tool(
        "torchmetrics",
        {"missing": "skip", "score_bits": 32},
        norm="hits",
        omits="a score of 0 or less is never a hit, and that ties fall in no fixed order",
    ),
    Tool("ragas", norm="hits", omits="its own judge decides what is relevant"),
    Tool(
        "scikit-learn", _CANDIDATES | {"ties": "threshold"}, has_cutoff=False, aliases=("sklearn",)
    ),
]


def find_tool(name: str | None) -> Tool:
    """The preset of a tool, in any letter case; for None, meanap's own.

    >>> find_tool("Spark").norm
    'min'
    """
    return find_preset(name or "meanap", TOOLS)
