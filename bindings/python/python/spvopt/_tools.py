"""What the package does with a module besides optimizing it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from . import _native
from ._arguments import Buffer, as_bytes, as_flags
from ._errors import Error, warn, warnings_of


class Verdict(NamedTuple):
    """What `verify` found. It is true only if the outcome is "same"."""

    outcome: Literal["same", "different", "inconclusive"]
    reason: str
    """Where the modules differ, or why they could not be compared."""

    def __bool__(self) -> bool:
        return self.outcome == "same"


def validate(module: Buffer, flags: Iterable[str] = ()) -> None:
    """Raises the module's first fault. The flags are those of `spvopt validate`, as `--full`."""
    for fault in _faults(module, flags, finds_all=False):
        raise fault


def faults(module: Buffer, flags: Iterable[str] = ()) -> list[Error]:
    """As `validate`, but returns up to 100 faults. A valid module has none."""
    return _faults(module, flags, finds_all=True)


def _faults(module: Buffer, flags: Iterable[str], finds_all: bool) -> list[Error]:
    found, notices = _native.validate(as_bytes(module), as_flags(flags), finds_all)
    warn(warnings_of(notices))
    return found


def verify(before: Buffer, after: Buffer) -> Verdict:
    """Runs two modules on the same seeded inputs, and compares what they do."""
    return Verdict(*_native.verify(as_bytes(before), as_bytes(after)))


def assemble(text: str | Buffer, flags: Iterable[str] = ()) -> bytes:
    """Assembles text in the syntax of spirv-as, as `spvopt asm` does. It is not validated."""
    source = text.encode() if isinstance(text, str) else as_bytes(text)
    return _native.assemble(source, as_flags(flags))


def disassemble(module: Buffer, flags: Iterable[str] = ()) -> str:
    """The text of a module, as `spvopt dis` prints it. It need not be valid."""
    return _native.disassemble(as_bytes(module), as_flags(flags))
