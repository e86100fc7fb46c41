"""Measure, explain, compare and improve Mean Average Precision."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.core.errors import InputError as InputError
    from meanap.core.result import Result as Result

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "core.errors": ["InputError"],
        "core.result": ["Result"],
    },
)
