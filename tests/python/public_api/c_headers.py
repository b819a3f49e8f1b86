"""What C headers declare. The compiler gives the offsets, sizes and values."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

CC = os.environ.get("CC", "cc")
STANDARD_HEADERS = ("stdbool.h", "stddef.h", "stdint.h")

# A name, a format for printf, and its arguments.
Fact = tuple[str, str, list[str]]


def declared(headers: list[Path], folders: list[Path]) -> dict[str, str]:
    """`headers` lie under `folders`, which are searched for includes."""
    includes = [f"-I{folder}" for folder in folders]
    source = "".join(f'#include "{header}"\n' for header in headers)
    texts = [header.read_text(encoding="utf-8") for header in headers]
    with tempfile.TemporaryDirectory() as scratch:
        for name in STANDARD_HEADERS:
            Path(scratch, name).touch()
        options = ["-E", "-P", "-nostdinc", "-DHK_API=", f"-I{scratch}", *includes]
        code = _output([CC, *options, "-xc", "-"], source)
        growing = {name for text in texts for name in _said_to_grow(text)}
        facts = [fact for text in texts for fact in _macros(text)]
        facts += [fact for text in _statements(code) for fact in _facts_of(text, growing)]
        values = _printed(facts, source, includes, Path(scratch, "program"))
    found = {fact[0]: value for fact, value in zip(facts, values, strict=True)}
    for header, text in zip(headers, texts, strict=True):
        folder = next(folder for folder in folders if folder in header.parents)
        found[f"header {header.relative_to(folder)}"] = "can be included"
        found |= {f"C++ constant {n}": t for t, n in re.findall(r"\nconst (std::.*) (\w+) =", text)}
    return found


def _output(command: list[str | Path], text: str = "") -> str:
    return subprocess.check_output(command, input=text, text=True)


def _printed(facts: list[Fact], source: str, includes: list[str], program: Path) -> list[str]:
    calls = [
        f'printf("{form}\\n"{"".join(f", (long long)({value})" for value in values)});'
        for _, form, values in facts
    ]
    main = "#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n" + "\n".join(calls) + "}"
    _output([CC, "-std=c11", *includes, "-xc", "-", "-o", program], source + main)
    return _output([program]).splitlines()


def _said_to_grow(text: str) -> list[str]:
    return re.findall(r"Only[\s*]+ever[\s*]+grows\.\s*\*/\ntypedef struct (\w+)", text)


def _macros(text: str) -> Iterator[Fact]:
    """Include guards have no body."""
    pattern = r"^#define (?!HK_API\b)(\w+)(\(.*?\))? +(\S.*)"
    for name, parameters, body in re.findall(pattern, text.replace("\\\n", ""), re.MULTILINE):
        if parameters:
            yield f"macro {name}{parameters}", body, []
        else:
            yield f"constant {name}", "%lld", [name]


def _statements(code: str) -> Iterator[str]:
    """Those outside any braces, each on one line."""
    statement = ""
    for piece in code.split(";")[:-1]:
        statement += piece
        if statement.count("{") > statement.count("}"):
            statement += ";"
        else:
            yield re.sub(r"(?<=[(*]) | (?=[),])", "", " ".join(statement.split()))
            statement = ""


def _facts_of(statement: str, growing: set[str]) -> Iterator[Fact]:
    if found := re.fullmatch(r"typedef enum ?\w* \{(.*)\} (\w+)", statement):
        body, name = found.groups()
        yield f"enum {name}", "%lld bytes", [f"sizeof({name})"]
        for enumerator in _enumerators(body):
            yield f"enum {name}.{enumerator}", "%lld", [enumerator]
    elif found := re.fullmatch(r"enum ?\{(.*)\}", statement):
        yield from ((f"constant {name}", "%lld", [name]) for name in _enumerators(found[1]))
    elif found := re.fullmatch(r"typedef struct ?\w* \{(.*)\} (\w+)", statement):
        body, name = found.groups()
        grows = name in growing or body.startswith(" size_t struct_size;")
        yield f"struct {name}", f"%lld bytes, {'grows' if grows else 'final'}", [f"sizeof({name})"]
        for member, kind in _members(body):
            yield f"struct {name}.{member}", f"{kind} at %lld", [f"offsetof({name}, {member})"]
    elif found := re.fullmatch(r"typedef (.*\(\*)(\w+)(\).*)|typedef (.*?) ?(\w+)", statement):
        yield f"type {found[2] or found[5]}", found[4] or found[1] + found[3], []
    elif found := re.fullmatch(r"([\w *]*?)(\w+)(\(.*\))", statement):
        yield f"function {found[2]}", f"{found[3]} -> {found[1].strip()}", []
    else:
        raise ValueError(f"this kind of declaration cannot be recorded yet: {statement}")


def _enumerators(body: str) -> list[str]:
    return re.findall(r"(?:^|,) ?(\w+)", body)


def _members(body: str) -> Iterator[tuple[str, str]]:
    for statement in _statements(body):
        if found := re.fullmatch(r"(?:union|struct) \{(.*)\} (\w+)", statement):
            yield from ((f"{found[2]}.{name}", kind) for name, kind in _members(found[1]))
        elif found := re.fullmatch(r"([\w *]*?) ?(\w+)((?:\[\w+\])*)", statement):
            yield found[2], found[1] + found[3]
        else:
            raise ValueError(f"this kind of member cannot be recorded yet: {statement}")
