"""Runs a PyCUDA program on hotkiln."""

from __future__ import annotations

import os
import runpy
import sys

from ._install import REDIRECT_FOLDER, install

USAGE = "usage: python -m hotkiln.pycuda (SCRIPT | -m MODULE) [ARGUMENT ...]"


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(f"{USAGE}\n\n{__doc__}")
        return
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(USAGE)
    if not is_module and not os.path.exists(sys.argv[0]):
        sys.exit(f"hotkiln.pycuda: there is no file {sys.argv[0]}")
    install()
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [REDIRECT_FOLDER, inherited]))
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    script_folder = os.path.dirname(os.path.realpath(sys.argv[0]))
    if sys.path[0] == os.getcwd():  # where -m put it
        del sys.path[0]
    sys.path.insert(0, script_folder)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
