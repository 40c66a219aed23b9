# shellcheck shell=bash
# What the steps for other platforms share.

readonly NATIVE=$CARGO_TARGET_DIR/debug/spvopt

# Builds the native program, and then turns to a toolchain that has the other targets. It is the
# oldest Rust that spvopt supports, so that is tested too.
need_cross_rust() {
  local version=1.89.0
  cargo build --locked --bin spvopt
  need_conda "rust-$version" --no-deps {rust,rust-src}="$version" \
    rust-std-{x86_64,aarch64}-unknown-linux-gnu="$version" \
    rust-std-{x86_64-pc-windows-msvc,x86_64-apple-darwin,aarch64-linux-android}="$version"
  export CARGO_TARGET_DIR=$CARGO_TARGET_DIR/cross
  # Only building the standard library needs this, but a change of it would rebuild the macros.
  export RUSTC_BOOTSTRAP=1
}

# test_on TARGET [TEST...]: the test suite, but for those tests, and for what is slow and has nothing
# to do with the platform.
test_on() {
  local skipped=(random:: proofs:: damaged_modules_get_a_verdict no_flipped_bit a_cut_anywhere
    awkward_shapes returns_stay_apart "${@:2}")
  cargo test --locked --target "$1" --tests --no-fail-fast -- "${skipped[@]/#/--skip=}"
}

# same_bytes COMMAND...: that spvopt and the native one must write the same modules, split them
# into the same shards, and keep them in the cache under the same keys.
same_bytes() {
  assemble_valid_cases
  write_batches "$scratch/native" "$NATIVE"
  write_batches "$scratch/other" "$@"
  diff -r "$scratch/native" "$scratch/other"
}

# A case names its environment in a comment, and some are invalid on purpose.
assemble_valid_cases() {
  local file env module
  mkdir "$scratch/cases"
  for file in tests/cases/*.spvasm; do
    env=$(sed -n 's/^; env: //p' "$file")
    module=$scratch/cases/$(basename "$file" .spvasm).spv
    "$NATIVE" asm --target-env="${env:-vulkan1.1}" "$file" -o "$module"
    "$NATIVE" validate "$module" 2>/dev/null || rm "$module"
  done
  (($(find "$scratch/cases" -type f | wc -l) > 50)) || fail "Too few of tests/cases are valid."
}

write_batches() {
  local folder=$1 spvopt=("${@:2}")
  local batch=(batch -q --cache "$folder/cache" examples/*.spvasm "$scratch/cases")
  "${spvopt[@]}" "${batch[@]}" -O -o "$folder/fast"
  "${spvopt[@]}" "${batch[@]}" -Os --canonicalize-ids -o "$folder/small"
  "${spvopt[@]}" "${batch[@]}" -O --shard 2/3 -o "$folder/shard"
}
