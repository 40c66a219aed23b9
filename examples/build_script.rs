//! A `build.rs` that optimizes `shaders/*.spv` into `OUT_DIR`. Copy it beside a `Cargo.toml` with
//!
//! ```toml
//! [build-dependencies]
//! spvopt = { version = "0.1", default-features = false }
//!
//! # Without this, cargo builds the optimizer unoptimized.
//! [profile.dev.build-override]
//! opt-level = 3
//! ```
//!
//! and take each result with `include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"))`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use spvopt::{Optimizer, Recipe};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out_dir = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    let optimizer = Optimizer::new().recipe(Recipe::Performance).target_env("vulkan1.3".parse()?);

    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        let path = entry.path();
        if path.extension().is_none_or(|extension| extension != "spv") {
            continue;
        }
        let optimized = optimizer
            .run_bytes(&fs::read(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        for warning in &optimized.warnings {
            println!("cargo::warning={}: {warning}", path.display());
        }
        fs::write(Path::new(&out_dir).join(entry.file_name()), optimized.to_bytes())?;
    }
    Ok(())
}
