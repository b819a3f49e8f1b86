"""Array's methods, its text, its pickle, and the namespace's functions about dtypes."""

import itertools
import operator
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from array_cases import ALL, assert_close, assert_same, name_of, pairs, to_device
from hypothesis import given

import hotkiln as hk

FIXTURE = Path(__file__).with_name("arrays_format_1.pickle")
INNER = np.dtype([("tag", "S3"), ("weight", "f8")], align=True)
RECORD = np.dtype([("id", "i2"), ("inner", INNER), ("point", "f4", (2,))], align=True)
STORED_VALUES = [[0, 1, 2], [3, 4, 100]]
STORED_RECORDS = [(1, (b"abc", 0.5), (1, 2)), (-2, (b"d", 1e300), (3, 4))]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *((name, (0,)) for name in ("all", "any", "argmax", "argmin", "argsort", "cumprod")),
        *((name, (0,)) for name in ("cumsum", "max", "mean", "min", "prod", "std", "sum", "var")),
        ("clip", (0, 1)),
        ("conj", ()),
        ("compress", ([False, True], 1)),
        ("dot", (np.ones(2, np.float32),)),
        ("round", (1,)),
    ],
)
def test_methods_are_numpys(name, args):
    host = np.array([[1.57, -2], [0, 0.25], [4, 3]], np.float32)
    assert_close(getattr(hk.asarray(host), name)(*args), getattr(host, name)(*args))


def test_methods_that_work_in_place():
    x = hk.asarray(np.array([[3, 1, 2], [9, 8, 7]], np.float32))
    assert x[0].sort() is None
    x[1].partition(1)
    assert x.tolist() == [[1, 2, 3], [7, 8, 9]]
    x[:, 1].fill(5)
    assert x.tolist() == [[1, 5, 3], [7, 5, 9]]
    with pytest.raises(ValueError, match="one value"):
        x.fill([1, 2, 3])


def test_elements_become_python_values():
    x = hk.asarray([[1.5, 2.25], [-3.75, 4]])
    assert (x.item(2), x.item(0, 1), x.item((-1, -1)), x.T.item(-2)) == (-3.75, 2.25, 4, 2.25)
    assert (int(x[1, 0]), float(x[0, 0]), complex(x[1, 1]), round(x[0, 1])) == (-3, 1.5, 4, 2)
    assert (f"{x[0, 1]:.3f}", f"{x[0, 0]}", f"{x[0]}") == ("2.250", "1.5", "[1.5  2.25]")
    assert [row.tolist() for row in x] == x.tolist() == [[1.5, 2.25], [-3.75, 4]]
    assert 2.25 in x and 7 not in x
    assert "abc"[hk.asarray(np.uint8(1))] == "b"
    assert float(to_device(1.5, "bfloat16")) == 1.5
    assert x.to_device(x.device) is x
    for refused in (int, float, operator.index, "{:f}".format, lambda x: iter(x[0, 0])):
        with pytest.raises(TypeError):
            refused(x)


@pytest.mark.parametrize("shape", [(), (0, 3), (4, 5), (1001,), (2, 600), (7, 1, 6, 30)])
def test_text_is_numpys(shape):
    host = np.random.default_rng(0).normal(size=shape).astype(np.float32).T
    x = hk.asarray(host.T).T
    assert str(x) == str(host)
    assert np.array2string(host, separator=", ", prefix="Array(") in repr(x)


def test_text_fetches_only_the_edges():
    huge = hk.broadcast_to(hk.asarray(np.arange(10, dtype=np.float32)), (2**40, 10))
    assert str(huge) == str(np.broadcast_to(np.arange(10, dtype=np.float32), huge.shape))


@given(pairs(kind="special"))
def test_any_view_pickles(pair):
    for protocol in (2, 5):
        loaded = pickle.loads(pickle.dumps(pair.device, protocol))
        assert_same(loaded, pair.host)
        assert loaded.contiguous and not loaded.read_only


def stored_arrays():
    arrays = {name: to_device(np.array(STORED_VALUES), name) for name in ALL}
    return {**arrays, "record": hk.asarray(np.array(STORED_RECORDS, RECORD))}


@pytest.mark.parametrize("stored", [FIXTURE.read_bytes, lambda: pickle.dumps(stored_arrays())])
def test_every_dtype_loads_from_the_first_format_and_from_this_one(stored):
    loaded = pickle.loads(stored())
    records = loaded.pop("record").numpy()
    assert records.dtype == RECORD and (records == np.array(STORED_RECORDS, RECORD)).all()
    assert [name_of(x) for x in loaded.values()] == list(ALL)
    for name, x in loaded.items():
        assert x.tolist() == np.array(STORED_VALUES, bool if name == "bool" else int).tolist()


def test_a_pickle_names_one_public_function_and_loads_on_the_current_device():
    stored = pickle.dumps(stored_arrays(), 5)
    operations = [(op.name, argument) for op, argument, _ in pickletools.genops(stored)]
    assert [name for name, _ in operations if "GLOBAL" in name] == ["STACK_GLOBAL"]
    assert {"hotkiln", "unpickle_array"} <= {a for _, a in operations if isinstance(a, str)}
    with hk.Device("cpu") as cpu:
        assert pickle.loads(stored)["int8"].device is cpu


def test_a_newer_pickle_is_refused():
    with pytest.raises(ValueError, match="newer hotkiln"):
        hk.unpickle_array(2, "any state")


def test_dtype_functions_agree_with_numpy():
    names = [name for name in ALL if name != "bfloat16"]
    for a, b in itertools.product(names, names):
        assert hk.result_type(getattr(hk, a), b) == hk.promote_types(a, b) == np.promote_types(a, b)
        for casting in ("no", "safe", "same_kind", "unsafe"):
            assert hk.can_cast(a, b, casting) == np.can_cast(a, b, casting)
    assert hk.result_type(hk.zeros(1, "float16"), 1.0, 300) == hk.float16
    assert hk.result_type(hk.int8, 1j) == hk.complex128
    for name in ("float16", "float64", "complex64"):
        assert all(getattr(np.finfo(name), key) == v for key, v in vars(hk.finfo(name)).items())
    largest = hk.asarray(np.uint16(0x7F7F)).view(hk.bfloat16).item()
    assert (hk.finfo(hk.bfloat16).max, hk.iinfo(hk.zeros(1, "int8")).min) == (largest, -128)
    assert hk.isdtype(hk.bfloat16, ("bool", "real floating")) and not hk.isdtype(bool, "numeric")


def test_the_namespace_describes_itself():
    assert hk.zeros(1).__array_namespace__() is hk
    with pytest.raises(ValueError, match="api_version"):
        hk.zeros(1).__array_namespace__(api_version="1999.12")
    info = hk.__array_namespace_info__()
    assert set(info.dtypes(kind="real floating")) == {"float32", "float64"}
    assert info.default_dtypes()["indexing"] == hk.flatnonzero([1]).dtype
    assert info.default_device() in info.devices()
