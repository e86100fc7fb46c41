"""Tells results that still have their documents or boxes from those that have only scores."""

from typing import Any

from meanap.core.errors import InputError


def check_live(result: Any, purpose: str) -> None:
    """Refuse what is no result, and a saved one or one on Spark."""
    if not (hasattr(result, "ranked") or hasattr(result, "judgment")):
        raise InputError(
            f"{purpose} takes what meanap.evaluate or meanap.detection.evaluate returns, which has "
            f"the documents or boxes; not a {type(result).__name__}. Score the files anew."
        )
