//! Scalar replacement and SSA construction, in one pass.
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

pub use parts::{is_accessed_as_written, is_relaxed_member};
pub use placement::phi_allowance;
pub use repair::{can_repair, spill_undominated};

use super::Context;
use super::control::remove_unreachable;
use crate::grammar::limits::MAX_OPERANDS;
use crate::ir::{Editor, Local};

/// The most members or elements that a whole load or store is split into, unless the flag says.
const DEFAULT_LIMIT: u32 = 256;

pub fn promote_variables(ed: &mut Editor, cx: &Context) {
    let variables: Vec<Local> = ed.variables().collect();
    promote_only(ed, cx, &variables);
}

pub fn promote_only(ed: &mut Editor, cx: &Context, variables: &[Local]) {
    if variables.is_empty() {
        return;
    }
    remove_unreachable(ed, cx);
    ed.resolve_uses();
    let limit = match cx.argument.and_then(|limit| limit.parse().ok()) {
        None => DEFAULT_LIMIT,
        Some(0) => MAX_OPERANDS as u32,
        Some(limit) => u32::min(limit, MAX_OPERANDS as u32),
    };
    let mut parts = parts::Parts::find(ed, cx, variables, limit);
    let phis = placement::place_phis(ed, cx, &mut parts);
    rename::rename(ed, cx, &parts, &phis);
}
