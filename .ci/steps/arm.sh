# shellcheck shell=bash
# The test suite on 64-bit ARM Linux, under QEMU.

source .ci/cross.sh
target=aarch64-unknown-linux-gnu
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
# A child that QEMU 7.2 forks among threads can hang on a lock. GLib's own allocator has one, so it
# is off, and the time limit makes any other such hang a failure.
export G_SLICE=always-malloc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='timeout 1200 qemu-aarch64'

need_debian aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu qemu-aarch64:qemu-user \
  "$QEMU_LD_PREFIX/lib/libc.so:libc6-dev-arm64-cross"
need_cross_rust
make_scratch

# The kernel cannot start an ARM program, so the tests start this script.
export ARM_SPVOPT=$CARGO_TARGET_DIR/$target/debug/spvopt
export SPVOPT_TEST_PROGRAM=$CARGO_TARGET_DIR/qemu/spvopt
install -D /dev/stdin "$SPVOPT_TEST_PROGRAM" <<'END'
#!/bin/sh
exec qemu-aarch64 -0 "$0" "$ARM_SPVOPT" "$@"
END

# For the same reason, `bench --against` cannot start its own executable.
starts_itself=(another_program_runs the_other_program_skips the_page_leads_with_the_comparison)
# QEMU writes a file to stand for /proc/self/maps, so a limit on size kills it before `main`.
limits_file_size=(what_a_killed_run_left an_unfinished_entry)
# QEMU translates the program anew for each start, and these show nothing about the processor.
starts_often=(disabling:: with_a_shell:: can_be_disabled in_random_trees_of_links)
test_on "$target" "${starts_itself[@]}" "${limits_file_size[@]}" "${starts_often[@]}"
same_bytes "$SPVOPT_TEST_PROGRAM"
