//! `spvopt validate`. The rules themselves are tested from the files in `tests/validate`.

use serde_json::{Value, json};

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

/// Two wrong instructions, of which the first has a line.
fn with_two_faults() -> String {
    let wrong =
        "OpLine %file 12 0 %a = OpFNegate %uint %seed OpNoLine %b = OpFAdd %uint %a %a OpReturn";
    SOURCE
        .replace("OpDecorate", "%file = OpString \"tint.frag\" OpDecorate")
        .replace("OpReturn", wrong)
}

fn stderr(output: &std::process::Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn all_goes_on_after_a_fault_and_messages_have_the_source_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", with_two_faults());
    let first = stderr(&sandbox.fail("validate a.spvasm", "\n    from tint.frag:12\n"));
    let all = stderr(&sandbox.fail("validate --all a.spvasm", "OpFAdd"));
    assert!(all.starts_with(&first) && !first.contains("OpFAdd"));
    assert_eq!(all.matches("tint.frag").count(), 1);

    let wrong: String = (0..150).map(|n| format!("%w{n} = OpFNegate %uint %seed\n")).collect();
    sandbox.write("b.spvasm", SOURCE.replace("OpReturn", &(wrong + "OpReturn")));
    let many = stderr(&sandbox.fail("validate --all b.spvasm", "stopped after 100 faults"));
    assert_eq!(many.matches("OpFNegate").count(), 100);
}

#[test]
fn json_keeps_the_form_of_its_sample() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("a.spvasm", with_two_faults());
    sandbox.write("short.spv", b"abc");
    let output = sandbox.fail("validate --all --json a.spvasm in short.spv", "");
    assert_eq!(output.stderr, b"");
    let mut found: Value = serde_json::from_slice(&output.stdout).unwrap();
    found["spvopt"] = json!("0.1.0+HASH");
    let sample: Value = serde_json::from_str(include_str!("fixtures/validation-1.json")).unwrap();
    assert_eq!(found, sample);
}

#[test]
fn folders_and_archives_give_the_same_findings_on_any_number_of_threads() {
    let sandbox = Sandbox::with_modules(9);
    sandbox.write("in/notes.txt", "no module");
    sandbox.write("in/deep/a.foz", include_bytes!("fixtures/deflate.foz"));
    sandbox.succeed("validate in");

    let serial = stderr(&sandbox.fail("validate --max-id-bound 2 -j1 in", "8.spv: "));
    assert!(serial.replace('\\', "/").contains("in/deep/a.foz#") && !serial.contains("notes"));
    assert_eq!(stderr(&sandbox.fail("validate --max-id-bound 2 -j3 in", "")), serial);
}

#[test]
fn damage_in_an_archive_is_a_failure_and_a_cut_off_tail_a_warning() {
    let (sandbox, whole) = (Sandbox::new(), include_bytes!("fixtures/deflate.foz"));
    sandbox.write("cut.foz", &whole[..whole.len() - 3]);
    assert_says(&sandbox.succeed("validate cut.foz"), "the last entry is cut off");
    let mut damaged = whole.to_vec();
    damaged[80] ^= 1;
    sandbox.write("damaged.foz", damaged);
    sandbox.fail("validate damaged.foz", "its checksum is wrong");
    sandbox.write("empty.foz", "");
    sandbox.fail("validate empty.foz", "empty.foz: not a Fossilize archive");
}

#[test]
fn what_is_not_checked_is_said() {
    let sandbox = Sandbox::with_modules(1);
    let partial = sandbox.succeed("validate --full --target-env opengl4.5 in");
    assert_says(&partial, "warning: the check is partial");
    assert_eq!(sandbox.succeed("validate --target-env opengl4.5 in").stderr, b"");
    sandbox.write("none/notes.txt", "");
    assert_says(&sandbox.succeed("validate none"), "warning: none holds no module");
    sandbox.fail("validate --max-struct-depth x in", "--max-struct-depth=x: invalid digit");
}

#[cfg(unix)]
#[test]
fn under_the_name_of_a_tool_it_has_that_tools_defaults_and_statuses() {
    use crate::sandbox::expect_status;

    let sandbox = Sandbox::with_modules(2);
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    for name in ["bin/spirv-val", "bin/spirv-as", "bin/spirv-dis", "bin/spirv-val.exe"] {
        std::os::unix::fs::symlink(crate::sandbox::PROGRAM, sandbox.path(name)).unwrap();
    }
    sandbox.write("source", SOURCE);
    sandbox.write("cut.spv", &module(0)[..24]);
    sandbox.write("in/cut.bin", &module(0)[..24]);
    sandbox.write("odd.spv", &module(0)[..25]);
    for (status, script) in [
        (0, "spirv-as source && spirv-val out.spv && spirv-val < out.spv"),
        (0, "spirv-dis < in/0.spv | spirv-as -o - - | spirv-val --target-env vulkan1.0 -"),
        (0, "od -An -v -tx1 in/0.spv | spirv-dis | grep -q OpEntryPoint"),
        (0, "spirv-val --target-env spv1.0 --target-env vulkan1.3 in"),
        (0, "spirv-val --version && spirv-as --version && spirv-dis --help"),
        (1, "spirv-val cut.spv"),
        (1, "spirv-val in/0.spv in/1.spv"),
        (1, "spirv-val --max-id-bound 3 in/0.spv"),
        (1, "spirv-val --unheard-of in/0.spv"),
        (1, "spirv-as missing"),
        (247, "echo OpFoo | spirv-as"),
        (251, "echo OpCapability | spirv-as"),
        (1, "spirv-dis odd.spv"),
        (252, "spirv-dis cut.spv"),
    ] {
        expect_status(status, sandbox.shell(&format!("PATH=bin:$PATH; {script}")));
        if crate::sandbox::has_tools() {
            expect_status(status, sandbox.shell(script));
        }
    }
    let full = sandbox.shell("bin/spirv-val.exe --target-env opengl4.5 in/0.spv");
    assert_says(&expect_status(0, full), "partial");
}

#[test]
fn the_full_rules_apply_only_where_they_are_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", SOURCE.replace("OpDecorate %out Location 0", ""));
    sandbox.succeed("validate --target-env vulkan1.0 a.spvasm");
    sandbox.fail("validate --target-env vulkan1.0 --full a.spvasm", "[VUID-StandaloneSpirv-");
    for recipe in ["-O", "--legalize-hlsl"] {
        let args = format!("{recipe} --target-env vulkan1.0 a.spvasm -o out");
        sandbox.succeed(&args);
        sandbox.fail(&format!("{args} --full-validation"), "[VUID-StandaloneSpirv-");
    }
    let output = sandbox.fail("validate --target-env vulkan1.0 --full --json a.spvasm", "");
    let found: Value = serde_json::from_slice(&output.stdout).unwrap();
    let vuid = found["failures"][0]["faults"][0]["vuid"].as_str().unwrap();
    assert!(vuid.starts_with("VUID-StandaloneSpirv-Location-"), "{vuid}");
}
