# shellcheck shell=bash
# Builds the wheel without optimization, and tests it as installed.

need_debian python3
make_scratch
python3 -c 'import ensurepip' 2>/dev/null || need_debian /usr/share/python-wheels:python3-venv

# PyO3 is rebuilt when the interpreter's path changes, so the environment stays in one place.
python3 -m venv "$CACHE/python"
PATH=$CACHE/python/bin:$PATH
pip install --quiet --requirement bindings/python/requirements-dev.txt

# First as pip does from the repository's URL, and then as a release does.
MATURIN_PEP517_ARGS='--profile dev' pip wheel --quiet --no-build-isolation --wheel-dir "$scratch/pip" .
SPVOPT_PROFILE=dev bindings/python/build.sh "$scratch"
pip install --quiet --force-reinstall "$scratch"/spvopt-*-abi3-*.whl

cd bindings/python
cargo clippy --locked --no-deps -- -D warnings
ruff format --check
ruff check
mypy .
python -m mypy.stubtest spvopt._native
pytest --quiet
