"""Measure, explain, compare and improve Mean Average Precision."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.analysis.comparison import compare as compare
    from meanap.analysis.diagnoses import diagnose as diagnose
    from meanap.analysis.experiments import ab_test as ab_test
    from meanap.analysis.explanations import explain as explain
    from meanap.analysis.intervals import confidence_intervals as confidence_intervals
    from meanap.analysis.reconciliation import reconcile as reconcile
    from meanap.analysis.saving import load_result as load_result
    from meanap.analysis.saving import save_result as save_result
    from meanap.core.errors import InputError as InputError
    from meanap.core.result import Result as Result
    from meanap.ranking.evaluation import evaluate as evaluate
    from meanap.ranking.hits import Hits as Hits
    from meanap.ranking.loading import load_qrels as load_qrels
    from meanap.ranking.loading import load_run as load_run
    from meanap.ranking.measures.registry import register_measure as register_measure
    from meanap.ranking.single import average_precision as average_precision

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "analysis.comparison": ["compare"],
        "analysis.experiments": ["ab_test"],
        "analysis.intervals": ["confidence_intervals"],
        "analysis.saving": ["load_result", "save_result"],
        "analysis.diagnoses": ["diagnose"],
        "analysis.explanations": ["explain"],
        "analysis.reconciliation": ["reconcile"],
        "core.errors": ["InputError"],
        "core.result": ["Result"],
        "ranking.evaluation": ["evaluate"],
        "ranking.hits": ["Hits"],
        "ranking.loading": ["load_qrels", "load_run"],
        "ranking.measures.registry": ["register_measure"],
        "ranking.single": ["average_precision"],
    },
)
