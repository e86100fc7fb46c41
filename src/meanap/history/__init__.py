"""A history of results, and a gate that fails when a system gets worse."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.history.entries import Entry as Entry
    from meanap.history.regression import gate as gate
    from meanap.history.store import Store as Store

__getattr__, __dir__, __all__ = exports(
    __name__, {"entries": ["Entry"], "regression": ["gate"], "store": ["Store"]}
)
