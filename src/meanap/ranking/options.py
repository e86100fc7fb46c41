"""The conventions under which a run is scored."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from meanap.core.errors import InputError, check_choice, quote, suggestion
from meanap.ranking.conventions import find_tool
from meanap.ranking.measures.definition import at_least_zero


@dataclass(frozen=True, eq=False)
class Options:
    """The keyword options of `meanap.evaluate`, which describes them."""

    rel: float | None = None
    missing: Literal["zero", "skip"] = "zero"
    no_relevant: Literal["zero", "skip", "one"] = "zero"
    order: Literal["descending", "ascending", None] = None
    ties: Literal["id", "input", "expected", "best", "worst", "threshold"] = "id"
    duplicates: Literal["error", "best"] = "error"
    judged_only: bool = False
    drop_self_hits: bool = False
    parent_sep: str | None = None
    parent: Any = None
    exclude: Any = None
    depth: int | None = None
    score_bits: Literal[64, 32] = 64
    recall_base: Literal["judged", "retrieved"] = "judged"
    like: str | None = None
    columns: Any = None
    by: Any = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        """Check what a user passed."""
        if given.get("like") is not None:
            tool = find_tool(given["like"])
            given = {**tool.options, **given, "like": tool.name}
        hints = {field.name: field.type for field in fields(cls)}
        values = dict(given)
        for name, value in given.items():
            if name not in hints:
                raise InputError(f"There is no option {quote(name)}.{suggestion(name, hints)}")
            if get_origin(hints[name]) is Literal:
                values[name] = value.lower() if isinstance(value, str) else value
                check_choice(name, values[name], get_args(hints[name]))
            elif hints[name] is bool:
                check_choice(name, value, [True, False])
                values[name] = bool(value)
            elif name in ("rel", "depth") and value is not None:
                values[name] = at_least_zero(name, value)
        options = cls(**values)
        if options.depth is not None and not (isinstance(options.depth, int) and options.depth):
            raise InputError(f"depth is {options.depth}. Give a whole number, 1 or more.")
        if options.parent_sep is not None and (
            not isinstance(options.parent_sep, str) or not options.parent_sep
        ):
            raise InputError("parent_sep must be the text between document and chunk, such as '#'.")
        if options.parent_sep is not None and options.parent is not None:
            raise InputError("parent_sep and parent both name the documents. Give only one.")
        return options

    def settings(self) -> dict[str, Any]:
        """As plain values; for a table of parents or exclusions, only whether there was one."""
        tables = {name: getattr(self, name) is not None for name in ("parent", "exclude")}
        return {k: v for k, v in (vars(self) | tables).items() if k not in ("columns", "by")}
