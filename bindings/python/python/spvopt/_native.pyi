from collections.abc import Sequence
from typing import Literal, TypeAlias, final

from ._errors import Error

__all__ = [
    "VERSION",
    "Optimizer",
    "Specializer",
    "assemble",
    "disassemble",
    "main",
    "validate",
    "verify",
]

_Notice: TypeAlias = tuple[str, str]
_Output: TypeAlias = tuple[bytes, bool, list[_Notice], str]
_Constant: TypeAlias = tuple[int, str | None, Literal["bool", "int", "uint", "float"], int, str]

VERSION: str

@final
class Optimizer:
    def __new__(cls, flags: Sequence[str]) -> Optimizer: ...
    def passes(self) -> list[str]: ...
    def run(self, module: bytes) -> _Output: ...
    def run_pipeline(self, stages: Sequence[bytes]) -> list[_Output]: ...
    def prepare(self, module: bytes) -> Specializer: ...

@final
class Specializer:
    def constants(self) -> list[_Constant]: ...
    def run(self, values: Sequence[tuple[str | int, float | str]], freeze: bool) -> _Output: ...

def validate(
    module: bytes, flags: Sequence[str], finds_all: bool
) -> tuple[list[Error], list[_Notice]]: ...
def verify(
    before: bytes, after: bytes
) -> tuple[Literal["same", "different", "inconclusive"], str]: ...
def assemble(text: bytes, flags: Sequence[str]) -> bytes: ...
def disassemble(module: bytes, flags: Sequence[str]) -> str: ...
def main(command: Sequence[str], args: Sequence[str]) -> int: ...
