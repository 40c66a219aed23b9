//! Holds the output of `--legalize-hlsl` to the strict rules.
//!
//! The validator is the one judge of what is legal. It looks at the end of the run, so the passes
//! that follow the recipe may still mend what the recipe has left. A wrong type in the input is an
//! error only if one is left, since DXC emits some in code that it expects to go.

use super::{Error, ErrorKind};
use crate::binary::{self, RawInst};
use crate::grammar::{ExtSet, Op, TargetEnv, debug, decode_string};
use crate::validate::{Options, validate};

/// `relaxed` are the rules that the input was read under.
pub(super) fn check(input: &[u32], output: &[u32], relaxed: &Options) -> Result<(), Error> {
    let judge = |target_env| {
        let strict = Options {
            target_env,
            before_hlsl_legalization: false,
            relax_logical_pointer: false,
            ..relaxed.with_right_types()
        };
        validate(output, &strict)
    };
    let target_env = relaxed.target_env.or(Some(TargetEnv::NEWEST_VULKAN));
    let is_for_target = || validate(input, &Options { target_env, ..relaxed.clone() }).is_ok();
    // A module that was never meant for Vulkan answers only to the rules that were asked for.
    let outcome = judge(target_env)
        .or_else(|fault| if is_for_target() { Err(fault) } else { judge(relaxed.target_env) });
    outcome.map_err(|fault| {
        let typed = relaxed.with_right_types();
        if let (Err(original), Err(_)) = (validate(input, &typed), validate(output, &typed)) {
            return Error::invalid(&original);
        }
        let line = fault.word().and_then(|at| source_line(output, at));
        let place = line.map(|line| format!("{line}: ")).unwrap_or_default();
        let cause = format!("--legalize-hlsl: {place}cannot legalize: {}", fault.cause());
        Error::new(ErrorKind::Unsupported, cause)
    })
}

/// `file:line` of the instruction at word `at`, from `OpLine` or `DebugLine`.
fn source_line(words: &[u32], at: usize) -> Option<String> {
    let all = || binary::instructions(words).map_while(Result::ok);
    // No `DebugLine` can come before a phi, which therefore takes the line of the code after it.
    let mut rest = all().skip_while(|inst| inst.at < at).peekable();
    let is_phi = rest.peek()?.op == Op::Phi;
    let at = rest.find(|inst| !is_phi || !matches!(inst.op, Op::Phi | Op::ExtInst | Op::Line))?.at;
    let before = || all().take_while(|inst| inst.at < at);
    let operands = |id: u32| Some(before().find(|inst| inst.result == id)?.inputs);
    let is_debug_import = |inst: &RawInst| {
        inst.op == Op::ExtInstImport
            && ExtSet::from_name(&decode_string(inst.inputs)) == ExtSet::ShaderDebugInfo
    };
    let debug_set = before().find(is_debug_import).map(|import| import.result);
    let is_line = |inst: &RawInst| match (inst.op, inst.inputs) {
        (Op::ExtInst, &[set, debug::LINE | debug::NO_LINE, ..]) => Some(set) == debug_set,
        (op, _) => matches!(op, Op::Line | Op::NoLine | Op::Label),
    };
    let marker = before().filter(is_line).last()?;
    let (file, line) = match (marker.op, marker.inputs) {
        (Op::Line, &[file, line, _]) => (file, line),
        (Op::ExtInst, &[_, _, source, line, ..]) => {
            (*operands(source)?.get(2)?, *operands(line)?.first()?)
        }
        _ => return None,
    };
    let name = decode_string(operands(file)?);
    Some(format!("{}:{line}", String::from_utf8_lossy(&name).replace(char::is_control, " ")))
}
