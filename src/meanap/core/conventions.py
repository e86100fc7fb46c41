"""What the presets of other tools have in common, whatever the task."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeVar

from meanap.core.errors import InputError, quote, suggestion


@dataclass(frozen=True)
class Preset:
    """A tool's name, and what its preset `omits`, as the end of a sentence."""

    name: str
    _: KW_ONLY
    omits: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """A sentence on where the preset may differ from the tool, if it may."""
        return [f"The preset {self.name} leaves out that {self.omits}."] if self.omits else []


P = TypeVar("P", bound=Preset)


def find_preset(name: str, presets: Sequence[P]) -> P:
    """The preset of that name, in any letter case and with any punctuation."""

    def plain(spelling: str) -> str:
        return re.sub(r"[\W_]", "", spelling.lower())

    for preset in presets:
        if plain(str(name)) in map(plain, [preset.name, *preset.aliases]):
            return preset
    names = [preset.name for preset in presets]
    raise InputError(
        f"There is no preset for {quote(name)}.{suggestion(str(name), names)} "
        f"Choose from: {', '.join(names)}."
    )
