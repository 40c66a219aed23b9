//! `spvopt validate`. The rules themselves are tested from the files in `tests/validate`.

use crate::sandbox::{SOURCE, Sandbox, assert_says, module};

#[test]
fn valid_modules_pass_in_silence_in_either_byte_order() {
    let sandbox = Sandbox::with_modules(1);
    let swapped: Vec<u8> =
        module(0).chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    sandbox.write("swapped.spv", swapped);
    let output = sandbox.succeed("validate --target-env vulkan1.0 in/0.spv swapped.spv");
    assert!(output.stdout.is_empty() && output.stderr.is_empty());
}

#[test]
fn each_bad_file_is_named_with_its_rule_and_its_instruction() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("source", SOURCE.replace("OpStore %out %value", "OpStore %out %cell"));
    sandbox.succeed("asm source -o bad.spv");
    let output = sandbox.fail("validate source bad.spv in/0.spv", "source: not a SPIR-V module");
    assert_says(&output, "spvopt: bad.spv: word ");
    assert_says(&output, "must have type");
    assert_says(&output, "\n    OpStore ");
}

#[test]
fn text_without_a_version_is_validated_as_the_target_has_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", SOURCE.replace("; Version: 1.0", ""));
    let output = sandbox.succeed("validate --target-env=vulkan1.1 a.spvasm");
    assert_eq!(output.stderr, b"");
}
