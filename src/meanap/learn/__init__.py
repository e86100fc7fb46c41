"""Raising MAP: rankers, run fusion and, in `meanap.learn.losses`, PyTorch losses."""

from typing import TYPE_CHECKING

from meanap.core.lazy import exports

if TYPE_CHECKING:
    from meanap.learn.fusing import fuse as fuse
    from meanap.learn.fusion import Fusion as Fusion
    from meanap.learn.loading import load_features as load_features
    from meanap.learn.objective import APObjective as APObjective
    from meanap.learn.ranker import Ranker as Ranker
    from meanap.learn.training import train as train

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "loading": ["load_features"],
        "fusing": ["fuse"],
        "fusion": ["Fusion"],
        "objective": ["APObjective"],
        "ranker": ["Ranker"],
        "training": ["train"],
    },
)
