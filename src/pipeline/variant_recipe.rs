//! The passes that a variant goes through, chosen once for each prepared module.
//!
//! One walk decides whole cascades of branches, and that is all that most shaders need. More pays only
//! where a constant can give a loop its bound, or a local array its length or an index.

use super::recipes::steps;
use super::step::Step;
use crate::grammar::Op;
use crate::grammar::spirv::{LoopControl, StorageClass};
use crate::ir::{FunctionView, Merge, Module, Ref, Section, View};
use crate::passes::PassId::{self, *};

const CLEAN: &[PassId] = &[DeadCode, CleanCfg];
const EXPAND: &[PassId] = &[UnrollShort, Ssa, Simplify, DeadCode, CleanCfg];
const MOST_EXPANSIONS: usize = 3;

pub(super) fn variant_steps(prepared: &Module) -> Vec<Step> {
    let mut recipe = Vec::new();
    if (0..prepared.functions.len()).any(|index| can_expand(prepared.view(index))) {
        recipe.extend(steps(&[Simplify]).chain(steps(CLEAN)));
        recipe.extend(std::iter::repeat_n(steps(EXPAND), MOST_EXPANSIONS).flatten());
    } else {
        // Preparing has found most equal values already.
        recipe.extend(steps(&[Fold]).chain(steps(CLEAN)));
    }
    let globals = &prepared.globals;
    let is_shared = |ty| globals.storage_class(Ref::from(ty)) == Some(StorageClass::Workgroup);
    if globals.section(Section::Declarations).any(is_shared) {
        recipe.extend(steps(&[UnreadStores]).chain(steps(CLEAN)));
    }
    recipe.extend(steps(&[DeadFunctions, DeadGlobals]));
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
