"""Exceptions and warnings. Each class is named after a kind that the engine reports."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(Exception):
    """Why a call failed. The text names the place and the cause; the caller knows the file.

    The attributes give the place as data. Each is None where it is not known.
    """

    word_offset: int | None = None
    """Where the instruction at fault starts, in words from the start of the header."""
    id: int | None = None
    """The result id of the instruction at fault."""
    stage: int | None = None
    """The index of the module at fault among the stages of a pipeline."""
    vuid: str | None = None
    """Vulkan's name for the rule that is broken."""
    line: int | None = None
    """The line in the text given to `assemble`, from one."""
    column: int | None = None
    """The column in that line, from one."""
    source_file: str | None = None
    """The file that the module's debug information gives the instruction at fault."""
    source_line: int | None = None
    """The line in that file."""


class UsageError(Error, ValueError):
    """A flag or value that is unknown or does not fit."""


class MalformedError(Error, ValueError):
    """The input cannot be read as SPIR-V."""


class InvalidError(Error, ValueError):
    """The input breaks a rule of SPIR-V or of the target environment."""


class UnsupportedError(Error):
    """The module is valid, but what was asked cannot be done to it."""


class LimitError(Error):
    """The module is past a stated limit."""


class DifferentError(Error):
    """`--verify` found that the output runs differently from the input."""


class InternalError(Error):
    """A fault in spvopt."""


class SpvoptWarning(UserWarning):
    """Something that a call left undone, though it succeeded."""


class UnknownWarning(SpvoptWarning):
    """The module uses something that spvopt does not know, and came back unchanged."""


class GrowthLimitWarning(SpvoptWarning):
    """A transformation stopped at a growth limit."""


class UnverifiedWarning(SpvoptWarning):
    """A check that was asked for could not decide."""


class InternalWarning(SpvoptWarning):
    """A fault in spvopt, and so the module came back unchanged."""


class RemovedWarning(SpvoptWarning):
    """`--replace-invalid-opcode` removed an instruction."""


def warnings_of(notices: Iterable[tuple[str, str]]) -> tuple[SpvoptWarning, ...]:
    return tuple(globals()[f"{kind}Warning"](text) for kind, text in notices)


def warn(found: Iterable[SpvoptWarning]) -> None:
    """Issues each warning at the line that called into this package."""
    for warning in found:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
            frame, level = frame.f_back, level + 1
        warnings.warn(warning, stacklevel=level)
