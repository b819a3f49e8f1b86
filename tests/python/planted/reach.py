"""Which built-in kernels the workloads compiled or loaded, from their debug logs.

A generated kernel is logged as the file that it is generated around, so one variant reaches it.
"""

import re
from pathlib import Path

KERNEL_SOURCES = Path(__file__).parents[3] / "kernel_src"
LOGGED_FILE = re.compile(r"hotkiln: (?:NVRTC ran on|found) (\S+\.cu) ")

# Any workload may copy with sweep/sweep.cu, so its namesake needs a file that runs with it.
WITNESSES = {"ops/sort/sweep.cu": "count_digits.cu"}


def unreached(logs, sm=90):
    """`logs` pairs workloads' names with their output. A log gives a file's name without its
    folder, so among namesakes the workload's name decides. Only sm_90 runs the group product."""
    logged = [(name, set(LOGGED_FILE.findall(log))) for name, log in logs]
    files = [path.relative_to(KERNEL_SOURCES) for path in KERNEL_SOURCES.rglob("*.cu")]
    for file in sorted(file for file in files if file.parts[0] != "check"):
        if file.name == "group_product.cu" and sm != 90:
            continue
        has_namesake = sum(other.name == file.name for other in files) > 1
        prefix = file.parent.name if has_namesake else ""
        needed = {file.name, WITNESSES.get(str(file), file.name)}
        if not any(name.startswith(prefix) and needed <= seen for name, seen in logged):
            yield str(file)
