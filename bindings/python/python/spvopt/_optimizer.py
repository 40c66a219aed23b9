"""Optimizing and specializing."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _native
from ._arguments import Buffer, as_bytes, as_flags
from ._errors import SpvoptWarning, warn, warnings_of

Value: TypeAlias = bool | int | float | str
# A key is a `str` or an `int`. No narrower type admits mappings of either, and of both.
Values: TypeAlias = Mapping[Any, Value]


class Result(NamedTuple):
    """A module, with what there is to say about it."""

    module: bytes
    changed: bool
    """Whether it differs from the input."""
    warnings: tuple[SpvoptWarning, ...]
    log: str
    """The text that `--stats`, `--time-report` and `--print-all` ask for."""


class Constant(NamedTuple):
    """A specialization constant."""

    id: int
    name: str | None
    kind: Literal["bool", "int", "uint", "float"]
    width: int
    """In bits."""
    default: str
    """As text, which `specialize` takes back."""


def _result(output: "_native._Output") -> Result:
    module, changed, notices, log = output
    return Result(module, changed, warnings_of(notices), log)


def _report(result: Result) -> bytes:
    if result.log:
        print(result.log, end="", file=sys.stderr)
    warn(result.warnings)
    return result.module


class Optimizer:
    """A list of passes and options. It never changes, and it can be pickled.

    The `optimize` methods issue warnings and write the log to standard error. The `run` methods
    return both with the module.
    """

    def __init__(self, flags: Iterable[str] = ("-O",)) -> None:
        self._flags = as_flags(flags)
        self._native = _native.Optimizer(self._flags)

    @property
    def flags(self) -> tuple[str, ...]:
        return self._flags

    @property
    def passes(self) -> list[str]:
        """The names of the passes that will run, with recipes spelled out."""
        return self._native.passes()

    def optimize(self, module: Buffer) -> bytes:
        """Optimizes a module of either byte order."""
        return _report(self.run(module))

    def run(self, module: Buffer) -> Result:
        """As `optimize`, with the warnings and the log as data."""
        return _result(self._native.run(as_bytes(module)))

    def optimize_pipeline(self, stages: Iterable[Buffer]) -> list[bytes]:
        """Optimizes the stages of one graphics pipeline together.

        The results are in the order given, and work only with each other.
        """
        return [_report(result) for result in self.run_pipeline(stages)]

    def run_pipeline(self, stages: Iterable[Buffer]) -> list[Result]:
        """As `optimize_pipeline`, with the warnings and the log as data."""
        outputs = self._native.run_pipeline([as_bytes(stage) for stage in stages])
        return [_result(output) for output in outputs]

    def prepare(self, module: Buffer) -> "Specializer":
        """Optimizes a module once, and keeps it ready for making variants."""
        return Specializer(self, module)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._flags,)

    def __eq__(self, other: object) -> bool:
        return self._flags == other._flags if isinstance(other, Optimizer) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._flags)

    def __repr__(self) -> str:
        return f"Optimizer({list(self._flags)!r})"


class Specializer:
    """An optimized module with its specialization constants open. Unpickling prepares it anew."""

    def __init__(self, optimizer: Optimizer, module: Buffer) -> None:
        self._optimizer = optimizer
        self._module = as_bytes(module)
        self._native = optimizer._native.prepare(self._module)

    @property
    def constants(self) -> list[Constant]:
        """The constants of the original module, by ascending id."""
        return [Constant(*fields) for fields in self._native.constants()]

    def specialize(self, values: Values, *, freeze: bool = False) -> bytes:
        """Makes the variant with these values, each given by its constant's name or `SpecId`.

        `freeze` fixes the other constants at their defaults. Without it they stay open.
        """
        return _report(self.run(values, freeze=freeze))

    def run(self, values: Values, *, freeze: bool = False) -> Result:
        """As `specialize`, with the warnings and the log as data."""
        if not isinstance(values, Mapping):
            raise TypeError(f"values are a mapping, such as a dict, not {type(values).__name__}")
        return _result(self._native.run(list(values.items()), freeze))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._optimizer, self._module)


def optimize(module: Buffer, flags: Iterable[str] = ("-O",)) -> bytes:
    """Optimizes a module, as `spvopt FLAGS` does."""
    return Optimizer(flags).optimize(module)


def optimize_pipeline(stages: Iterable[Buffer], flags: Iterable[str] = ("-O",)) -> list[bytes]:
    """Optimizes the stages of one graphics pipeline together, as `spvopt pipeline` does."""
    return Optimizer(flags).optimize_pipeline(stages)


def specialize(
    module: Buffer, values: Values, flags: Iterable[str] = ("-O",), *, freeze: bool = False
) -> bytes:
    """Makes one variant of a module. For many, `Optimizer.prepare` is faster."""
    return Optimizer(flags).prepare(module).specialize(values, freeze=freeze)
