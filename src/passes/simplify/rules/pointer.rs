//! Access chains and images.

use super::{Cue, Rule, Site};
use crate::grammar::Op;
use crate::ir::View;
use crate::passes::simplify::Term;

/// Chains are joined only up to this length, so that a long run of them stays linear in size.
const MOST_INDICES: usize = 16;

const CHAIN: Cue = Cue::from(&[Op::AccessChain, Op::InBoundsAccessChain]);

pub fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => {
            &[(Cue::BARE, chain_without_indices), (CHAIN, chain_of_chain)]
        }
        Op::Image => &[(Cue::ALWAYS, image_of_pair)],
        _ => &[],
    }
}

fn chain_without_indices(it: &Site) -> Option<Term> {
    it.operands().filter(|&[base]| it.type_of(base) == it.ty).map(|[base]| base.into())
}

fn chain_of_chain(it: &Site) -> Option<Term> {
    let (&base, indices) = it.args.split_first()?;
    let inner = it.op(base).is_access_chain().then(|| it.inst(base))?;
    (inner.op.is_access_chain() && inner.args().len() + indices.len() <= MOST_INDICES).then(|| {
        let op = if inner.op == it.op { it.op } else { Op::AccessChain };
        it.make(op, inner.args().iter().chain(indices).copied())
    })
}

fn image_of_pair(it: &Site) -> Option<Term> {
    let [pair] = it.operands()?;
    let [image, _] = it.defined_by(pair, Op::SampledImage)?;
    (it.type_of(image) == it.ty).then_some(image.into())
}
