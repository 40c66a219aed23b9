//! Access chains and images.

use super::{Prefilter, Rule, Site};
use crate::grammar::Op;
use crate::ir::View;
use crate::passes::simplify::Term;

/// Chains are joined only up to this length, so that a long run of them stays linear in size.
const MOST_INDICES: usize = 16;

const CHAINS: &[Op] = &[Op::AccessChain, Op::InBoundsAccessChain];

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("chain-without-indices", chain_without_indices, Prefilter::BARE, CHAINS),
    Rule::new("chain-of-chain", chain_of_chain, Prefilter::from(CHAINS), CHAINS),
    Rule::new("image-of-pair", image_of_pair, Prefilter::ALWAYS, &[Op::Image]),
];

fn chain_without_indices(it: &Site) -> Option<Term> {
    it.operands().filter(|&[base]| it.type_of(base) == it.ty).map(|[base]| base.into())
}

fn chain_of_chain(it: &Site) -> Option<Term> {
    let (&base, indices) = it.args.split_first()?;
    let inner = it.op(base).is_access_chain().then(|| it.inst(base))?;
    (inner.op.is_access_chain() && inner.arg_count() + indices.len() <= MOST_INDICES).then(|| {
        let op = if inner.op == it.op { it.op } else { Op::AccessChain };
        it.make(op, inner.args().iter().chain(indices).copied())
    })
}

fn image_of_pair(it: &Site) -> Option<Term> {
    let [pair] = it.operands()?;
    let [image, _] = it.defined_by(pair, Op::SampledImage)?;
    (it.type_of(image) == it.ty).then_some(image.into())
}
