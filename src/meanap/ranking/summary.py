"""What a ranking result shows of itself, wherever its queries were scored."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from meanap.core.result import Result
from meanap.core.table import Cell, Table
from meanap.ranking.conventions import Tool
from meanap.ranking.measures.definition import Measure
from meanap.ranking.measures.names import parse_measure

if TYPE_CHECKING:
    from meanap.ranking.groups import GroupMeans


class RankingSummary(Result):
    """The means of a run's `measures`, over all queries and by `groups`, as a `tool` has them."""

    task = "ranking"
    unit = "query"

    tool: Tool
    measures: dict[str, Measure]
    groups: Mapping[str, Mapping[str, "GroupMeans"]]

    def canonical(self, measure: Any) -> str:
        return str(self.tool.measure(parse_measure(measure)))

    def label(self, measure: str) -> str:
        return self.measures[measure].label

    def tables(self) -> list[Table]:
        return [self.group_table(), *super().tables()] if self.groups else super().tables()

    def group_table(self) -> Table:
        """One row for each of the `groups`."""
        rows: list[list[Cell]] = [
            [attribute, value, group.n_queries, *group.values()]
            for attribute, groups in self.groups.items()
            for value, group in groups.items()
        ]
        return Table(["by", "group", "queries", *map(self.label, self)], rows)

    def to_dict(self, *, per_list: bool = True) -> dict[str, Any]:
        groups = {
            attribute: {value: group.to_dict() for value, group in groups.items()}
            for attribute, groups in self.groups.items()
        }
        return super().to_dict(per_list=per_list) | ({"groups": groups} if groups else {})
