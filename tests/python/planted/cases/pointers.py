import numpy as np

import hotkiln as hk

from ..corpus import planted_in, ramp, read, write

case = planted_in("pointers.cu")


@case(read(4, "global", "source", 1, kind="use_after_free", count=32), kernel="copy")
def use_after_free(s):
    """A raw address outlives its array."""
    x = ramp(32)
    target = s.output(x)
    source = hk.asarray(x) if s.bug else s.input(x)  # last, so that nothing takes its place
    s.call(source.address, target, block=32)
    del source
    hk.synchronize()


@case(write(4, "global", "target", 2, kind="invalid_address", count=32), kernel="copy")
def wild_pointer(s):
    """An address loses its upper bits."""
    x = ramp(32)
    address = s.output(x).address
    s.call(s.input(x), address & 0xFFFFF | 0x100000 if s.bug else address, block=32)


@case(read(4, "global", "bias", 2, kind="invalid_address", count=32))
def optional_bias(s):
    """An optional argument is null, and is read."""
    x = ramp(32)
    s.call(s.input(x), None, s.output(x), block=32)


@case(read(8, ..., kind="invalid_address", count=1))
def list_end(s):
    """A linked list is followed to its null end."""
    node = np.dtype([("next", "u8"), ("value", "i8")])
    head = None
    for value in (30, 20, 10):
        head = s.input(np.array([(head.address if head is not None else 0, value)], node))
    s.call(head, 3, s.output([30], "i8"), block=1)


@case(write(4, "global", extent=200, offset=200, thread=18, block=1, count=14), spared=True)
def pointer_in_struct(s):
    """A pointer in a by-value struct is overrun."""
    data = s.output(np.arange(50, dtype="i4"))
    s.call(np.array((data.address, 50), [("data", "u8"), ("size", "i8")]), grid=2, block=32)


@case(read(4, "global", extent=20, offset=20, thread=5, block=1, count=3))
def ragged_rows(s):
    """A short row in an array of pointers is overrun."""
    rows = [ramp(8), ramp(5), ramp(8)]
    addresses = np.array([s.input(row).address for row in rows], "u8")
    lengths = np.array([len(row) for row in rows], "i4")
    padded = s.output([np.pad(row, (0, 8 - len(row))) for row in rows])
    s.call(s.input(addresses), s.input(lengths), padded, grid=3, block=8)


@case(write(4, "global", "back", 2, extent=96, offset=96, thread=24, count=16))
def swapped_buffers(s):
    """Two buffers are swapped in a loop, and one is too short."""
    front = s.output(np.repeat([2, 0], [24, 8]), "f4", initial=0)
    s.call(front, s.output(np.full(24, 3, "f4")), 24, 4, block=32)


@case(read(4, "global", "second", 3, extent=48, offset=80, thread=20, count=12))
def selected_source(s):
    """A pointer is selected at run time, and indexed as the other one."""
    x = ramp(32, dtype="i4")
    s.call(s.input(x[:20]), 20, s.input(x[20:]), s.output(x), block=32)


@case(write(4, "global", extent=96, offset=96, thread=3, count=1), spared=True)
def called_function(s):
    """A __noinline__ function overruns a global array."""
    s.call(s.output(np.zeros((4, 6), "f4")), 6, block=4)


@case(write(4, "shared", extent=64, offset=64, count=1), spared=True)
def called_on_shared(s):
    """A __noinline__ function overruns a shared array, by a generic pointer."""
    s.call(s.output(np.zeros(16, "f4")), 16, block=16)


@case(read(4, "global", "image", 1, extent=128, offset=128, thread=(0, 3), count=8))
def inlined_chain(s):
    """An overrun is three inlined calls deep, in a header."""
    image = ramp(4, 8)
    s.call(s.input(image), 4, 8, s.output(np.pad(image[1:], [(0, 1), (0, 0)])), block=(8, 4))


@case(write(4, "global", None, extent=40, offset=40, count=1), spared=True)
def heap_block(s):
    """A block from the device's malloc is overrun."""
    s.call(10, 9, s.output([81], "i4"), block=1)


@case(read(8, ..., kind="invalid_address"))
def null_object(s):
    """A virtual method is called on a null object."""
    x = ramp(32)
    s.call(None, s.input(x), s.output(x), block=32)
