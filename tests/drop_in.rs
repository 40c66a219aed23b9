//! What scripts written for spirv-opt rely on, and the program's descriptions of itself.

use crate::sandbox::{SOURCE, Sandbox, module, optimized};

fn printed(args: &str) -> String {
    String::from_utf8(Sandbox::new().succeed(args).stdout).unwrap()
}

#[test]
fn other_flags_of_spirv_opt_are_refused_by_name() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.fail("--loop-unswitch in/0.spv -o out", "--loop-unswitch: spvopt has no such flag");
    sandbox.fail("--loop-fission 8 in/0.spv -o out", "--loop-fission: spvopt has no such flag");
    sandbox.fail("--ccp=1 in/0.spv -o out", "--ccp=1: it takes no value");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn the_layout_flags_change_nothing() {
    let flags = "--relax-block-layout --scalar-block-layout --skip-block-layout \
                 --workgroup-scalar-block-layout -O";
    assert_eq!(optimized(flags, &module(0)), optimized("-O", &module(0)));
}

#[test]
fn the_targets_version_is_checked_only_with_validation() {
    let sandbox = Sandbox::new();
    sandbox.write("source", SOURCE.replace("Version: 1.0", "Version: 1.3"));
    sandbox.succeed("asm source -o new.spv");
    sandbox.fail("--target-env=vulkan1.0 -O new.spv -o out", "takes at most 1.0");
    sandbox.succeed("--target-env=vulkan1.0 -O --skip-validation new.spv -o out");
}

#[test]
fn local_size_id_can_be_allowed_before_vulkan_1_3() {
    let sandbox = Sandbox::new();
    let source = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionModeId %main LocalSizeId %one %one %one
        %void = OpTypeVoid %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0 %one = OpConstant %uint 1
        %main = OpFunction %void None %fn %entry = OpLabel OpReturn OpFunctionEnd"#;
    sandbox.write("in.spvasm", source);
    sandbox.fail("--target-env=vulkan1.2 in.spvasm -o out", "LocalSizeId needs Vulkan 1.3");
    sandbox.succeed("--target-env=vulkan1.2 --allow-localsizeid in.spvasm -o out");
}

#[test]
fn a_batch_refuses_the_flags_whose_text_it_would_lose() {
    let sandbox = Sandbox::with_modules(1);
    for flag in ["--stats", "--time-report", "--print-all"] {
        sandbox.fail(&format!("batch -O {flag} in -o out"), &format!("{flag} is for one module"));
        assert!(!sandbox.succeed(&format!("-O {flag} in/0.spv -o -")).stderr.is_empty());
    }
}

#[test]
fn every_listed_name_can_be_disabled() {
    let names = printed("--list-passes");
    assert!(names.lines().any(|name| name == "ccp") && names.contains("float-rules"));
    let flags: String = names.lines().map(|name| format!("--disable={name} ")).collect();
    assert_eq!(optimized(&(flags + "-O"), &module(0)), module(0));
}

#[test]
fn completions_and_the_manual_have_the_optimizer_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = printed(&format!("completions {shell}"));
        assert!(script.contains("merge-return") && script.contains("files-from"), "{shell}");
    }
    assert!(printed("man").contains(r"\-\-merge\-return"));

    let sandbox = Sandbox::new();
    sandbox.succeed("man -o pages");
    let page = |name| String::from_utf8(sandbox.read(name)).unwrap();
    assert!(page("pages/spvopt-batch.1").contains(r"\-Oconfig=FILE"));
    assert!(!page("pages/spvopt-dis.1").contains(r"\-Oconfig=FILE"));
}
