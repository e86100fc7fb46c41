"""trec_eval's measures and their parameters, as measures of the engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from meanap.core.errors import InputError, quote, suggestion
from meanap.ranking import scoring
from meanap.ranking.hits import Hits
from meanap.ranking.measures.definition import Measure, at_least_zero
from meanap.ranking.measures.names import parse_measure
from meanap.ranking.options import Options

Dialect = Literal[9, 10]

# In the order of printing. The two without a measure are text.
FAMILIES = {
    "runid": "", "num_q": "NumQ", "num_ret": "NumRet", "num_rel": "NumRel",
    "num_rel_ret": "NumRelRet", "map": "AP", "gm_map": "GMAP", "Rprec": "Rprec", "bpref": "Bpref",
    "recip_rank": "RR", "iprec_at_recall": "IPrec@0", "P": "P", "relstring": "", "recall": "R",
    "infAP": "infAP", "gm_bpref": "GMBpref", "Rprec_mult": "Rprec", "utility": "Utility",
    "11pt_avg": "IPrec@0", "binG": "BinG", "G": "G", "ndcg": "nDCG", "ndcg_rel": "nDCG_rel",
    "Rndcg": "RnDCG", "ndcg_cut": "nDCG", "map_cut": "AP", "relative_P": "RelP",
    "success": "Success", "set_P": "P", "set_relative_P": "RelP", "set_recall": "R",
    "set_map": "SetAP", "set_F": "F1", "num_nonrel_judged_ret": "NumNonrelRet", "yaap": "YAAP",
    "rbp": "RBP(gain=query,p=0.9,rel=0)", "rbp_resid": "RBP_resid(p=0.9)", "unj": "Unjudged",
}  # fmt: skip
SINCE_10 = ("rbp", "rbp_resid", "unj")

_TENTHS = "0,.1,.2,.3,.4,.5,.6,.7,.8,.9,1"
# These have a value for each of their numbers, and those are the defaults.
SERIES = dict.fromkeys(
    ("P", "recall", "ndcg_cut", "map_cut", "relative_P"), "5,10,15,20,30,100,200,500,1000"
) | {
    "success": "1,5,10",
    "unj": "5,10,20",
    "iprec_at_recall": _TENTHS,
    "Rprec_mult": ".2,.4,.6,.8,1,1.2,1.4,1.6,1.8,2",
}
WITH_GAINS = ("G", "ndcg", "ndcg_rel", "Rndcg")
WITH_PARAMETERS = (*WITH_GAINS, "relstring", "utility", "11pt_avg", "set_F", "rbp", "rbp_resid")
OUTCOMES = ("hit", "false_alarm", "miss", "rejection")


def groups(dialect: Dialect) -> dict[str, list[str]]:
    """The names that stand for several measures."""
    names = list(FAMILIES)
    absent = ("yaap", *SINCE_10) if dialect == 9 else ("yaap",)
    return {
        "official": names[: names.index("P") + 1],
        "set": [*names[:5], "utility", *(name for name in names if name.startswith("set_"))],
        "all_trec": [name for name in names if name not in absent],
    }


@dataclass(frozen=True)
class Line:
    """One value that trec_eval prints: the mean of some measures, mostly of one; or text."""

    family: str
    suffix: str = ""
    measures: tuple[Measure, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.family}_{self.suffix}" if self.suffix else self.family


@dataclass
class Selection:
    """The lines that `-m` arguments ask for, in order, and `notes` on what was ignored in them."""

    dialect: Dialect
    n_docs: int = 0
    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, arguments: Iterable[str], dialect: Dialect, n_docs: int = 0) -> "Selection":
        """Parameters replace a measure's defaults, and those of several arguments add up.

        >>> [line.name for line in Selection.of(["P.10", "map", "P", "P.2,5"], 10).lines]
        ['map', 'P_2', 'P_5', 'P_10']
        """
        selection, known = cls(dialect, n_docs), groups(dialect)
        parameters: dict[str, list[str]] = {}
        for argument in arguments:
            name, _, given = argument.partition(".")
            for family in known.get(name) or [_checked(name)]:
                parameters.setdefault(family, [])
            if given and (name in SERIES or name in WITH_PARAMETERS):
                parameters[name].append(given)
            elif given:
                selection.notes.append(
                    f"{name} takes no parameter, and as in trec_eval {quote(given)} is ignored."
                )
        for family in filter(parameters.__contains__, FAMILIES):
            selection.lines += selection._lines(family, list(dict.fromkeys(parameters[family])))
        return selection

    def _lines(self, family: str, given: list[str]) -> list[Line]:
        if family not in SERIES:
            return [Line(family, text, self._measures(family, text)) for text in given or [""]]
        numbers = _numbers(family, ",".join(given) or SERIES[family])
        if family == "iprec_at_recall":
            return [Line(family, f"{n:.2f}", (self._at_recall(n),)) for n in sorted(set(numbers))]
        measure = parse_measure(FAMILIES[family])
        if family == "Rprec_mult":
            return [
                Line(family, f"{n:.2f}", (measure.changed(mult=n),)) for n in sorted({*numbers})
            ]
        return [Line(family, str(k), (measure.changed(k=k),)) for k in sorted({*map(int, numbers)})]

    def _measures(self, family: str, text: str) -> tuple[Measure, ...]:
        if not FAMILIES[family]:
            return ()
        if family == "11pt_avg":
            levels = sorted(_numbers(family, text or _TENTHS), reverse=True)
            return tuple(map(self._at_recall, levels))
        parameters = _parameters(family, text) if text else {}
        if family == "utility":
            parameters["n_docs"] = self.n_docs
        return (parse_measure(FAMILIES[family]).changed(**parameters),)

    def _at_recall(self, level: float) -> Measure:
        return parse_measure(f"IPrec(rule=trec{self.dialect})@{level}")


def _checked(name: str) -> str:
    if name in FAMILIES:
        return name
    if name.startswith(("prefs", "all_prefs")):
        raise InputError(f"{quote(name)} needs preference judgments, which meanap does not read.")
    if name.endswith(("_avgjg", "qrels_jg")):
        raise InputError(f"{quote(name)} needs judgment groups, which meanap does not read.")
    family, _, number = name.replace("@", "_").rpartition("_")
    cut = [each for each in SERIES if each.lower() in (family.lower(), f"{family.lower()}_cut")]
    hint = suggestion(name, [*FAMILIES, *groups(10)])
    if cut and number.isdecimal():
        hint = f" Did you mean {cut[0]}.{number}?"
    raise InputError(f"trec_eval has no measure {quote(name)}.{hint}")


def _numbers(family: str, text: str) -> list[float]:
    return [at_least_zero(f"A parameter of {family}", item) for item in text.split(",")]


def _parameters(family: str, text: str) -> dict[str, Any]:
    items = text.split(",")
    if family == "set_F":
        return {"weight": text}
    if family == "utility":
        if len(items) != len(OUTCOMES):
            raise InputError(
                f"utility takes four numbers, as in utility.1,-1,0,0; not {quote(text)}."
            )
        return dict(zip(OUTCOMES, items, strict=True))
    pairs = dict(item.partition("=")[::2] for item in items)
    if family not in WITH_GAINS:
        if list(pairs) != ["p"]:
            raise InputError(
                f"{family} takes a persistence, as in {family}.p=0.8; not {quote(text)}."
            )
        return pairs
    if not all(pairs.values()):
        raise InputError(
            f"{family} takes grades and their gains, as in {family}.1=3,2=9; not {quote(text)}. "
            "For a cutoff, use ndcg_cut.10."
        )
    return {"gains": pairs}


def score(hits: Hits, lines: Sequence[Line], options: Options) -> np.ndarray:
    """The values as lines x queries; 0 for a line of text."""
    measures = list(dict.fromkeys(measure for line in lines for measure in line.measures))
    scores = dict(zip(measures, scoring.score(hits, measures, options), strict=True))
    values = np.zeros((len(lines), hits.n_queries))
    for row, line in zip(values, lines, strict=True):
        for measure in line.measures:
            row += scores[measure]
        row /= len(line.measures) or 1
    return values
