"""Draws the k-NN and k-means rows of a benchmark's JSON as SVG. Alone: chart.py JSON > SVG"""

from __future__ import annotations

import json
import sys
from html import escape
from pathlib import Path
from typing import Any

BESIDE_FLOAT16 = ", beside float16"
WIDTH, LABELS, VALUES, BAR, GAP, TOP = 860, 330, 130, 12, 13, 66
SERIES = (
    ("hotkiln, float32, exact", "#d9480f"),
    ("fastest float16 peer", "#74a9cf"),
    ("fastest float32 peer", "#8a8f98"),
)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(content)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 1}" fill="{colour}"/>'


def times_of(report: dict[str, Any]) -> dict[str, tuple[float, float, float]]:
    """In the order of SERIES, for each row that has peers in both types."""
    rows = {row["name"]: row for row in report["rows"] if row["peers"]}
    return {
        name: (row["hotkiln"], min(half["peers"].values()), min(row["peers"].values()))
        for name, row in rows.items()
        if (half := rows.get(name + BESIDE_FLOAT16))
    }


def group(y: float, name: str, times: tuple[float, float, float]) -> list[str]:
    """Each group has its own scale."""
    title, _, shape = name.partition(": ")
    parts = [text(16, y + 14, title, ' font-weight="bold"'), text(16, y + 30, shape)]
    for i, (ms, (_, colour)) in enumerate(zip(times, SERIES, strict=True)):
        length = (WIDTH - LABELS - VALUES) * ms / max(times)
        value = f"{ms:.3g} ms" + (f", {ms / times[0]:.1f}x" if i else "")
        parts.append(box(LABELS, y + i * BAR, length, colour))
        parts.append(text(LABELS + length + 6, y + i * BAR + 10, value, ' font-size="11"'))
    return parts


def draw(report: dict[str, Any]) -> str:
    """Empty if the report has no such rows."""
    groups, step = times_of(report), len(SERIES) * BAR + GAP
    if not groups:
        return ""
    title = f"Time on an {report['device']}: shorter is faster"
    parts = [text(16, 24, title, ' font-size="16" font-weight="bold"')]
    for i, (label, colour) in enumerate(SERIES):
        parts += [box(16 + 200 * i, 38, BAR, colour), text(34 + 200 * i, 48, label)]
    for i, (name, times) in enumerate(groups.items()):
        parts += group(TOP + i * step, name, times)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {TOP + len(groups) * step}" '
        'font-family="sans-serif" font-size="12" fill="#222">\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    sys.stdout.write(draw(json.loads(Path(sys.argv[1]).read_text())))
