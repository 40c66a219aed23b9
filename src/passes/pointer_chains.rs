//! Combines two access chains into one, where either is an `OpPtrAccessChain`.
//!
//! `simplify` joins plain chains, and leaves these alone because load forwarding can compare only
//! the chains that share one base. A step to another element of a chain's result is not joined: its
//! stride need not be that of the array that the chain indexed.

use super::{Context, PassId};
use crate::grammar::Op;
use crate::ir::{Draft, Editor, Local, Ref, Traits, View};

/// Keeps a long run of chains linear in size.
const MOST_INDICES: usize = 16;

pub fn join_chains(ed: &mut Editor, cx: &Context) {
    cx.run(ed, PassId::Rules);
    for &block in cx.dominators(ed).snapshot().preorder() {
        let mut cursor = ed.cursor(block);
        while let Some(chain) = cursor.next(ed) {
            if let Some((op, args)) = joined(ed, chain) {
                let (ty, decorations) = (ed.type_of(chain), ed.inst(chain).decorations);
                ed.rewrite(chain, Draft::new(op, ty, &args).decorated(decorations));
            }
        }
    }
}

fn joined(ed: &Editor, chain: Local) -> Option<(Op, Vec<Ref>)> {
    use Op::*;
    let (base, indices) = match (ed.op(chain), ed.args(chain)) {
        (AccessChain | InBoundsAccessChain, &[base, ref indices @ ..]) => (base, indices),
        (PtrAccessChain | InBoundsPtrAccessChain, &[base, element, ref indices @ ..]) => {
            (ed.scalar_bits(element) == Some(0)).then_some((base, indices))?
        }
        _ => return None,
    };
    let stays_in_bounds = matches!(ed.op(chain), InBoundsAccessChain | InBoundsPtrAccessChain);
    let op = match ed.op(base) {
        InBoundsAccessChain if !stays_in_bounds => AccessChain,
        InBoundsPtrAccessChain if !stays_in_bounds => PtrAccessChain,
        op @ (AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain) => op,
        _ => return None,
    };
    let can_join = ed.inst(base).arg_count() + indices.len() <= MOST_INDICES
        && !ed.traits(base).contains(Traits::NON_UNIFORM);
    can_join.then(|| (op, [ed.args(base), indices].concat()))
}
