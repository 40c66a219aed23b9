# shellcheck shell=bash
# Builds the npm package and the page without optimization, and tests them in Node and Chromium.

need_debian chromium
# The oldest Node that the package supports. Debian 12 has an older one.
need_conda nodejs-20 nodejs=20
make_scratch
cargo build --locked --bin spvopt
export SPVOPT_NATIVE=$CARGO_TARGET_DIR/debug/spvopt

# A standard library works only with the compiler of its version, so both come from conda-forge.
version=1.89.0
need_conda "rust-wasm-$version" --no-deps rust="$version" \
  rust-std-{x86_64-unknown-linux-gnu,wasm32-unknown-unknown}="$version"
export CARGO_TARGET_DIR=$CARGO_TARGET_DIR/rust-wasm

example=$PWD/examples/tint.spvasm
cd bindings/wasm
SPVOPT_PROFILE=dev ./build.sh "$scratch"
cargo clippy --locked --no-deps --target wasm32-unknown-unknown -- -D warnings
npm run --silent lint
npm test

# The package works, and its types check, in a project that has nothing else.
tsc=$PWD/node_modules/.bin/tsc
cp tests/client.mts "$scratch"
cd "$scratch"
npm install --silent --prefix . ./spvopt-*.tgz
"$tsc" --strict --module nodenext client.mts
"$SPVOPT_NATIVE" -O "$example" -o native.spv
node --input-type=module --eval '
  import { readFileSync } from "node:fs";
  import { optimizeText } from "./client.mjs";
  process.stdout.write(optimizeText(readFileSync(0)));' <"$example" | cmp - native.spv
