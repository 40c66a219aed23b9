//! The passes that a variant goes through, chosen once for each prepared module.
//!
//! One walk decides whole cascades of branches, and that is all that most shaders need. More pays only
//! where a constant can give a loop its bound, or a local array its length or an index.

use super::catalog::{Action, Pass};
use super::recipes::{Step, steps};
use crate::grammar::Op;
use crate::grammar::spirv::{LoopControl, StorageClass};
use crate::ir::{FunctionView, Merge, Module, Ref, Section, View};
use crate::passes::control::{Unrolling, unroll_loops};
use crate::passes::simplify::{Work, simplify};

/// `simplify` without the search for equal values, which preparing has mostly done.
static FOLD_ONLY: Pass = Pass::new(
    "simplify",
    Action::Function(|ed, cx| simplify(ed, cx, Work::RULES | Work::BRANCHES)),
    "Fold instructions and decide branches",
);

/// Copying a loop of more trips would take longer than all the rest of the variant.
const MOST_TRIPS: u32 = 256;

/// Named as the pass that it stands in for, which `--disable` and the repeats go by.
static UNROLL_SHORT: Pass = Pass::new(
    "loop-unroll-thrifty",
    Action::Function(|ed, cx| unroll_loops(ed, cx, Unrolling::Short(MOST_TRIPS))),
    "Unroll the short loops marked Unroll",
);

const CLEAN: &[&str] = &["eliminate-dead-code", "cfg-cleanup"];
const EXPAND: &[&str] = &["ssa-rewrite", "simplify", "eliminate-dead-code", "cfg-cleanup"];
const MOST_EXPANSIONS: usize = 3;

pub(super) fn variant_steps(prepared: &Module) -> Vec<Step> {
    let mut recipe = Vec::new();
    if (0..prepared.functions.len()).any(|index| can_expand(prepared.view(index))) {
        recipe.extend(steps(&["simplify"]).chain(steps(CLEAN)));
        let round = [Step::new(&UNROLL_SHORT, None)].into_iter().chain(steps(EXPAND));
        recipe.extend(std::iter::repeat_n(round, MOST_EXPANSIONS).flatten());
    } else {
        recipe.push(Step::new(&FOLD_ONLY, None));
        recipe.extend(steps(CLEAN));
    }
    let globals = &prepared.globals;
    let is_shared = |ty| globals.storage_class(Ref::from(ty)) == Some(StorageClass::Workgroup);
    if globals.section(Section::Declarations).any(is_shared) {
        recipe.extend(steps(&["eliminate-unread-shared-stores"]).chain(steps(CLEAN)));
    }
    recipe.extend(steps(&["eliminate-dead-functions", "eliminate-dead-variables"]));
    recipe
}

fn can_expand(f: FunctionView) -> bool {
    let is_open = |&value: &Ref| f.op(value).is_spec_constant();
    let wants_unrolling = |it: Merge| it.is_loop() && it.control & LoopControl::UNROLL.bits() != 0;
    let has_open_length = |ty| f.op(ty) == Op::TypeArray && is_open(&f.arg(ty, 1));
    let has_open_index = |inst| {
        f.op(inst).is_access_chain()
            && f.storage_class(f.type_of(inst)) == Some(StorageClass::Function)
            && f.args(inst).iter().any(is_open)
    };
    f.blocks().filter_map(|block| f.merge(block)).any(wants_unrolling)
        || f.variables().any(|variable| f.holds(f.pointee(f.type_of(variable)), has_open_length))
        || f.locals().any(has_open_index)
}
