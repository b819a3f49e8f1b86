"""The benchmark's reading of hardware counters."""

import runpy
from pathlib import Path

counter_log = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "counter_log.py"))


def line(*cells):
    return ",".join(f'"{cell}"' for cell in cells)


def test_launches_are_summed_by_row_and_kernel_and_weighted_by_time():
    mark = line(counter_log["MARK"], "2,000", 0, 0, 0, 0)
    log = [
        "==PROF== Connected to process 1",
        line("Kernel Name", counter_log["DURATION"], *counter_log["BUSY"].values()),
        line("", "ns", "%", "%", "%", "%"),
        mark,
        line("pack(int, float *)", "1,000,000", 0, 10, 20, 90),
        line("filter(int)", "1,000,000", 20, 40, 8, 4),
        line("filter(int)", "3,000,000", 80, 40, 0, 4),
        mark,
    ]
    longest = "80% in filter (tensor 65%, issue 40%, L2 2%, memory 4%)"
    shortest = "20% in pack (tensor 0%, issue 10%, L2 20%, memory 90%)"
    assert counter_log["summaries"](log) == [(5, f"{longest}; {shortest}"), (0, "no kernel")]
