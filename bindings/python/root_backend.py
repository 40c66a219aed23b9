"""The build backend of the repository's root: maturin's, run in this folder."""

import os
from pathlib import Path

import maturin  # type: ignore[import-untyped]

os.chdir(Path(__file__).parent)


def __getattr__(hook: str) -> object:
    return getattr(maturin, hook)
