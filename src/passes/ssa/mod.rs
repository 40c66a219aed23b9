//! Scalar replacement of aggregates and SSA construction after Cytron et al., in one pass.
//!
//! Each variable is split along the constant access chains that lead into it (`parts`). A part that
//! is indexed dynamically stays in memory as a variable of its own. Every other leaf becomes an SSA
//! value: phis go at the joins of its stores (`placement`), and one walk down the dominator tree
//! renames its loads (`rename`). A vector is one leaf, whose lanes are extracted and inserted.
//!
//! No phi of images or logical pointers is made; a leaf that would need one stays in memory. So does
//! one whose phis would be out of proportion to its accesses.

mod parts;
mod placement;
mod rename;
mod repair;

use std::num::ParseIntError;
use std::str::FromStr;

pub use parts::{Pin, is_accessed_as_written, is_relaxed_member};
pub use placement::phi_allowance;
pub use repair::{can_repair, spill_undominated};

use super::control::remove_unreachable;
use super::{Context, PassId};
use crate::grammar::limits::MAX_OPERANDS;
use crate::ir::{Editor, Local};

/// The most members or elements that a whole load or store is split into.
#[derive(Clone, Copy)]
pub struct SplitLimit(u32);

impl SplitLimit {
    pub const USUAL: Self = Self(256);
    /// As many as one instruction can put together again.
    pub const NONE: Self = Self(MAX_OPERANDS as u32);
}

impl FromStr for SplitLimit {
    type Err = ParseIntError;

    /// Zero stands for no limit.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count: u32 = text.parse()?;
        Ok(if (1..Self::NONE.0).contains(&count) { Self(count) } else { Self::NONE })
    }
}

pub fn promote_variables(ed: &mut Editor, cx: &Context) {
    promote_within(ed, cx, SplitLimit::USUAL);
}

pub fn promote_within(ed: &mut Editor, cx: &Context, limit: SplitLimit) {
    let variables: Vec<Local> = ed.variables().collect();
    promote(ed, cx, &variables, limit);
}

/// Runs the pass for another one, on the variables that it has made or cares about.
pub fn promote_only(ed: &mut Editor, cx: &Context, variables: &[Local], limit: SplitLimit) {
    cx.within_rewrite().run_as(ed, PassId::Ssa, |ed, cx| promote(ed, cx, variables, limit));
}

fn promote(ed: &mut Editor, cx: &Context, variables: &[Local], SplitLimit(limit): SplitLimit) {
    if variables.is_empty() {
        return;
    }
    remove_unreachable(ed, cx);
    let mut parts = parts::Parts::find(ed, cx, variables, limit);
    let phis = placement::place_phis(ed, cx, &mut parts);
    rename::rename(ed, cx, &parts, &phis);
}

/// Each variable of which the pass would leave a part in memory, and why. It may edit the function.
pub fn pinned_variables(ed: &mut Editor, cx: &Context) -> Vec<(Local, Pin)> {
    remove_unreachable(ed, cx);
    ed.resolve_uses();
    let variables: Vec<Local> = ed.variables().collect();
    let mut parts = parts::Parts::find(ed, cx, &variables, SplitLimit::USUAL.0);
    placement::place_phis(ed, cx, &mut parts);
    let pin = |part: &parts::Part| match part.fate {
        parts::Fate::Pinned(why) => Some((part.variable, why)),
        _ => None,
    };
    parts.all.iter().filter_map(pin).collect()
}
