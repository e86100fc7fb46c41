"""Finding a table's columns by their usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence

from meanap.core.errors import InputError, quote, sample, suggestion

# What a column is for, and the names that it usually has besides that one.
Roles = Mapping[str, Sequence[str]]
# The user's `columns=`: for a role, the name of its column, or names to try in turn.
Choices = Mapping[str, str | Sequence[str]]

SHOWN_NAMES = 20


def plain(name: object) -> str:
    """A name without letter case, spaces or punctuation.

    >>> plain("Query ID "), plain("query-id")
    ('queryid', 'queryid')
    """
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def role_by_name(roles: Roles) -> dict[str, str]:
    """The role that each plain name stands for."""
    usual = {plain(name): role for role, names in roles.items() for name in names}
    return usual | {plain(role): role for role in roles}


def chosen_names(columns: Choices | str | None, roles: Roles) -> dict[str, list[str]]:
    """`columns=` by role. Any usual name stands for its role, and a flag's text is understood.

    >>> chosen_names("user=uid|customer, doc=sku", {"query": ["user"], "doc": []})
    {'query': ['uid', 'customer'], 'doc': ['sku']}
    """
    if isinstance(columns, str) and all("=" in pair for pair in columns.split(",")):
        pairs = (pair.split("=", 1) for pair in columns.split(","))
        columns = {key: [name.strip() for name in names.split("|")] for key, names in pairs}
    if not isinstance(columns, Mapping | None):
        raise InputError(
            f"columns cannot be {quote(columns)}. Give a column's name for each role, "
            f"as in {next(iter(roles))}=NAME. The roles are: {', '.join(roles)}."
        )
    known, chosen = role_by_name(roles), {}
    for key, names in (columns or {}).items():
        if plain(key) not in known:
            raise InputError(
                f"columns names the role {quote(key)}, but the roles are: {', '.join(roles)}."
                + (suggestion(str(key), roles) or " The role comes first, then the column's name.")
            )
        several = isinstance(names, list | tuple)
        chosen[known[plain(key)]] = [str(name) for name in (names if several else [names])]
    return chosen


def known_names(roles: Roles, columns: Choices | str | None = None) -> dict[str, str]:
    """The role of each plain name that a header may hold."""
    return role_by_name(roles) | role_by_name(chosen_names(columns, roles))


def find_columns(
    names: Sequence[str],
    roles: Roles,
    columns: Choices | str | None = None,
    *,
    required: Iterable[str] = (),
    source: str = "The table",
) -> dict[str, str]:
    """The name of the column for each role that has one.

    >>> find_columns(["User_ID", "sku"], {"query": ["user_id"], "doc": []}, {"doc": "SKU"})
    {'doc': 'sku', 'query': 'User_ID'}
    """
    chosen, usual = chosen_names(columns, roles), role_by_name(roles)
    found: dict[str, str] = {}
    for role in [*chosen, *(role for role in roles if role not in chosen)]:
        if role in chosen:
            if not (fitting := named(names, chosen[role])):
                raise InputError(
                    f"{source} has no column {' or '.join(map(quote, chosen[role]))}. Its columns "
                    f"are {sample(names, SHOWN_NAMES)}." + suggestion("".join(chosen[role]), names)
                )
        else:
            fitting = [n for n in names if usual.get(plain(n)) == role and n not in found.values()]
        if len(fitting) > 1:
            raise several_columns(fitting, role, source)
        if fitting:
            found[role] = fitting[0]
    for role in required:
        if role not in found:
            raise no_column(names, role, roles, source)
    return found


def several_columns(names: Sequence[str], role: str, source: str) -> InputError:
    """The error for a table with more than one column that fits a role."""
    remedy = f"Choose one with columns, as in {role}={names[0]}."
    return InputError(
        f"{source} has {len(names)} columns that could be the {role}: "
        f"{sample(names, SHOWN_NAMES)}. "
        + (remedy if len(set(names)) > 1 else "Remove or rename all but one.")
    )


def no_column(names: Sequence[str], role: str, roles: Roles, source: str) -> InputError:
    """The error for a table that lacks a column it needs."""
    usual = ", ".join(list(dict.fromkeys([role, *roles[role]]))[:5])
    return InputError(
        f"{source} has no {role} column among {sample(names, SHOWN_NAMES) or 'its columns'}. "
        f"Give it a header such as {usual}, or name it with columns, as in {role}=NAME."
    )


def named(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The columns that have the first of the wanted names that any has, exactly if possible."""
    for name in wanted:
        exact = [other for other in names if other == name]
        if fitting := exact or [other for other in names if plain(other) == plain(name)]:
            return fitting
    return []
