"""Stand-ins for trec_eval, pytrec_eval and pycocotools, with their names and meanap's engine."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.compat.aliases import install as install

__getattr__, __dir__, __all__ = exports(__name__, {"aliases": ["install"]})
