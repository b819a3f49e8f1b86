"""Each kind of change that breaks a program is noticed, and each harmless one is allowed."""

import argparse
import importlib
import sys

import pytest

from . import c_headers, python_modules, settings
from .rules import breaches

HEADER = """
#include <stddef.h>
#include <stdint.h>
#define HK_MOST 32
enum { HK_LEAST = 2 };
typedef enum hk_side { HK_LEFT = 0, HK_RIGHT = 1 } hk_side;
typedef void (*hk_callback)(void *user);
typedef struct hk_pair { int32_t x; int32_t y; } hk_pair;
typedef struct hk_options { size_t struct_size; int32_t depth; } hk_options;
/* Only ever grows. */
typedef struct hk_info { int64_t size; } hk_info;
int32_t hk_copy(char *target, char *source);
"""

MODULE = """
from typing import NamedTuple
__all__ = ["Box", "Failure", "Pair", "scale"]
class Failure(ValueError): pass
class Pair(NamedTuple):
    first: int
class Box:
    def __init__(self, side):
        self.volume = side
    def open(self, wide=False): pass
    def __len__(self): return 0
def scale(x, /, factor, offset=0, *, out=None): pass
"""


def verdict(facts_of, text, before, after):
    """Also requires that the change shows, so that a harmless one has to be recorded."""
    assert text.count(before) == 1
    old, new = facts_of(text), facts_of(text.replace(before, after))
    assert old != new
    return "\n".join(breaches(old, new))


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ("hk_copy", "hk_move", "function hk_copy is gone"),
        ("char *target, char *source", "char *source, char *target", "function hk_copy was"),
        ("int32_t hk_copy", "int64_t hk_copy", "function hk_copy was"),
        ("(void *user)", "(int code, void *user)", "type hk_callback was"),
        ("HK_MOST 32", "HK_MOST 64", "constant HK_MOST was 32"),
        ("HK_LEAST = 2", "HK_LEAST = 1", "constant HK_LEAST was 2"),
        ("HK_RIGHT = 1", "HK_UP, HK_RIGHT", "HK_RIGHT was 1, and is 2"),
        ("int32_t x; int32_t y;", "int32_t y; int32_t x;", "hk_pair.x was int32_t at 0"),
        ("int32_t y;", "int32_t y; int32_t z;", "hk_pair.z is new, and its struct is final"),
        ("int32_t depth;", "int32_t depth; char flag;", "lies in the first 16 bytes"),
        ("int32_t depth;", "float depth;", "hk_options.depth was int32_t"),
        ("int32_t depth;", "int32_t depth; int64_t width;", None),
        ("int64_t size;", "int64_t size; char flag;", None),
        ("HK_RIGHT = 1", "HK_RIGHT = 1, HK_UP = 2", None),
        ("int32_t hk_copy", "void hk_clear(void); int32_t hk_copy", None),
    ],
)
def test_changes_to_a_header(tmp_path, before, after, complaint):
    def facts_of(text):
        (tmp_path / "api.h").write_text(text)
        return c_headers.declared([tmp_path / "api.h"], [tmp_path])

    found = verdict(facts_of, HEADER, before, after)
    assert complaint in found if complaint else not found


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        (', "scale"]', "]", "scale is gone"),
        ("factor,", "ratio,", "scale was"),
        ("offset=0", "offset=1", "scale was"),
        ("offset=0", "offset", "scale was"),
        ("offset=0, *,", "*, offset=0,", "scale was"),
        ("offset=0", "power=1, offset=0", "scale was"),
        ("/, factor", "factor, /", "scale was"),
        ("out=None", "out=None, axis", "scale was"),
        (", *, out=None", "", "scale was"),
        ("(ValueError)", "(Exception)", "Failure(ValueError) is gone"),
        ("first: int", "first: int; second: int", "Pair was tuple (first)"),
        ("self, side", "self, side, color", "Box was"),
        ("self.volume", "self.size", "Box.volume is gone"),
        ("wide=False", "wide=True", "Box.open was"),
        ("__len__", "__bool__", "Box.__len__ is gone"),
        ("x, /", "array, /", None),
        ("factor,", "factor=1,", None),
        ("offset=0", "offset=0, power=1", None),
        ("out=None", "axis=0, out=None", None),
        (", *, out", ", out", None),
    ],
)
def test_changes_to_a_module(tmp_path, monkeypatch, before, after, complaint):
    def facts_of(text):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "toy.py").write_text(text)
        monkeypatch.syspath_prepend(folder)
        importlib.import_module("toy")
        try:
            return python_modules.exported(["toy"])
        finally:
            del sys.modules["toy"]

    monkeypatch.setattr(python_modules, "PACKAGES", ("toy",))
    found = verdict(facts_of, MODULE, before, after)
    assert complaint in found if complaint else not found


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "tool --mode is gone"),
        ({"--mode": {"choices": ["a"]}}, "tool --mode = b is gone"),
        ({"--mode": {"action": "store_true"}}, "was optional value, and is optional flag"),
        ({"--mode": {"choices": ["a", "b"]}, "file": {}}, "older commands do not give it"),
        ({"--mode": {"choices": ["a", "b", "c"]}, "--quiet": {}}, None),
    ],
)
def test_changes_to_a_command(arguments, complaint):
    def facts_of(arguments):
        parser = argparse.ArgumentParser()
        for name, options in arguments.items():
            parser.add_argument(name, **options)
        return dict(settings.flags("tool", parser))

    found = "\n".join(breaches(facts_of({"--mode": {"choices": ["a", "b"]}}), facts_of(arguments)))
    assert complaint in found if complaint else not found
