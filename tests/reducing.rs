//! `spvopt reduce` with a test command. The tests in `src/reduce` plant faults for the runs without one.

use crate::disabling::module;
use crate::sandbox::{PROGRAM, Sandbox, expect_status};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.spv", module());
    sandbox
}

fn listing(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.succeed(&format!("dis --no-header {name}")).stdout).unwrap()
}

#[test]
fn a_module_shrinks_to_what_the_test_objects_to() {
    let sandbox = sandbox();
    let mut command = sandbox.command("reduce in.spv -o out.spv --test");
    // It fails on any module with a block.
    command.arg(format!("\"{PROGRAM}\" validate --full --max-id-bound=2 {{}}"));
    expect_status(0, command.output().unwrap());
    sandbox.succeed("validate --full --target-env=vulkan1.0 out.spv");
    assert_eq!(listing(&sandbox, "out.spv").lines().count(), 9);
}

#[test]
fn there_must_be_something_to_reduce() {
    let sandbox = sandbox();
    sandbox.fail("reduce in.spv -o out.spv", "needs --test");
    sandbox.fail("reduce -O in.spv -o out.spv", "runs the same");
    sandbox.fail("reduce in.spv -o out.spv --test no-such-program", "no-such-program");
    sandbox.fail("reduce -O in.spv -o in.spv", "would overwrite");
    sandbox.fail("reduce in.spv -o out.spv --test a --timeout 0", "above zero");
    assert_eq!(sandbox.names(""), ["in.spv"]);
}

#[cfg(unix)]
mod with_a_shell {
    use std::os::unix::process::ExitStatusExt;

    use super::*;
    use crate::sandbox::assert_says;

    /// Fails while a division stands between a loop's header and its last branch.
    const DIVIDES_IN_LOOP: &str = r#"
        spvopt validate --full --target-env=vulkan1.0 "$1" || echo >>invalid
        spvopt dis "$1" | awk '/OpLoopMerge/ { loop = 1 } /OpUDiv/ && loop { exit 1 }'"#;

    fn reduce(sandbox: &Sandbox, rest: &str) -> String {
        expect_status(0, sandbox.shell(&format!("spvopt reduce -o out.spv {rest}")));
        listing(sandbox, "out.spv")
    }

    #[test]
    fn every_candidate_is_valid_and_the_result_is_the_same_for_any_number_of_jobs() {
        let sandbox = sandbox();
        sandbox.write("test", DIVIDES_IN_LOOP);
        let reduced = reduce(&sandbox, "in.spv -j1 --test 'sh test {}'");
        assert!(reduced.contains("OpLoopMerge") && reduced.contains("OpUDiv"), "{reduced}");
        assert!(reduced.lines().count() <= 22 && !reduced.contains("OpVariable"), "{reduced}");
        assert_eq!(reduce(&sandbox, "in.spv -j4 --test 'sh test {}'"), reduced);
        assert!(!sandbox.path("invalid").exists());
    }

    #[test]
    fn a_declaration_can_be_what_matters() {
        let reduced = reduce(&sandbox(), "in.spv --test '! spvopt dis {} | grep Location'");
        assert!(reduced.contains("Location") && reduced.lines().count() <= 13, "{reduced}");
    }

    #[test]
    fn with_passes_the_test_gets_their_output() {
        let (sandbox, test) = (sandbox(), "--test '! spvopt dis {} | grep OpSelect\\ '");
        assert_says(
            &sandbox.shell(&format!("spvopt reduce in.spv -o out.spv {test}")),
            "it passes",
        );
        let reduced = reduce(&sandbox, &format!("-O in.spv {test}"));
        assert!(reduced.lines().count() <= 24, "{reduced}");
    }

    #[test]
    fn a_candidate_that_hangs_or_cannot_be_judged_is_not_kept() {
        let sandbox = sandbox();
        // The first candidate without a division hangs, in a process of its own.
        let test = "spvopt dis \"$1\" | grep OpUDiv && exit 1
            [ -e child ] && exit 125; sleep 600 & echo $! >child; wait";
        sandbox.write("test", test);
        assert!(reduce(&sandbox, "in.spv -j1 --timeout 2 --test 'sh test'").contains("OpUDiv"));
        let state = sandbox.shell("ps -o stat= -p $(cat child)").stdout;
        assert!(state.trim_ascii().first().is_none_or(|&state| state == b'Z'), "{state:?}");
    }

    #[test]
    fn an_interrupt_leaves_the_best_so_far() {
        let sandbox = sandbox();
        // The third test sends the signal, and would never end by itself.
        let test = "echo >>runs; [ $(wc -l <runs) = 3 ] && kill -INT $PPID && sleep 600; false {}";
        let mut command = sandbox.command("reduce in.spv -o out.spv -j1 --test");
        let output = command.arg(test).output().unwrap();
        assert_eq!(output.status.signal(), Some(2));
        assert_says(&output, "interrupted; so far reduced");
        assert!(sandbox.read("out.spv").len() < module().len());
        sandbox.succeed("validate out.spv");
    }

    #[test]
    fn a_pipe_gets_only_the_last_module() {
        let (sandbox, command) = (sandbox(), "spvopt reduce in.spv --test false -o");
        expect_status(0, sandbox.shell(&format!("{command} out.spv")));
        for pipe in ["-", "/dev/stdout"] {
            let output = expect_status(0, sandbox.shell(&format!("{command} {pipe}")));
            assert!(output.stdout == sandbox.read("out.spv"), "{pipe}");
        }
    }

    #[test]
    fn a_broken_test_shows_before_the_search_starts() {
        let output = sandbox().shell("spvopt reduce in.spv -o out.spv --test 'typo {} | grep x'");
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.starts_with("On the input: exit status: 1\n  "), "{said}");
        assert!(said.contains("typo"), "{said}");
    }

    #[test]
    fn a_test_that_passes_on_the_input_is_refused() {
        sandbox().fail("reduce in.spv -o out.spv --test true", "the test must fail");
    }
}
