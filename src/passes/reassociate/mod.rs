//! Reassociation: float arithmetic in an order that takes a GPU fewer operations.
//!
//! A driver sees the lanes of vectors and matrices as separate scalars, and can then no longer tell
//! that another order is cheaper. So this is work for the optimizer before it.
//!
//! Only 32- and 64-bit arithmetic is reordered. At 16 bits, a product of factors that were apart
//! overflows too easily, and relaxed arithmetic may run at 16 bits.

mod expression;
mod factors;
mod matrices;
mod position;
mod products;

pub use matrices::reorder_matrix_chains;
pub use products::regroup_products;

use super::Context;
use crate::analysis::Float;
use crate::ir::{Editor, Local, Traits, View};

/// What the distributive law needs.
const DISTRIBUTE: Float = Float::REASSOCIATE.union(Float::TRANSFORM);

fn may_reorder(ed: &Editor, cx: &Context, inst: Local, needed: Float) -> bool {
    let scalar = ed.inst(ed.scalar_type(ed.type_of(inst)));
    matches!(scalar.literals(), [32 | 64])
        && (ed.traits(inst) - Traits::FAST_MATH).is_empty()
        && cx.grants(ed, inst.into(), needed)
}

/// Whether `inner` may be reordered along with `root`, whose decorations the new instructions get.
fn is_alike(ed: &Editor, root: Local, inner: Local) -> bool {
    ed.inst(inner).decorations == ed.inst(root).decorations
}
