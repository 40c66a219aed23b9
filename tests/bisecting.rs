//! `--stop-after`, `--dump-passes` and `spvopt bisect`.

use std::fmt::Write;

use spvopt::Optimizer;

use crate::disabling::module;
use crate::sandbox::{PROGRAM, Sandbox, optimized};

fn optimizer(flags: &str) -> Optimizer {
    Optimizer::new().flags(flags.split(' ')).unwrap()
}

/// How many rewrites a run makes, and the line of `--stats` that names the last.
pub fn rewrites(flags: &str, words: &[u32]) -> (u64, String) {
    let log = optimizer(flags).flag("--stats").unwrap().run(words).unwrap().log;
    let line = log.lines().find_map(|line| line.strip_prefix("rewrites: ")).unwrap_or("0,");
    let (count, last) = line.split_once(',').unwrap();
    (count.parse().unwrap(), last.to_owned())
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.spv", module());
    sandbox
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn each_rewrite_is_one_valid_step_from_the_input_to_the_output() {
    let words = spvopt::assemble(crate::disabling::SOURCE).unwrap();
    for recipe in ["-O", "-Os"] {
        let (total, _) = rewrites(&format!("{recipe} --stop-after=1000"), &words);
        let after = |count| {
            let flags = format!("{recipe} --stop-after={count} --verify --full-validation");
            let optimized = optimizer(&flags).run(&words).unwrap();
            assert_eq!(optimized.warnings, [], "{flags}");
            optimized.words
        };
        let modules: Vec<_> = (0..=total).map(after).collect();
        assert!(total > 5, "{total}");
        assert!(modules[0] == words);
        assert!(modules.windows(2).all(|pair| pair[0] != pair[1]), "{recipe}");
        assert!(modules.last() == Some(&optimizer(recipe).run(&words).unwrap().words));
    }
}

/// Large enough to be spread over threads. Each function has one sum to fold, and then one product.
fn many_functions() -> Vec<u32> {
    let mut source = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %uint = OpTypeInt 32 0\n%fn = OpTypeFunction %uint %uint
        %zero = OpConstant %uint 0\n%one = OpConstant %uint 1\n"
        .to_owned();
    for f in 0..100 {
        writeln!(source, "%f{f} = OpFunction %uint None %fn\n%p{f} = OpFunctionParameter %uint")
            .unwrap();
        writeln!(source, "%b{f} = OpLabel\n%s{f} = OpIAdd %uint %p{f} %zero").unwrap();
        writeln!(source, "%v{f}_0 = OpIMul %uint %s{f} %one").unwrap();
        for n in 1..100 {
            writeln!(source, "%v{f}_{n} = OpIMul %uint %v{f}_{0} %v{f}_{0}", n - 1).unwrap();
        }
        writeln!(source, "OpReturnValue %v{f}_99\nOpFunctionEnd").unwrap();
    }
    spvopt::assemble(source).unwrap()
}

#[test]
fn the_numbers_do_not_depend_on_threads() {
    let (words, optimizer) = (many_functions(), optimizer("--simplify --stop-after=101"));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        optimizer.run_in(&pool, &words).unwrap().words
    };
    let stopped = on(4);
    assert!(stopped == on(1));
    assert_eq!(spvopt::disassemble(&stopped).unwrap().matches("OpIAdd").count(), 49);
}

#[test]
fn the_numbers_do_not_depend_on_watching() {
    let source = concat!(
        "; Version: 1.3\n",
        include_str!("cases/size-private-constants-across-calls.spvasm")
    );
    let words = spvopt::assemble(source).unwrap();
    let (total, _) = rewrites("-Os --stop-after=1000", &words);
    for count in 1..=total {
        let flags = format!("-Os --stop-after={count}");
        assert_eq!(
            rewrites(&flags, &words),
            rewrites(&format!("{flags} --validate-after-all"), &words)
        );
    }
}

#[test]
fn every_rule_that_a_rewrite_names_can_be_disabled() {
    let words = spvopt::assemble(crate::disabling::SOURCE).unwrap();
    let rules_of = |flags: &str| -> Vec<String> {
        let (total, _) = rewrites(&format!("{flags} --stop-after=1000"), &words);
        let lasts =
            (1..=total).map(|count| rewrites(&format!("{flags} --stop-after={count}"), &words).1);
        lasts
            .filter_map(|last| Some(last.split_once("rule ")?.1.split(',').next()?.into()))
            .collect()
    };
    let mut rules = rules_of("--simplify");
    rules.dedup();
    assert!(rules.len() >= 3, "{rules:?}");
    let listed = text(Sandbox::new().succeed("--list-passes").stdout);
    for rule in rules {
        assert!(listed.lines().any(|name| name == rule), "{rule}");
        assert!(!rules_of(&format!("--simplify --disable={rule}")).contains(&rule), "{rule}");
    }
}

#[test]
fn a_dump_has_each_pass_and_replaces_only_an_earlier_dump() {
    let sandbox = sandbox();
    sandbox.write("passes/007-ccp.spv", "stale");
    sandbox.write("passes/001-mine.spv", "kept");
    sandbox
        .succeed("--ssa-rewrite --strip-debug --simplify in.spv -o out.spv --dump-passes passes");
    let names = ["000-input.spv", "001-mine.spv", "001-ssa-rewrite.spv", "002-simplify.spv"];
    assert_eq!(sandbox.names("passes"), names);
    assert!(sandbox.read("passes/001-ssa-rewrite.spv") == optimized("--ssa-rewrite", &module()));
    assert!(sandbox.read("passes/002-simplify.spv") == sandbox.read("out.spv"));
    sandbox.fail("-O passes/002-simplify.spv -o out.spv --dump-passes passes", "would overwrite");
}

