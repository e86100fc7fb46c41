"""Results for people: export formats, charts and the HTML report."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.report.charts.style import save as save
    from meanap.report.page import write as write
    from meanap.report.page import write_trend as write_trend

__getattr__, __dir__, __all__ = exports(
    __name__, {"charts.style": ["save"], "page": ["write", "write_trend"]}
)
