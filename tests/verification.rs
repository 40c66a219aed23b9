//! `spvopt verify`.

use std::process::Output;

use crate::sandbox::{SOURCE, Sandbox, expect_status, module};

fn printed(output: Output) -> String {
    String::from_utf8(output.stdout).unwrap()
}

fn printed_on_failure(sandbox: &Sandbox, args: &str) -> String {
    printed(expect_status(1, sandbox.command(args).output().unwrap()))
}

#[test]
fn a_difference_names_the_output_and_both_values() {
    let sandbox = Sandbox::with_modules(3);
    let same = printed(sandbox.succeed("verify in/1.spv in/1.spv --seeds 5"));
    assert_eq!(same, "same (runs: 5, values: 5, blocks run: 100%)\n");
    let different = printed_on_failure(&sandbox, "verify in/1.spv in/2.spv");
    assert!(
        different.ends_with("location 0 component 0\n  before: 1\n  after:  2\n"),
        "{different}"
    );
}

#[test]
fn an_inconclusive_verdict_fails_only_when_strict() {
    let sandbox = Sandbox::new();
    sandbox.write("idle.spvasm", SOURCE.replace("OpStore %out %value", ""));
    assert!(printed(sandbox.succeed("verify idle.spvasm idle.spvasm")).starts_with("inconclusive"));
    printed_on_failure(&sandbox, "verify idle.spvasm idle.spvasm --strict");
}

#[test]
fn folders_are_matched_by_path_and_counted() {
    let sandbox = Sandbox::with_modules(3);
    sandbox.write("out/0.spv", module(0));
    sandbox.write("out/1.spv", module(7));
    let output = sandbox.fail("verify in out", "2.spv");
    assert!(printed(output).ends_with("1 same, 1 different, 0 inconclusive, 1 failed\n"));
    sandbox.succeed("verify in in");
    sandbox.fail("verify in out/0.spv", "not a folder");
}

#[test]
fn constants_are_set_by_id_and_checked() {
    let sandbox = Sandbox::with_modules(6);
    let open = SOURCE.replace("OpConstant", "OpSpecConstant");
    sandbox
        .write("open.spvasm", open.replace("Location 0", "Location 0 OpDecorate %seed SpecId 3"));
    sandbox.succeed("verify open.spvasm in/5.spv --set 3=5 --strict");
    printed_on_failure(&sandbox, "verify open.spvasm in/5.spv --set 3=4");
    sandbox.fail("verify open.spvasm in/5.spv --set 3=1.5", "`1.5` does not fit");
    sandbox
        .fail("verify open.spvasm in/5.spv --set 9=1", "no specialization constant has the id 9");
}

#[test]
fn an_output_that_the_next_stage_ignores_may_change() {
    let sandbox = Sandbox::with_modules(3);
    sandbox.succeed("verify in/1.spv in/2.spv --then in/0.spv in/0.spv --strict");
    printed_on_failure(&sandbox, "verify in/0.spv in/0.spv --then in/1.spv in/2.spv");
}

#[test]
fn a_damaged_file_is_named() {
    let sandbox = Sandbox::with_modules(1);
    sandbox.write("cut.spv", &module(0)[..24]);
    sandbox.fail("verify in/0.spv cut.spv", "cut.spv: word 5: the module is cut short");
}

/// Each file of `tests/verify` is two modules: a line that starts with `;-` is only in the first,
/// and one that starts with `;+` only in the second. Each `; says:` line is a part of the verdict.
#[test]
fn pairs_get_their_verdicts() {
    let sandbox = Sandbox::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verify");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        sandbox.write("before.spvasm", text.replace("\n;-", "\n"));
        sandbox.write("after.spvasm", text.replace("\n;+", "\n"));
        let verify = |args| printed(sandbox.command(args).output().unwrap());
        let verdict = verify("verify before.spvasm after.spvasm");
        let parts: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("; says: ")).collect();
        let holds = !parts.is_empty() && parts.iter().all(|part| verdict.contains(part));
        assert!(holds, "{}: {verdict}", path.display());
        let own = verify("verify before.spvasm before.spvasm --seeds 8");
        assert!(!own.starts_with("different"), "{}: {own}", path.display());
    }
}
