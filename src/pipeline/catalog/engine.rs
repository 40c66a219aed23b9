//! The passes that `-O` is made of.

use super::Action::{Function, Module as Whole};
use super::{Argument, Pass};
use crate::ir::Module;
use crate::passes::control::Unrolling;
use crate::passes::simplify::{Work, simplify};
use crate::passes::{
    ModuleContext, array_copies, ccp, control, dead, duplicates, inline, private_to_local, ssa,
    vectorize,
};

const COUNT: Argument = Argument {
    name: "N",
    is_required: false,
    check: |text| text.parse::<u32>().map(drop).map_err(|cause| cause.to_string()),
};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("eliminate-dead-functions", Whole(|module, _| dead::remove_dead_functions(module)),
        "Remove the functions that no entry point or export reaches"),
    Pass::new("merge-return", Function(control::merge_returns),
        "Give each function one return, at its end"),
    Pass::new("inline-entry-points-exhaustive", Whole(inline::inline_all),
        "Inline every call that is not DontInline"),
    Pass::new("private-to-local", Whole(|module, _| private_to_local::private_to_local(module)),
        "Turn Private variables into variables of the entry points that use them"),
    Pass::new("scalar-replacement", Function(ssa::promote_variables),
        "As --ssa-rewrite; whole copies are split into at most N parts, or any number if N is 0")
        .taking(COUNT),
    Pass::new("ssa-rewrite", Function(ssa::promote_variables),
        "Split local variables into their parts, and turn those into SSA values"),
    Pass::new("copy-propagate-arrays", Function(array_copies::propagate_array_copies),
        "Read the original of a local copy, and share constant tables"),
    Pass::new("simplify", Function(|ed, cx| simplify(ed, cx, Work::all())),
        "Fold, simplify, number values, forward loads and decide branches, in one walk"),
    Pass::new("simplify-instructions", Function(|ed, cx| simplify(ed, cx, Work::RULES)),
        "Fold constants and apply the algebraic rules"),
    Pass::new("redundancy-elimination", Function(|ed, cx| simplify(ed, cx, Work::NUMBERING | Work::LOADS)),
        "Reuse values and loads that are already at hand"),
    Pass::new("eliminate-local-single-block", Function(|ed, cx| simplify(ed, cx, Work::NUMBERING | Work::LOADS)),
        "Forward stored values to loads; as --redundancy-elimination"),
    Pass::new("eliminate-dead-branches", Function(|ed, cx| simplify(ed, cx, Work::BRANCHES)),
        "Fold branches on known conditions, and remove what they no longer reach"),
    Pass::new("ccp", Function(ccp::propagate_constants),
        "Propagate constants through phis, branches and loops"),
    Pass::new("eliminate-dead-stores", Function(dead::remove_dead_stores),
        "Remove stores that are overwritten before anything can read them"),
    Pass::new("merge-blocks", Function(control::merge_blocks),
        "Join each block to a successor that only it leads to"),
    Pass::new("cfg-cleanup", Function(control::clean_cfg),
        "Remove unreachable blocks, and control flow that only forwards"),
    Pass::new("hoist-common-code", Function(control::hoist_common_code),
        "Run once, outside a selection, what both of its arms do"),
    Pass::new("vectorize", Function(vectorize::vectorize),
        "Turn the same work on each lane into work on the whole vector"),
    Pass::new("if-conversion", Function(control::convert_ifs),
        "Turn small selections into selects"),
    Pass::new("loop-unroll", Function(|ed, cx| control::unroll_loops(ed, cx, Unrolling::Always)),
        "Unroll the loops marked Unroll whose trip count is known"),
    Pass::new("loop-unroll-thrifty", Function(|ed, cx| control::unroll_loops(ed, cx, Unrolling::Thrifty)),
        "As --loop-unroll, but not around an Unroll loop that stays, nor large loops with early exits"),
    Pass::new("vector-dce", Function(dead::remove_dead_lanes),
        "Remove the work that goes only into unused vector lanes"),
    Pass::new("eliminate-dead-code", Function(dead::remove_dead_code),
        "Remove the code, branches and loops that no side effect needs"),
    Pass::new("eliminate-dead-code-aggressive", Whole(remove_all_dead),
        "Remove dead code, then dead functions and globals"),
    Pass::new("eliminate-dead-variables", Whole(|module, cx| dead::remove_dead_globals(module, cx.settings)),
        "Remove unused variables, constants, types and debug information"),
    Pass::new("unify-const", Whole(|module, _| duplicates::unify_constants(module)),
        "Unify equal constants and plain types"),
];

fn remove_all_dead(module: &mut Module, cx: &ModuleContext) {
    cx.edit_each(module, dead::remove_dead_code);
    dead::remove_dead_functions(module);
    dead::remove_dead_globals(module, cx.settings);
}
