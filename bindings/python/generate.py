"""Writes the C source of hotkiln._native: generate.py OUTPUT C_COMPILER INCLUDE_DIR..."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cffi

GLUE_HEADER = Path(__file__).parent / "glue" / "glue.h"
HEADERS_THAT_CFFI_KNOWS = ("stdbool.h", "stddef.h", "stdint.h")


def declarations(compiler: str, include_dirs: list[str]) -> str:
    """The public headers and the glue's, preprocessed into what cffi can parse."""
    with tempfile.TemporaryDirectory() as empty_headers:
        for name in HEADERS_THAT_CFFI_KNOWS:
            Path(empty_headers, name).touch()
        includes = [f"-I{folder}" for folder in (empty_headers, *include_dirs)]
        command = [compiler, "-E", "-P", "-nostdinc", "-DHK_API=", *includes, str(GLUE_HEADER)]
        return subprocess.check_output(command, text=True)


def main(output: str, compiler: str, *include_dirs: str) -> None:
    builder = cffi.FFI()
    builder.cdef(declarations(compiler, list(include_dirs)))
    builder.set_source("hotkiln._native", f'#include "{GLUE_HEADER.name}"')
    builder.emit_c_code(output)
    Path(output).touch()  # cffi leaves an unchanged file older than its inputs


if __name__ == "__main__":
    main(*sys.argv[1:])
