"""What checked mode must do with a bug, and with its twin. A shortfall is an AssertionError."""

from pathlib import Path

import hotkiln as hk

from .corpus import Scene, marked_lines


def provoke(case, *options):
    """Launches the bug. Gives its scene, and the fault that the launch itself raised, or None."""
    scene = Scene(case, *options, bug=True, checked=True)
    try:
        scene.launch()
    except hk.KernelFault as fault:
        return scene, fault
    return scene, None


def check_report(case, scene, fault):
    assert fault, "the launch raised nothing"
    expected = {"kernel": case.kernel, **scene.report}
    found = {name: getattr(fault, name) for name in expected}
    wrong = [
        f"{name} is {found[name]!r}, not {value!r}"
        for name, value in expected.items()
        if found[name] != value
    ]
    assert not wrong, f"{'; '.join(wrong)}, in: {fault}"
    assert fault.count >= 1
    _check_lines(case, fault)
    _check_message(case, fault)


def _chain(fault):
    lines = [(Path(at.file).name, at.line, (at.text or "").strip()) for at in fault.source]
    assert lines and lines[0][:2] == (Path(fault.file).name, fault.line), f"no source in: {fault}"
    return lines


def _check_lines(case, fault):
    marked = marked_lines(case.name)
    if fault.kind in ("race", "barrier"):
        assert fault.other, f"only one side is given in: {fault}"
        assert fault.other.thread != fault.thread
        found = sorted([_chain(fault)[0], _chain(fault.other)[0]])  # either may run first
        expected = sorted([marked["fault"], marked.get("other", marked["fault"])])
    else:
        found = _chain(fault)
        expected = [marked["fault"], *(marked[role] for role in sorted(marked) if "call" in role)]
    assert found == expected, f"the lines are {found}, not {expected}"
    for file, line, text in expected:
        assert f"{file}:{line}" in str(fault), f"line {line} is not in: {fault}"
        assert text.partition("//")[0].strip() in str(fault), f"{text!r} is not in: {fault}"


def _bytes(count):
    return f"{count} byte{'' if count == 1 else 's'}"


def _check_message(case, fault):
    phrases = [fault.kernel, fault.variable or ""]
    if fault.kind == "out_of_bounds":
        phrases += [f"out-of-bounds {fault.access} ", f" of {_bytes(fault.size)}"]
        miss = f"{_bytes(fault.offset + fault.size - fault.extent)} past the end of "
        if fault.offset < 0:
            miss = f"{_bytes(-fault.offset)} before the start of "
        if case.report.get("argument"):
            miss += f"{fault.variable} (argument {fault.argument}, {_bytes(fault.extent)})"
        phrases.append(f", {miss}")
    for phrase in phrases:
        assert phrase in str(fault), f"{phrase!r} is not in: {fault}"


def check_aftermath(case, scene):
    hk.synchronize()  # a fault is raised only once
    scene.check_other_data()
    if case.spared:
        scene.check_results()


def check_twin(case, *options, checked):
    scene = Scene(case, *options, bug=False, checked=checked)
    scene.launch()
    hk.synchronize()
    scene.check_results()
    scene.check_other_data()