#[test]
fn the_test_gets_each_module_as_an_argument() {
    let sandbox = sandbox();
    let flags = "-O --eliminate-dead-output-stores=5";
    let mut command = sandbox.command(&format!("bisect {flags} in.spv -o found --test"));
    let output = command.arg(format!("\"{PROGRAM}\" verify in.spv {{}}")).output().unwrap();
    let report = text(crate::sandbox::expect_status(0, output).stdout);
    assert!(report.contains("breaks the module: --eliminate-dead-output-stores\n"), "{report}");
    assert!(report.contains("--disable=eliminate-dead-output-stores avoids it"), "{report}");
    assert!(sandbox.read("found/in.good.spv") == optimized("-O", &module()));
    assert!(sandbox.read("found/in.bad.spv") == optimized(flags, &module()));
}

#[test]
fn there_must_be_something_to_find() {
    let sandbox = sandbox();
    sandbox.fail("bisect in.spv", "such as -O");
    sandbox.fail("bisect -O in.spv", "the optimized module works");
    sandbox.fail("bisect -O in.spv -o -", "must name a folder");
    sandbox.fail("bisect -O in.spv --test \"sh -c 'dis {}'\"", "outside quotes");
    sandbox.fail("bisect -O in.spv --test no-such-program", "no-such-program");
    sandbox.fail("specialize in.spv --stop-after=3 -o out.spv", "--stop-after");
}

#[cfg(unix)]
mod with_a_shell {
    use super::*;
    use crate::sandbox::{assert_says, expect_status};

    fn bisect(sandbox: &Sandbox, rest: &str) -> String {
        text(expect_status(0, sandbox.shell(&format!("spvopt bisect {rest}"))).stdout)
    }

    #[test]
    fn the_report_has_the_rule_its_instructions_their_line_and_the_flag() {
        let source = crate::disabling::SOURCE
            .replace("OpDecorate %in", "%file = OpString \"a.vert\"\nOpDecorate %in")
            .replace("%c = OpIAdd", "OpLine %file 7 0\n%c = OpIAdd");
        let sandbox = Sandbox::new();
        sandbox.write("in.spvasm", source);
        // A shell that read the path as text would stumble over it.
        sandbox.write("a b;$(c)'/file", "");
        let script = r#"TMPDIR="$PWD/a b;\$(c)'" spvopt bisect -O in.spvasm \
            --test 'spvopt dis {} | grep -q "OpIAdd .* %uint_0"'"#;
        let report = text(expect_status(0, sandbox.shell(script)).stdout);
        let rule = report.lines().next().unwrap().split_once("--simplify, rule ").unwrap().1;
        let (before, after) = report.split_once("After:").unwrap();
        assert!(before.contains("at a.vert:7") && before.contains("= OpIAdd %uint"), "{report}");
        assert!(!after.contains("OpIAdd"), "{report}");
        assert!(after.contains(&format!("--disable={rule} avoids it")), "{report}");
        assert_eq!(sandbox.names("a b;$(c)'"), ["file"]);
    }

    #[test]
    fn a_flag_that_does_not_help_is_not_offered() {
        let sandbox = sandbox();
        let report = bisect(&sandbox, "--simplify --ssa-rewrite in.spv --test 'cmp in.spv {}'");
        assert!(report.contains("--disable=simplify does not avoid it"), "{report}");
        assert!(report.contains("--stop-after=0 avoids it"), "{report}");
    }

    #[test]
    fn modules_that_cannot_be_judged_leave_a_range() {
        let sandbox = sandbox();
        sandbox.write("last.spv", optimized("-O", &module()));
        let report = bisect(
            &sandbox,
            "-O in.spv --test 'cmp in.spv {} && exit 0; cmp last.spv {} && exit 1; exit 125'",
        );
        assert!(report.starts_with("One of the rewrites 1 to "), "{report}");
    }

    #[test]
    fn an_input_that_cannot_be_judged_is_not_called_good() {
        let sandbox = sandbox();
        let test = "--test 'cmp in.spv {} && exit 125; exit 1'";
        let output = sandbox.shell(&format!("spvopt bisect -O in.spv {test}"));
        assert_says(&expect_status(1, output), "no module is known to be good");
        assert_eq!(sandbox.names(""), ["in.spv"]);
    }

    /// A session of its own has no terminal. The sixth field is the session's leader.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_test_cannot_wait_for_the_terminal() {
        let test = r#"--test '[ $(cut -d" " -f6 /proc/$$/stat) = $$ ] && cmp in.spv {}'"#;
        let report = bisect(&sandbox(), &format!("--ssa-rewrite in.spv {test}"));
        assert!(report.starts_with("Rewrite 1 of "), "{report}");
    }

    #[test]
    fn a_test_that_hangs_has_failed() {
        let report = bisect(
            &sandbox(),
            "--ssa-rewrite in.spv --timeout 2 --test 'cmp in.spv {} || sleep 600'",
        );
        assert!(report.contains("--ssa-rewrite\n") && report.contains("it timed out"), "{report}");
    }

    #[test]
    fn a_test_that_fails_on_the_input_is_reported_with_its_output() {
        let output = sandbox().shell("spvopt bisect -O in.spv --test 'echo no device; false {}'");
        assert_says(&expect_status(1, output), "before any rewrite: exit status: 1\n  no device");
    }
}
