# shellcheck shell=bash
# Installs spvopt, moves the installation, and uses it from outside the source tree.

need_debian cmake g++ make pkg-config valgrind
need_spirv_tools
make_scratch

cmake -S . -B "$scratch/spvopt" -DSPVOPT_CARGO_PROFILE=dev -DSPVOPT_CARGO_TARGET_DIR="$CARGO_TARGET_DIR"
cmake --build "$scratch/spvopt"
cmake --install "$scratch/spvopt" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$scratch/prefix"

spirv_val=$(command -v spirv-val)
cmake -S tests/clients -B "$scratch/clients" -DCMAKE_PREFIX_PATH="$scratch/prefix" \
  -DSPIRV_TOOLS_ROOT="${spirv_val%/bin/*}"
cmake --build "$scratch/clients" --parallel 2
ctest --test-dir "$scratch/clients" --parallel 2 --output-on-failure --no-tests=error

# The example build script finds its inputs and outputs as it would under cargo.
cargo build --locked --example build_script
cd "$scratch/clients"
mv in shaders
mkdir out
OUT_DIR=out "$CARGO_TARGET_DIR/debug/examples/build_script"
diff -r out optimized
