//! The runner must fail the files that would otherwise pass without checking what they say.

use super::judge_file;

const SOUND: &str = "; passes: --simplify
; Prose is no directive: it has more than one word before its colon.
%sum = OpIAdd %uint %x %u0
OpStore %out %sum
";

/// Every run of it has undefined behaviour, so none can be compared.
const UNDEFINED: &str = "; passes: --simplify
%sum = OpIAdd %uint %x %u0
OpStore %out %sum
OpUnreachable
%rest = OpLabel
";

const TOO_LONG_TO_UNROLL: &str = "; passes: --loop-unroll
; unchanged
%many = OpConstant %uint 5000
OpBranch %head
%head = OpLabel
%i = OpPhi %uint %u0 %entry %next %body
%more = OpULessThan %bool %i %many
OpLoopMerge %exit %body Unroll
OpBranchConditional %more %body %exit
%body = OpLabel
OpStore %out %i
%next = OpIAdd %uint %i %u1
OpBranch %head
%exit = OpLabel
";

fn failures(text: &str) -> Vec<String> {
    judge_file(text).into_iter().filter_map(Result::err).collect()
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let failures = failures(text);
    assert!(matches!(&failures[..], [only] if only.contains(cause)), "{text}\n{failures:?}");
}

#[test]
fn mistyped_directives_are_refused() {
    assert_eq!(failures(SOUND), [""; 0]);
    for line in [
        "; chekc: OpStore",
        "; Check: OpStore",
        ";check: OpStore",
        "; check : OpStore",
        "; check OpStore",
        "; check:",
        "; unchagned",
        "; unchanged: yes",
        "; --",
        "OpNop ; check: OpStore",
    ] {
        assert_refused(&format!("{SOUND}{line}"), "unknown directive");
    }
    assert_refused(&format!("{SOUND}; stage: vertex"), "unknown stage");
}

#[test]
fn each_input_needs_its_expectation() {
    assert_refused(&format!("{SOUND}; input: 1"), "1 lines of `input`, but 0 of `expect`");
    assert_refused(&format!("{SOUND}; expect: 1"), "0 lines of `input`, but 1 of `expect`");
}

#[test]
fn an_inconclusive_run_must_be_explained() {
    assert_refused(UNDEFINED, "inconclusive");
    assert_eq!(failures(&format!("{UNDEFINED}; inconclusive: It never returns.")), [""; 0]);
    assert_refused(&format!("{SOUND}; inconclusive: It may not return."), "needless");
}

#[test]
fn a_warning_must_be_asked_for() {
    assert_refused(TOO_LONG_TO_UNROLL, "it warns: growth limit");
    assert_eq!(failures(&format!("{TOO_LONG_TO_UNROLL}; warning: too large to unroll")), [""; 0]);
}
