//! `spvopt asm` and `spvopt dis`.

use std::process::Command;

use crate::sandbox::{SOURCE, Sandbox, expect_status, has_tools, module};

fn printed(sandbox: &Sandbox, args: &str) -> String {
    String::from_utf8(sandbox.succeed(args).stdout).unwrap()
}

#[test]
fn a_module_goes_to_text_and_back() {
    let sandbox = Sandbox::with_modules(1);
    let friendly = printed(&sandbox, "dis in/0.spv");
    assert!(friendly.starts_with("; SPIR-V\n; Version: 1.0\n") && friendly.contains("%uint_0 ="));
    let raw = printed(&sandbox, "dis --raw-id --no-header in/0.spv");
    assert!(!raw.contains(';') && raw.contains("%3 = OpTypeVoid"));

    sandbox.succeed("dis --raw-id in/0.spv -o 'a text'");
    sandbox.succeed("asm --preserve-numeric-ids 'a text'");
    assert_eq!(sandbox.read("out.spv"), module(0));
}

/// The merge block stands before the arm.
const BRANCH: &str = "OpName %1 \"f\" OpDecorate %2 RelaxedPrecision %2 = OpTypeBool
    %1 = OpFunction %2 None %3 %4 = OpLabel OpSelectionMerge %5 None OpBranchConditional %7 %6 %5
    %5 = OpLabel OpReturn %6 = OpLabel OpBranch %5 OpFunctionEnd";

fn listing(flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("text", BRANCH);
    sandbox.succeed("asm --preserve-numeric-ids text");
    printed(&sandbox, &format!("dis --no-header --no-indent out.spv {flags}"))
}

#[test]
fn blocks_can_be_nested_and_reordered() {
    let arm = "\n%6 =     OpLabel\n      OpBranch %5\n";
    let merge = "\n%5 = OpLabel\n  OpReturn\n";
    assert!(listing("--nested-indent").contains(&[merge, arm].concat()));
    assert!(listing("--nested-indent --reorder-blocks").contains(&[arm, merge].concat()));
}

#[test]
fn comments_show_sections_decorations_and_offsets() {
    let text = listing("--comment --offsets");
    let lines: Vec<String> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for wanted in [
        "OpName %f \"f\" ; 0x00000014, id %1",
        "; Annotations",
        "%bool = OpTypeBool ; 0x0000002c, RelaxedPrecision",
        "; Function f",
    ] {
        assert!(lines.iter().any(|line| line == wanted), "{wanted}\n{text}");
    }
}

#[test]
fn the_last_color_flag_counts() {
    assert!(listing("--no-color --color").contains("OpBranch \x1b[33m%5\x1b[0m"));
    assert_eq!(listing("--color --no-color"), listing(""));
    assert!(!listing("").contains('\x1b'));
}

#[test]
fn an_unknown_instruction_can_go_to_text_and_back() {
    let sandbox = Sandbox::new();
    let source = "OpStore %1 %2\nOpUnknown(65000, 3) 1 7\nOpNop\n";
    sandbox.write("text", source);
    sandbox.succeed("asm text");
    sandbox.fail("dis out.spv", "opcode 65000 is unknown");
    assert_eq!(
        printed(&sandbox, "dis --no-header --no-indent --handle-unknown-opcodes out.spv"),
        source
    );
    sandbox.write("short", "OpUnknown(65000, 3) 1");
    sandbox.fail("asm short", "it has 2 words, not 3");
}

#[test]
fn options_choose_the_version_and_the_ids() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "%40 = OpTypeVoid");
    sandbox.succeed("asm --target-env vulkan1.1 --preserve-numeric-ids text -o module");
    let text = printed(&sandbox, "dis --raw-id module");
    assert!(text.contains("Version: 1.3") && text.contains("%40 = OpTypeVoid"), "{text}");
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("typo", "OpNop\n OpNope");
    sandbox.write("cut", &module(0)[..24]);
    sandbox.fail("asm typo", "typo: line 2, column 2: `OpNope` is no known opcode");
    sandbox.fail("asm cut", "this is a binary module");
    sandbox.fail("dis cut -o text", "cut: word 5: the module is cut short");
    assert_eq!(sandbox.names(""), ["cut", "typo"]);
}

#[test]
fn spirv_as_and_spirv_dis_agree() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    let tool = |name, args: &[&str]| {
        let output = Command::new(name).current_dir(sandbox.path("")).args(args).output();
        expect_status(0, output.unwrap()).stdout
    };
    sandbox.write("source", SOURCE);
    sandbox.succeed("asm source");
    assert_eq!(tool("spirv-as", &["source", "-o", "-"])[12..], sandbox.read("out.spv")[12..]);
    let ours = printed(&sandbox, "dis --no-header out.spv");
    assert_eq!(tool("spirv-dis", &["--no-header", "out.spv"]), ours.as_bytes());
}
