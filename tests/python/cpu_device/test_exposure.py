"""Mistakes that a GPU exposes only now and then show every time."""

import time

import numpy as np
import pytest

import hotkiln as hk

pytestmark = pytest.mark.unchecked

POISON = -1
ONE_THREAD = {"grid": 1, "block": 1}


@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
def test_fresh_memory_is_poisoned_even_when_reused(memory):
    for _ in range(3):
        hk.zeros(1000, "float32", memory=memory).numpy()
        assert np.isnan(hk.empty(1000, "float32", memory=memory).numpy()).all()


@pytest.mark.parametrize(("name", "args"), [("read_fresh_shared", ()), ("read_fresh_local", (0,))])
def test_fresh_shared_and_local_memory_are_poisoned(kernels, name, args):
    out = np.zeros(1, np.float32)
    kernels[name](out, *args, 0, **ONE_THREAD)
    assert out == 1
    kernels[name](out, *args, 9, **ONE_THREAD)
    assert np.isnan(out)


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_the_host_sees_no_result_before_it_waits(kernels, memory):
    array = hk.zeros(1, "int32", memory=memory)
    view = array.numpy(copy=False)
    kernels["fill"](array, 5, **ONE_THREAD)
    done = hk.Event().record()
    time.sleep(0.02)
    assert not done.query()
    assert view == 0
    assert any(done.query() for _ in range(10))
    assert view == 5


def test_a_copy_from_pinned_memory_reads_it_late():
    pinned, target = hk.zeros(4, "int32", memory="pinned"), hk.empty(4, "int32")
    view = pinned.numpy(copy=False)
    target.assign(pinned)
    view[:] = 9
    assert target.numpy().tolist() == [9] * 4


@pytest.mark.parametrize(("with_wait", "expected"), [(False, 0), (True, 5)])
def test_a_missing_wait_between_streams_shows(kernels, with_wait, expected):
    """Arrays order their own uses, so this takes raw addresses."""
    passed, result = hk.zeros(1, "int32"), hk.empty(1, "int32")
    producer, consumer = hk.Stream(), hk.Stream()
    hk.synchronize()
    kernels["fill"](passed.address, 5, stream=producer, **ONE_THREAD)
    if with_wait:
        consumer.wait(producer)
    kernels["copy"](result, passed.address, stream=consumer, **ONE_THREAD)
    hk.synchronize()
    assert result.numpy() == expected


def test_a_missing_barrier_shows(kernels):
    out, expected = np.zeros(256, np.int32), np.arange(256)[::-1]
    kernels["reverse"](out, True, grid=1, block=256)
    assert (out == expected).all()
    kernels["reverse"](out, False, grid=1, block=256)
    assert POISON in out


@pytest.mark.parametrize(("with_wait", "expected"), [(False, POISON), (True, 5)])
def test_a_missing_wait_for_cp_async_shows(kernels, cpu, with_wait, expected):
    if cpu.sm < 80:
        pytest.skip("HOTKILN_ARCH names a GPU with no cp.async")
    out = np.zeros(1, np.int32)
    kernels["stage"](out, np.array([5], np.int32), with_wait, **ONE_THREAD)
    assert out == expected


def test_the_seed_decides_the_order_of_warps_and_blocks(run_on_cpu):
    code = """
        tickets = np.zeros((8, 8, 32), np.int32)
        kernels["take_tickets"](tickets, np.zeros(1, np.int32), grid=8, block=256)
        assert sorted(tickets.ravel()) == list(range(tickets.size))
        print(tickets[0, :, 0].argsort(), tickets[:, 0, 0].argsort(), sep="\\n")
    """
    first, again, other = (run_on_cpu(code, seed=s, threads=1).splitlines() for s in (1, 1, 2))
    assert first == again
    assert first[0] != other[0] and first[1] != other[1]
