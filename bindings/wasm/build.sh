#!/usr/bin/env bash
# Builds the npm package and the page: build.sh FOLDER
#
# It needs Node, and Rust with the target wasm32-unknown-unknown. SPVOPT_PROFILE=dev builds without
# optimization.
set -euo pipefail

mkdir -p "${1:?Name the folder for the package and the page.}"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")"
profile=${SPVOPT_PROFILE:-wasm}
target=wasm32-unknown-unknown
target_dir=${CARGO_TARGET_DIR:-../../target}

# The stack is as large as that of a program's main thread.
cargo rustc --locked --target "$target" --target-dir "$target_dir" --profile "$profile" \
  -- -C link-arg=-zstack-size=8388608 -C strip=symbols
rm -rf dist
mkdir dist
cp "$target_dir/$target/${profile/#dev/debug}/spvopt_wasm.wasm" dist/spvopt.wasm

if [[ $profile != dev ]]; then
  size=$(node --print 'zlib.brotliCompressSync(fs.readFileSync("dist/spvopt.wasm")).length + ""')
  echo "spvopt.wasm is $size bytes under Brotli."
  if ((size >= 1000000)); then
    echo "It must be under 1 MB." >&2
    exit 1
  fi
fi

npm ci --ignore-scripts --no-audit --no-fund --silent
npx tsc
node page/bundle.js
npm pack --silent --pack-destination "$out"
cp dist/spvopt.html "$out"
