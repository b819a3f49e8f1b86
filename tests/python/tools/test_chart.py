"""The benchmark's chart."""

import runpy
from pathlib import Path
from xml.etree import ElementTree

draw = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "chart.py"))["draw"]


def test_bars_are_to_scale_and_of_the_fastest_peers():
    rows = [
        {"name": "a <b>: 3 x 4", "hotkiln": 1, "peers": {"p": 9, "q": 4}},
        {"name": "a <b>: 3 x 4, beside float16", "hotkiln": 1, "peers": {"p": 2, "q": 3}},
        {"name": "without float16", "hotkiln": 1, "peers": {"p": 2}},
    ]
    chart = ElementTree.fromstring(draw({"device": "R&D card", "rows": rows}))
    widths = [int(bar.get("width")) for bar in chart.findall("{*}rect")[-3:]]
    assert widths == [widths[0], 2 * widths[0], 4 * widths[0]]
    texts = [text.text for text in chart.findall("{*}text")]
    assert texts[-5:] == ["a <b>", "3 x 4", "1 ms", "2 ms, 2.0x", "4 ms, 4.0x"]
    assert draw({"device": "card", "rows": rows[2:]}) == ""
