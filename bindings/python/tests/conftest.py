"""The tests run against an installed package. `.ci/run python` builds and installs it."""

import sysconfig
from pathlib import Path

import pytest

import spvopt

ROOT = Path(__file__).parents[3]


@pytest.fixture
def tint() -> bytes:
    return spvopt.assemble((ROOT / "examples/tint.spvasm").read_bytes())


@pytest.fixture
def uber() -> bytes:
    return spvopt.assemble((ROOT / "examples/uber.spvasm").read_text())


@pytest.fixture
def stages() -> list[bytes]:
    sources = (ROOT / f"tests/clients/{name}.spvasm" for name in ("vertex", "fragment"))
    return [spvopt.assemble(source.read_bytes()) for source in sources]


@pytest.fixture
def newer(tint: bytes) -> bytes:
    """A module with an opcode that no grammar has."""
    unknown = (1 << 16 | 0xFFF0).to_bytes(4, "little")
    return tint[:-4] + unknown + tint[-4:]


@pytest.fixture
def program() -> Path:
    return Path(sysconfig.get_path("scripts"), "spvopt")
