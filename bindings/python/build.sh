#!/usr/bin/env bash
# Builds the wheel for this platform: build.sh FOLDER [MATURIN_OPTION...]
#
# It needs Rust and Python. SPVOPT_PROFILE=dev builds without optimization.
set -euo pipefail

mkdir -p "${1:?Name the folder for the wheel.}"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")"
if ! command -v maturin >/dev/null; then
  tools=$(mktemp -d)
  trap 'rm -rf "$tools"' EXIT
  python3 -m pip install --quiet --target "$tools" --constraint requirements-dev.txt maturin
  PATH=$tools/bin:$PATH
fi
maturin build --profile "${SPVOPT_PROFILE:-release}" --out "$out" "${@:2}"
