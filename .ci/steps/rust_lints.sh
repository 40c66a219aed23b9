# shellcheck shell=bash
# Formatting, clippy with each set of features, and the API documentation.

cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo check --locked
cargo clippy --locked --no-default-features -- -D warnings
cargo clippy --locked --no-default-features --features capi -- -D warnings
cargo check --manifest-path fuzz/Cargo.toml
RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps
