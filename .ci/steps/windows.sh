# shellcheck shell=bash
# The test suite, the archive and its clients on Windows, under Wine. Then the platforms that can
# only be checked.

source .ci/cross.sh
target=x86_64-pc-windows-gnu
mingw=x86_64-w64-mingw32

need_debian cmake make pkg-config "$mingw-g++-posix:g++-mingw-w64-x86-64-posix" wine \
  /usr/lib/wine/wine64:wine64
need_cross_rust
make_scratch

# conda-forge has no standard library for this target, so cargo builds it, but for two objects.
need_start_up_objects() {
  local rustlib object
  rustlib=$(rustc --print sysroot)/lib/rustlib
  mkdir -p "$rustlib/$target/lib"
  for object in rsbegin rsend; do
    rustc --target "$target" --emit obj -o "$rustlib/$target/lib/$object.o" \
      "$rustlib/src/rust/library/rtstartup/$object.rs"
  done
}

start_wine() {
  export WINEPREFIX=$CACHE/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  # Left to itself, the server would stop and start again between programs.
  wineserver --persistent=60 || true
  wineboot >/dev/null 2>&1
  local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  has "$library" || "$mingw-gcc-posix" -shared -o "$library" .ci/bcryptprimitives.c
}

# The messages of the failures fill a pipe, which holds the run until the signal has been sent.
check_ctrl_c() {
  mkdir "$scratch/empty"
  touch "$scratch/empty/"{1..2000}.spv
  mkfifo "$scratch/said"
  wine "$prefix/bin/spvopt.exe" batch "$scratch/empty" --in-place 2>"$scratch/said" &
  local run=$! status=0
  { read -r && kill -INT "$run" && sleep 1 && grep 'interrupted; run'; } <"$scratch/said"
  wait "$run" || status=$?
  ((status == (0xc000013a & 0xff))) || fail "After Ctrl-C, the exit status is $status."
}

check_exports() {
  diff <(grep -v '^ *//' include/spvopt.h | grep -oP 'spvopt_\w+(?=\()' | sort -u) \
    <("$mingw-objdump" -p "$prefix/bin/spvopt.dll" | grep -oP '^\t\[ *\d+\] \K\w+$' | sort)
}

need_start_up_objects
start_wine
export CARGO_UNSTABLE_BUILD_STD=std
CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine test_on "$target"

toolchain=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64
  -DCMAKE_C_COMPILER="$mingw-gcc-posix" -DCMAKE_CROSSCOMPILING_EMULATOR=wine)
.ci/archive "$scratch" "${toolchain[@]}" \
  -DSPVOPT_CARGO_PROFILE=dev -DSPVOPT_CARGO_TARGET_DIR="$CARGO_TARGET_DIR"
prefix=$(basename "$scratch"/*.zip .zip)
prefix=$scratch/$prefix
cmake -E chdir "$scratch" cmake -E tar xf "$prefix.zip"

cmake -S tests/clients -B "$scratch/clients" "${toolchain[@]}" -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_CXX_COMPILER="$mingw-g++-posix" -DCMAKE_EXE_LINKER_FLAGS=-static
cmake --build "$scratch/clients" --parallel 2
WINEPATH=$prefix/bin ctest --test-dir "$scratch/clients" --output-on-failure --no-tests=error

check_exports
check_ctrl_c
same_bytes wine "$prefix/bin/spvopt.exe"

# There is no C compiler for these, so BLAKE3 takes its Rust code.
unset CARGO_UNSTABLE_BUILD_STD
CARGO_FEATURE_PURE=1 cargo check --locked \
  --target={x86_64-pc-windows-msvc,x86_64-apple-darwin,aarch64-linux-android}
