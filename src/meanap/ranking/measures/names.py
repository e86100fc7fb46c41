"""From the ways people spell measures to the measures."""

import re
from collections.abc import Iterable
from typing import Any

from meanap.core.errors import InputError, quote, suggestion
from meanap.ranking.measures import registry
from meanap.ranking.measures.definition import Definition, Measure

# Spellings of trec_eval, ranx, ir_measures and common use, as `registry.plain` leaves them.
ALIASES = {
    "map": "AP", "mapcut": "AP", "averageprecision": "AP", "meanaverageprecision": "AP",
    "11ptavg": "AP(interp=11)", "gmmap": "GMAP", "iprecatrecall": "IPrec",
    "mrr": "RR", "reciprank": "RR", "reciprocalrank": "RR",
    "hitrate": "Success", "hr": "Success", "hit": "Success",
    "precision": "P", "prec": "P", "setp": "P", "recall": "R", "setr": "R", "setrecall": "R",
    "f": "F1", "setf": "F1", "rprecision": "Rprec", "qmeasure": "Q",
    "ndcgcut": "nDCG", "ndcgburges": "nDCG(gain=exp)", "dcgburges": "DCG(gain=exp)",
    "relativep": "RelP", "setrelativep": "RelP", "setrelp": "RelP", "setmap": "SetAP",
    "rprecmult": "Rprec", "unj": "Unjudged", "numnonreljudgedret": "NumNonrelRet",
}  # fmt: skip
# In trec_eval's spellings of these, the number is a parameter and no cutoff.
NUMBERED = {"rprecmult": "mult", "setf": "weight"}
# The objects of ir_measures stand for what its providers compute.
PROVIDED: dict[str, dict[str, Any]] = {"ERR": {"max": 4}, "IPrec": {"rule": "trec9"}}

_NUMBER = r"[0-9]+\.?[0-9]*|\.[0-9]+"
_FULL = re.compile(r"(?P<family>[\w-]+)(?:\((?P<inside>[^()]*)\))?(?:@(?P<k>[^@()]+))?")
# map_cut.10, P_10, recall_at_5, and ranx's relevance level in map-l2.
_JOINED_CUTOFF = re.compile(rf"(?P<family>[\w-]+?)(?:_at_|[._])(?P<k>{_NUMBER})")
_LEVEL = re.compile(r"(?P<rest>.+)-l(?P<rel>[0-9]+)")
_COMMAS = re.compile(r",(?![^(]*\))")
_PARAMETER = re.compile(r"(?:[^,{]|\{[^{}]*\}?)+")
MAX_NAME_LENGTH = 1000


def parse_measure(spelling: Any) -> Measure:
    """One measure, from a name, a function of the hits, or an object that prints as a name.

    >>> [parse_measure(name) for name in ("map", "ndcg_cut.10", "MAP(norm=min, rel=2)@10")]
    [AP, nDCG@10, AP(norm=min,rel=2)@10]
    """
    if isinstance(spelling, Measure):
        return spelling
    if hasattr(spelling, "SUPPORTED_PARAMS"):
        return parse_measure(str(spelling)).changed(**PROVIDED.get(spelling.NAME, {}))
    if callable(spelling) and hasattr(spelling, "__name__"):
        known = [d for d in registry.definitions().values() if d.function is spelling]
        return (known[0] if known else registry.define(spelling, None, False))()
    text = "".join(str(spelling).split())[:MAX_NAME_LENGTH]
    if level := _LEVEL.fullmatch(text):
        return parse_measure(level["rest"]).changed(rel=level["rel"])
    if (full := _FULL.fullmatch(text)) and (found := _family(full["family"])):
        definition, parameters = found
        parameters |= _parameters(full["inside"] or "", text)
        definition = _from_ir_measures(full["family"], parameters) or definition
        return definition(full["k"], **parameters)
    if (joined := _JOINED_CUTOFF.fullmatch(text)) and (found := _family(joined["family"])):
        definition, parameters = found
        if definition.name == "RBP":
            return definition(p="0." + joined["k"].removeprefix("0."))
        if numbered := NUMBERED.get(registry.plain(joined["family"])):
            return definition(**{numbered: joined["k"]})
        return definition(joined["k"], **parameters)
    raise _unknown(text)


def parse_measures(spellings: Any) -> list[Measure]:
    """Distinct measures from one spelling or several; by default the usual five.

    >>> parse_measures("AP, P.5,10")
    [AP, P@5, P@10]
    """
    if spellings is None:
        spellings = registry.DEFAULT
    if isinstance(spellings, set | frozenset):
        spellings = sorted(spellings, key=str)
    if isinstance(spellings, str) or not isinstance(spellings, Iterable):
        spellings = [spellings]
    measures: list[Measure] = []
    for spelling in spellings:
        for index, part in enumerate(
            _COMMAS.split(spelling) if isinstance(spelling, str) else [spelling]
        ):
            another_cutoff = index and re.fullmatch(_NUMBER, part.strip())
            measures.append(measures[-1].changed(k=part) if another_cutoff else parse_measure(part))
    if not measures:
        raise InputError("No measure was given. Name at least one, such as AP.")
    return list({str(measure): measure for measure in measures}.values())


def _family(name: str) -> tuple[Definition, dict[str, Any]] | None:
    name = registry.plain(name)
    if definition := registry.definitions().get(name):
        return definition, {}
    if name in ALIASES:
        family, _, inside = ALIASES[name].rstrip(")").partition("(")
        return registry.built_in(family), _parameters(inside, name)
    return None


def _from_ir_measures(family: str, given: dict[str, Any]) -> Definition | None:
    """Rename the parameters of ir_measures in place, and give the family if they change it."""
    name = registry.plain(family)
    if name == "numret" and "rel" in given:
        return registry.built_in("NumRelRet")
    if name == "setp" and given.get("relative", "").lower() in ("true", "false"):
        return registry.built_in("RelP" if given.pop("relative").lower() == "true" else "P")
    if name == "setf" and "beta" in given:
        given["weight"] = given.pop("beta")
    elif name == "ndcg" and given.get("dcg") in ("log2", "exp-log2"):
        given["gain"] = "linear" if given.pop("dcg") == "log2" else "exp"
    return None


def _parameters(inside: str, text: str) -> dict[str, Any]:
    pairs = [pair.partition("=") for pair in _PARAMETER.findall(inside)]
    parameters = {name.lower(): value.strip("'\"") for name, _, value in pairs}
    if (
        len(parameters) < len(pairs)
        or not all(parameters.values())
        or {"k", "self"} & {*parameters}
    ):
        raise InputError(f"Cannot read {quote(text)}. Write a measure as in AP(rel=2,norm=min)@10.")
    return parameters


def _unknown(text: str) -> InputError:
    family, cutoff = re.fullmatch(r"(.*?)[@._]?([0-9]*)", text).groups()  # type: ignore[union-attr]
    known = [d.label or d.name for d in registry.definitions().values()]
    names = [*known, "AP", "RR", "precision", "recall", "recip_rank", "ndcg_cut", "map_cut"]
    hint = suggestion(family.partition("(")[0], names)
    if hint and cutoff:
        hint = f"{hint[:-1]}@{cutoff}?"
    return InputError(f"There is no measure {quote(text)}.{hint} `meanap measures` lists them all.")
