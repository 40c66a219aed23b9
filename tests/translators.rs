//! What naga takes before optimization it takes afterwards, and it computes the same.

use std::fs;
use std::process::Command;

use crate::sandbox::{Sandbox, has_tools};

/// Runs a command in the sandbox, and returns what it printed if it fails.
fn run(sandbox: &Sandbox, line: &str) -> Result<(), String> {
    let words = shlex::split(line).unwrap();
    let mut command = match words[0].as_str() {
        "spvopt" => sandbox.command(""),
        program => Command::new(program),
    };
    let output = command.current_dir(sandbox.path("")).args(&words[1..]).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {}: {error}", words[0]));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(()) } else { Err(format!("{line}\n{printed}")) }
}

/// Optimizes `source.spv`, translates it to WGSL and back, and compares the result with the source.
fn round_trip(sandbox: &Sandbox, flags: &str) -> Result<(), String> {
    run(sandbox, &format!("spvopt {flags} source.spv -o optimized.spv"))?;
    run(sandbox, "naga optimized.spv translated.wgsl")?;
    run(sandbox, "naga translated.wgsl back.spv")?;
    run(sandbox, "spvopt verify source.spv back.spv --strict")
}

#[test]
fn shaders_compute_the_same_through_naga() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let mut failures = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/translators")).unwrap() {
        let path = entry.unwrap().path();
        sandbox.write("source.comp", fs::read(&path).unwrap());
        run(&sandbox, "glslangValidator -V --target-env vulkan1.1 source.comp -o source.spv")
            .unwrap();
        // The run without passes shows that a failure is not naga's alone.
        for flags in ["", "-O", "-Os"] {
            let failure = round_trip(&sandbox, flags).err();
            failures.extend(failure.map(|why| format!("{} with `{flags}`: {why}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
