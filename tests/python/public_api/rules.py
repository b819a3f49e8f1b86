"""Which differences between two records of the interface would break a program."""

import ast
import re
from typing import NamedTuple

_SIGNATURE = r"(def|static def|class) ?(\(.*\))?"
_STRUCT = r"(\d+) bytes, (grows|final)"


def breaches(old: dict[str, str], new: dict[str, str]) -> list[str]:
    found = [f"{key} is gone" for key in old if key not in new]
    found += [
        f"{key} was {old[key]}, and is {new[key]}"
        for key in old
        if key in new and old[key] != new[key] and not _extends(old[key], new[key])
    ]
    return found + [
        f"{key} is new, and {reason}"
        for key in new
        if key not in old and (reason := _objection(key, new[key], old))
    ]


def _extends(old: str, new: str) -> bool:
    if (before := re.fullmatch(_STRUCT, old)) and (after := re.fullmatch(_STRUCT, new)):
        return before[2] == after[2] == "grows" and int(after[1]) > int(before[1])
    if (before := re.fullmatch(_SIGNATURE, old)) and (after := re.fullmatch(_SIGNATURE, new)):
        return before[1] == after[1] and _takes_all_calls(_parsed(before[2]), _parsed(after[2]))
    return (old, new) == ("attribute", "writable attribute")


def _objection(key: str, value: str, old: dict[str, str]) -> str | None:
    if value.startswith("required") and re.sub(r" (-.*|argument \d+)$", "", key) in old:
        return "older commands do not give it"
    struct = re.fullmatch(_STRUCT, old.get(key.partition(".")[0], ""))
    if struct and struct[2] == "final":
        return "its struct is final"
    if struct and int(value.rpartition(" at ")[2]) < int(struct[1]):
        return f"lies in the first {struct[1]} bytes, so struct_size cannot tell of it"
    return None


class _Signature(NamedTuple):
    places: list[str]  # the parameters that can go by position
    keywords: set[str]
    defaults: dict[str, str | None]  # of every parameter
    catch_alls: set[str]


def _parsed(text: str | None) -> _Signature:
    given = ast.parse(f"def f{text or '()'}: pass").body[0].args
    places = [each.arg for each in given.posonlyargs + given.args]
    keyword_only = [each.arg for each in given.kwonlyargs]
    values = [None] * (len(places) - len(given.defaults)) + given.defaults + given.kw_defaults
    defaults = {
        name: value and ast.unparse(value)
        for name, value in zip(places + keyword_only, values, strict=True)
    }
    catch_alls = {stars for stars, each in (("*", given.vararg), ("**", given.kwarg)) if each}
    return _Signature(
        places, {*places[len(given.posonlyargs) :], *keyword_only}, defaults, catch_alls
    )


def _takes_all_calls(old: _Signature, new: _Signature) -> bool:
    if len(new.places) < len(old.places) or old.keywords - new.keywords:
        return False
    if old.catch_alls - new.catch_alls:
        return False
    if "*" in old.catch_alls and len(new.places) > len(old.places):
        return False
    successors = {name: name for name in old.defaults}
    successors |= dict(zip(old.places, new.places, strict=False))
    if any(successors[name] != name for name in old.keywords):
        return False
    if any(old.defaults[name] not in (None, new.defaults[now]) for name, now in successors.items()):
        return False
    return all(new.defaults[name] for name in new.defaults.keys() - successors.values())
