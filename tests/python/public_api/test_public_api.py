"""The public interface is the recorded one, so programs written for any release still work."""

import importlib
import inspect
import pickle

import pytest

from . import parts, python_modules
from .rules import breaches

NEEDS = {"hotkiln.dask": "distributed", "hotkiln.estimators": "sklearn"}
OWN_MODULES = ["hotkiln.linalg", "hotkiln.random", *NEEDS, "libKMCUDA"]


@pytest.mark.parametrize("part", parts.PARTS)
def test_the_interface_is_as_recorded(part):
    if part in NEEDS:
        pytest.importorskip(NEEDS[part])
    recorded, present = parts.read(part), parts.PARTS[part]()
    if broken := breaches(recorded, present):
        pytest.fail("\n".join(["programs would break:", *broken]), pytrace=False)
    if new := sorted(present.items() - recorded.items()):
        advice = "if these are to stay for good, run tests/record-api:"
        pytest.fail("\n".join([advice, *map(": ".join, new)]), pytrace=False)


def test_every_record_and_every_public_module_has_its_part():
    assert {path.stem for path in parts.RECORDED.iterdir()} == set(parts.PARTS)
    recorded = {key for part in parts.PARTS for key in parts.read(part)}
    for package in python_modules.PACKAGES:
        assert set(python_modules.public_modules(package)) <= recorded


@pytest.mark.parametrize("name", OWN_MODULES)
def test_a_module_shows_only_what_it_exports(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    module = importlib.import_module(name)
    assert {each for each in vars(module) if not each.startswith("_")} == set(module.__all__)


@pytest.mark.parametrize("name", ["hotkiln", *OWN_MODULES])
def test_pickles_hold_no_private_path(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    module = importlib.import_module(name)
    exported = [getattr(module, each) for each in module.__all__]
    named = [each for each in exported if inspect.isclass(each) or inspect.isfunction(each)]
    assert named and [each for each in named if b"._" in pickle.dumps(each, protocol=0)] == []


def test_the_manual_has_every_variable_of_hotkiln():
    page = (parts.ROOT / "docs" / "installing.md").read_text(encoding="utf-8")
    own = [name for name in parts.variables() if name.startswith("HOTKILN_")]
    assert own and [name for name in own if f"`{name}`" not in page] == []
