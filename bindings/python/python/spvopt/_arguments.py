"""What callers pass, as the engine takes it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    # Python 3.10 has no name for what `memoryview` takes.
    Buffer = object


def as_bytes(module: Buffer) -> bytes:
    """Anything but `bytes` is copied, since another thread may change it once the GIL is free."""
    if isinstance(module, bytes):
        return module
    try:
        view = memoryview(module)
    except TypeError:
        given = type(module).__name__
        cause = f"expected the contents of a file, as bytes or another buffer, but got {given}"
        raise TypeError(cause) from None
    with view:
        return view.tobytes()


def as_flags(flags: Iterable[str]) -> tuple[str, ...]:
    if isinstance(flags, str):
        raise TypeError(f"flags are a list of strings, such as {flags.split()!r}")
    return tuple(flags)
