"""Output, interrupts, threads and settings."""

import concurrent.futures

import numpy as np
import pytest

import hotkiln as hk

CTRL_C = """
        import os, signal, threading, warnings
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt(work):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    work()
                except KeyboardInterrupt:
                    print("stopped")
                hk.Event()  # any call passes on the warnings that are still waiting
            print(*(warning.message for warning in caught))
"""


@pytest.mark.unchecked
def test_printf_formats_as_c_does(kernels, capsys):
    kernels["print_formats"](hk.asarray(np.frombuffer(b"name\0", np.int8)), grid=1, block=1)
    assert capsys.readouterr().out == ""
    hk.synchronize()
    expected = "-7     8 0xff -1099511627776 z|ab  |name|0.500 1.000000e+100 1e-05 %\n"
    assert capsys.readouterr().out == expected


def test_every_thread_prints_a_whole_line(kernels, capsys):
    kernels["print_ranks"](grid=9, block=50)
    hk.synchronize()
    assert sorted(capsys.readouterr().out.splitlines()) == sorted(f"rank {i}" for i in range(450))


@pytest.mark.unchecked
def test_what_was_printed_before_a_fault_arrives(kernels, capsys):
    kernels["print_then_fault"](None, grid=1, block=1)
    with pytest.raises(hk.KernelFault):
        hk.synchronize()
    assert capsys.readouterr().out == "last words\n"


@pytest.mark.unchecked
def test_ctrl_c_stops_a_runaway_kernel_and_keeps_other_work(run_on_cpu):
    code = """
        flag, out = hk.zeros(1, "int32"), hk.empty(2, "int32")
        for _ in range(4):
            kernels["spin"](flag, grid=8, block=64)
        kernels["fill"](out, 6, grid=1, block=2)
        interrupt(hk.synchronize)
        print(out.numpy())
        kernels["spin"](flag, grid=1, block=1)  # and leaving does not wait for this one
    """
    stopped, warning, result = run_on_cpu(CTRL_C + code).splitlines()
    assert (stopped, result) == ("stopped", "[6 6]")
    assert "of spin was" in warning and "3 more" in warning and "incomplete" in warning


def test_ctrl_c_stops_a_loop_that_never_waits(run_on_cpu):
    code = """
        flag = hk.zeros(1, "int32")
        def launch_for_ever():
            while True:
                kernels["spin"](flag, grid=1, block=1)
        interrupt(launch_for_ever)
        print(flag.numpy())
    """
    lines = run_on_cpu(CTRL_C + code).splitlines()
    assert (lines[0], lines[-1]) == ("stopped", "[0]")


@pytest.mark.unchecked
def test_a_signal_handler_may_free_arrays_while_a_kernel_runs(run_on_cpu):
    code = """
        import signal
        flag = hk.zeros(1, "int32", memory="pinned")
        view = flag.numpy(copy=False)
        garbage = [hk.zeros(9, memory=memory) for memory in ("device", "pinned", "managed")]
        garbage += [hk.Stream(), hk.Event().record(), hk.Module.from_image(kernels.image)]
        def handler(*_):
            garbage.clear()
            view[0] = 1
        signal.signal(signal.SIGALRM, handler)
        kernels["spin"](flag, grid=1, block=1)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        hk.synchronize()
        print(len(garbage))
    """
    assert run_on_cpu(code) == "0\n"


def test_threads_share_the_device(kernels, cpu):
    def work(own_stream):
        with hk.Stream(device=cpu) if own_stream else cpu:
            total = hk.zeros(1, "int32")
            for _ in range(1500):
                kernels["count"](total, grid=1, block=2)
            return total.numpy().item()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [False, False, True, True])) == [3000] * 4


def test_several_devices_have_memory_of_their_own(run_on_cpu):
    code = """
        print(*(device for device in hk.devices() if device.kind == "cpu"))
        here = hk.asarray(np.arange(4, dtype=np.int32))
        with hk.Device("cpu:2"):
            copy = hk.Module.from_image(kernels.image)["copy"]
            there = hk.zeros(4, "int32")
            try:
                copy(there, here.address, grid=1, block=4)
                there.numpy()
            except hk.KernelFault as fault:
                print(fault.kernel, "faulted")
            copy(there, hk.asarray(here, device="cpu:2"), grid=1, block=4)
            print(there.device, there.numpy())
    """
    expected = ["cpu:0 cpu:1 cpu:2", "copy faulted", "cpu:2 [0 1 2 3]"]
    assert run_on_cpu(code, devices=3).splitlines() == expected


@pytest.mark.parametrize("pools", [0, 1])
def test_a_small_device_runs_out_of_memory_and_works_on(run_on_cpu, pools):
    code = """
        print(hk.Device().total_memory, hk.Device().memory_pools)
        for _ in range(20):
            hk.zeros(600_000, "uint8")
        held = hk.zeros(600_000, "uint8")
        try:
            hk.zeros(600_000, "uint8")
        except hk.OutOfMemoryError:
            print("full")
        del held
        print(hk.zeros(900_000, "uint8").numpy().any())
    """
    output = run_on_cpu(code, memory=10**6, pools=pools)
    assert output.splitlines() == [f"1000000 {bool(pools)}", "full", "False"]


def test_a_bad_setting_is_named(run_python):
    code = "import hotkiln; hotkiln.Device('cpu')"
    result = run_python(code, {"HOTKILN_CPU_THREADS": "many"}, check=False)
    assert 'ValueError: HOTKILN_CPU_THREADS is "many"' in result.stderr
