"""What is past a limit is refused at once. The checks are the same on every device, and NVIDIA's
driver cannot work under a cap on addresses, so they run on the CPU device."""

import json
import re
from pathlib import Path

from past_limits import CASES

AT_ONCE = 3  # seconds of CPU, which leaves time to compile a kernel


def test_each_case_is_refused_with_little_memory_and_time(run_python, tmp_path):
    code = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import past_limits
        past_limits.main()
    """
    env = {"HOTKILN_DEVICE": "cpu", "HOTKILN_CPU_THREADS": 2, "MALLOC_ARENA_MAX": 1}
    *rows, last = map(json.loads, run_python(code, env, cwd=tmp_path).stdout.splitlines())
    assert [case for case, _, _ in rows] == list(CASES)
    assert not {case: end for case, end, _ in rows if not re.search(CASES[case], end, re.DOTALL)}
    assert not {case: seconds for case, _, seconds in rows if seconds > AT_ONCE}
    assert last[1] == "[0.0, 0.0, 0.0, 0.0]"
