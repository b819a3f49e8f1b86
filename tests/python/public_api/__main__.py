"""Records additions to the public interface, unless something in it has been broken."""

import sys

from .parts import PARTS, read, write
from .rules import breaches

present = {part: find() for part, find in PARTS.items()}
if broken := [line for part, facts in present.items() for line in breaches(read(part), facts)]:
    sys.exit("\n".join(["nothing is recorded, since programs would break:", *broken]))
for part, facts in present.items():
    print(f"{part}: {len(facts.items() - read(part).items())} new lines")
    write(part, facts)
