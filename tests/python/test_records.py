"""Results with named fields are values, and can gain a field."""

import pickle
from pathlib import Path

import pytest

import hotkiln as hk

LINE = hk.SourceLine(file="a.cu", line=3, text=None)


def test_a_record_is_a_value():
    same = pickle.loads(pickle.dumps(LINE))
    assert same == LINE and hash(same) == hash(LINE)
    assert hk.SourceLine(file="a.cu", line=4, text=None) != LINE
    assert repr(LINE) == "SourceLine(file='a.cu', line=3, text=None)"


def test_a_record_is_read_only():
    with pytest.raises(AttributeError, match="read-only"):
        LINE.line = 4
    with pytest.raises(AttributeError, match="read-only"):
        del LINE.line


def test_no_program_can_depend_on_the_count_of_fields(device):
    with pytest.raises(TypeError):
        tuple(device.memory_stats())
    with pytest.raises(TypeError):
        hk.SourceLine("a.cu", 3, None)


@pytest.mark.parametrize("fields", [{"file": "a.cu"}, {**vars(LINE), "column": 1}])
def test_missing_and_unknown_fields_are_refused(fields):
    with pytest.raises(TypeError, match="takes the keywords file, line, text"):
        hk.SourceLine(**fields)


def test_an_older_pickle_gets_the_default_of_a_new_field(monkeypatch):
    class Grown(hk.SourceLine):
        column: int | None = None

    stored = pickle.dumps(LINE)
    monkeypatch.setattr(hk, "SourceLine", Grown)
    assert pickle.loads(stored) == Grown(file="a.cu", line=3, text=None, column=None)


def test_stored_results_open(device):
    stored = pickle.loads(Path(__file__).with_name("results_format_1.pickle").read_bytes())
    assert stored["timing"].median_ms == 2
    assert stored["fault"].source == (LINE,) and stored["fault"].line == 3
    assert stored["selection"].values.tolist() == [7]
    trial = stored["trial"]
    assert (trial.time_ms, trial.rejection, trial.variant.TILE) == (0.5, None, 16)
    assert str(trial.variant) == "TILE=16, block=64, grid=(2, 3)"


@pytest.mark.parametrize("result", [hk.TunedKernel, hk.TuningVariant])
def test_only_the_tuner_makes_its_results(result):
    with pytest.raises(TypeError, match="from hotkiln.autotune"):
        result()
