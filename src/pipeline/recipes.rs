//! The recipes, as lists of passes.
//!
//! A list may repeat passes freely: the driver skips a function pass unless another has given it
//! new work since it last saw the function. The repeats are the cap on how long a recipe goes on.

use super::step::Step;
use crate::passes::PassId::{self, *};

pub(super) fn steps(passes: &[PassId]) -> impl Iterator<Item = Step> + Clone {
    passes.iter().map(|&pass| Step::in_recipe(pass))
}

/// Makes callees small before they are copied.
const CLEAN_CALLEE: &[PassId] = &[MergeReturn, Ssa, Simplify, DeadCode, CleanCfg, IfConversion];

const FIRST_ROUND: &[PassId] = &[Ssa, Simplify, DeadCode, CleanCfg];

#[rustfmt::skip]
const ROUND: &[PassId] = &[
    ArrayCopies, UnrollThrifty, OneTripLoops, Ssa, LoadSize, Checks, Licm, MatrixChains,
    EqualSelections, CommonCode, IfConversion, DeadLanes, Vectorize, DeadStores, Simplify, DeadCode,
    CleanCfg,
];

const MOST_ROUNDS: usize = 8;

pub fn performance() -> Vec<Step> {
    let mut recipe: Vec<Step> = steps(&[UnifyConstants]).collect();
    recipe.extend(steps(CLEAN_CALLEE).map(Step::for_callees));
    recipe.extend(steps(&[InlineInStages, DeadFunctions, PrivateToLocal]));
    // Signatures come after promotion, so that no debug declaration keeps an argument alive.
    recipe.extend(steps(&[Ssa, Signatures, Simplify, DeadCode, CleanCfg]));
    let rounds = std::iter::repeat_n(steps(ROUND), MOST_ROUNDS).flatten();
    recipe.extend(rounds.clone());
    // Only now are the reads known that will stay.
    recipe.extend(steps(&[UnreadStores]).chain(rounds.map(Step::after_change)));
    // Regrouping goes by the number of uses, so it waits until equal values have been found.
    recipe.extend(steps(&[Regroup, DeadFunctions, DeadGlobals]));
    recipe
}

/// Functions are weighed once they are clean. Cleaning them again after inlining, with what is then
/// known of their arguments, may tip the balance for more.
const WEIGH_CALLS: &[PassId] =
    &[Signatures, MergeFunctions, InlineForSize, DeadFunctions, PrivateToLocal, UnreadStores];

const SHRINK_GLOBALS: &[PassId] = &[DeadGlobals, DeadTrailingMembers, UnifyTypes, MergeFunctions];

/// These only ever remove, so they also serve a module that the rest would have made larger.
const TRIM: &[PassId] = &[DeadFunctions, DeadGlobals, TrimCapabilities, CompactIds];

pub fn size() -> Vec<Step> {
    let round = || {
        steps(ROUND).filter(|step| !matches!(step.pass, UnrollThrifty | LoadSize | MatrixChains))
    };
    let mut recipe: Vec<Step> = steps(&[DeadFunctions, UnifyTypes]).collect();
    recipe.extend(steps(FIRST_ROUND));
    // A trial is weighed against the module as it stands, which must be clean by then.
    for trials in [&[][..], &[], &[InlineToFold]] {
        recipe.extend(round().chain(steps(trials)).chain(steps(WEIGH_CALLS)));
        recipe.extend(steps(FIRST_ROUND));
    }
    recipe.extend(std::iter::repeat_n(round(), 4).flatten());
    recipe.extend(steps(SHRINK_GLOBALS));
    recipe.iter_mut().for_each(|step| step.must_not_grow = true);
    recipe.extend(steps(TRIM));
    recipe
}

#[rustfmt::skip]
const LEGALIZE: &[PassId] = &[
    ResolveResources, FixStorageClass, ArrayCopies, FixInterpolants, DeadCode,
    ScatterDescriptorStructs, FlattenResourceArrays, PlaceInterlocks,
];

pub fn legalization() -> Vec<Step> {
    let mut recipe: Vec<Step> = steps(&[StartLegalizing]).chain(performance()).collect();
    recipe.extend(steps(LEGALIZE).chain(steps(FIRST_ROUND)));
    recipe.extend(steps(&[DropResourceStatics, DeadGlobals]));
    recipe
}
