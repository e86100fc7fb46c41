"""What the columns of qrels and runs are usually called."""

from collections.abc import Sequence

from meanap.core.errors import InputError, sample
from meanap.io.names import Choices, chosen_names, find_columns, named, plain, role_by_name

USUAL = {
    "query": ["qid", "query_id", "user", "user_id"],
    "doc": ["docno", "doc_id", "item", "item_id"],
    "score": ["prediction", "distance"],
    "rank": [],
    "relevance": ["label", "rating"],
    "retrieved": [],
    "relevant": [],
    "n_relevant": [],
}
# Looked for only where a table has none of the usual names.
RARER = {
    "query": ["question_id", "topic_id", "uid", "customer_id", "topic", "question"],
    "doc": [
        "document_id",
        "document",
        "corpus_id",
        "passage_id",
        "pid",
        "chunk_id",
        "product_id",
        "movie_id",
    ],
    "score": ["scores", "predictions", "pred", "y_score", "y_pred", "similarity", "distances"],
    "rank": ["position"],
    "relevance": ["rel", "grade", "judgment", "is_relevant", "labels", "y_true", "clicked"],
    "retrieved": ["retrieved_ids", "retrieved_docs", "recommended", "recommendations"],
    "relevant": ["relevant_ids", "relevant_docs", "expected_ids"],
    "n_relevant": ["num_relevant", "num_rel"],
}
ROLES = {role: [*USUAL[role], *RARER[role]] for role in USUAL}
OF_QRELS = ("query", "doc", "relevance", "relevant", "n_relevant")
OF_RUNS = ("query", "doc", "score", "rank", "retrieved")
# Qrels and a run both have these, so a name in `columns=` may be meant for just one of them.
SHARED = ("query", "doc")
LOWEST_FIRST = ("distance", "distances", "rank", "position")

_ROLE_BY_NAME = role_by_name(ROLES)


def role_of(name: object) -> str | None:
    """The role that a column of this name usually plays."""
    return _ROLE_BY_NAME.get(plain(name))


def find_roles(
    names: Sequence[str], roles: Sequence[str], columns: Choices | str | None, source: str
) -> dict[str, str]:
    """The name of the column for each of these roles that has one.

    >>> find_roles(["qid", "question", "corpus-id"], OF_QRELS, None, "qrels.tsv")
    {'query': 'qid', 'doc': 'corpus-id'}
    """
    chosen = {
        role: wanted
        for role, wanted in chosen_names(columns, ROLES).items()
        if role in roles and (role not in SHARED or named(names, wanted))
    }
    found = find_columns(names, {role: USUAL[role] for role in roles}, chosen, source=source)
    rest = [name for name in names if name not in found.values()]
    rarer = {role: RARER[role] for role in roles if role not in found}
    return found | find_columns(rest, rarer, source=source)


def check_chosen(columns: Choices | str | None, roles: Sequence[str], names: Sequence[str]) -> None:
    """Refuse a name in `columns=` that none of the tables has."""
    for role, wanted in chosen_names(columns, ROLES).items():
        if role in roles and not named(names, wanted):
            there = f"The columns are {sample(dict.fromkeys(names), 20)}."
            raise InputError(
                f"columns names {sample(wanted)} as the {role}, but no table has that column. "
                + (there if names else "Leave it out, or give a table with a header row.")
            )
