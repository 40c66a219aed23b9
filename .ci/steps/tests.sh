# shellcheck shell=bash
# The test suite, with the outside tools that judge it.

need_debian chromium glslangValidator:glslang-tools make parallel z3
need_spirv_tools

# An unoptimized naga builds much sooner, and the test shaders are tiny.
naga_version=30.0.1
naga_root=$CACHE/naga-$naga_version
PATH=$naga_root/bin:$PATH
has naga || cargo install -q --debug --locked --root "$naga_root" "naga-cli@$naga_version"

SPVOPT_TEST_TOOLS=1 cargo test
cargo test --bench engine -- --skip 500 --skip threads
