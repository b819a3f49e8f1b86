"""What every Python test shares. Tests run on the default device, whichever that is."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import warnings

import hypothesis
import pytest

import hotkiln as hk

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

hypothesis.settings.register_profile(
    "hotkiln",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("hotkiln")


def pytest_configure(config):
    """Gives the run an empty disk cache, which pytest-xdist's workers inherit. tests/run has made
    one already, to share with the C tests."""
    # A shell's background job starts with SIGINT ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not hasattr(config, "workerinput") and "HOTKILN_TESTS_HAVE_CACHE" not in os.environ:
        cache = tempfile.mkdtemp(prefix="hotkiln-tests-")
        os.environ["HOTKILN_CACHE_DIR"] = cache
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))


def default_device():
    """Opens it without the warning about a missing GPU, which has a test of its own."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return hk.Device()


def pytest_runtest_setup(item):
    if default_device().kind != "gpu" and item.get_closest_marker("gpu"):
        pytest.skip("needs a GPU")
    if os.environ.get("HOTKILN_CHECKED") == "1" and item.get_closest_marker("unchecked"):
        pytest.skip("tests unchecked launches")


@pytest.fixture(scope="session")
def device():
    return default_device()


@pytest.fixture(scope="session")
def run_python():
    """Runs code in a new interpreter, on the tests' device, and returns the CompletedProcess.

    `env` adds to the environment, and a value of None removes a variable. With `check`, a status
    other than 0 fails the test.
    """

    def run(code, env=None, *, check=True, timeout=120, cwd=None):
        merged = {**os.environ, "HOTKILN_DEVICE": default_device().id, **(env or {})}
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        if check and result.returncode != 0:
            pytest.fail(f"status {result.returncode}\n{result.stdout}\n{result.stderr}")
        return result

    return run
