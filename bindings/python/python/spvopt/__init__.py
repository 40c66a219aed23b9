"""A fast SPIR-V optimizer that can check its own output.

A module is the bytes of a `.spv` file, in any buffer. Flags are spelled as on the command line,
with a value after `=`. Every call releases the GIL, and any number of threads may share an object.
"""

from ._errors import (
    DifferentError,
    Error,
    GrowthLimitWarning,
    InternalError,
    InternalWarning,
    InvalidError,
    LimitError,
    MalformedError,
    RemovedWarning,
    SpvoptWarning,
    UnknownWarning,
    UnsupportedError,
    UnverifiedWarning,
    UsageError,
)
from ._native import VERSION as _VERSION
from ._optimizer import (
    Constant,
    Optimizer,
    Result,
    Specializer,
    optimize,
    optimize_pipeline,
    specialize,
)
from ._tools import Verdict, assemble, disassemble, faults, validate, verify

__version__ = _VERSION

__all__ = [
    "Constant",
    "DifferentError",
    "Error",
    "GrowthLimitWarning",
    "InternalError",
    "InternalWarning",
    "InvalidError",
    "LimitError",
    "MalformedError",
    "Optimizer",
    "RemovedWarning",
    "Result",
    "Specializer",
    "SpvoptWarning",
    "UnknownWarning",
    "UnsupportedError",
    "UnverifiedWarning",
    "UsageError",
    "Verdict",
    "assemble",
    "disassemble",
    "faults",
    "optimize",
    "optimize_pipeline",
    "specialize",
    "validate",
    "verify",
]
