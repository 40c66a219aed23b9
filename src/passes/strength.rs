//! Strength reduction: arithmetic with a power of two becomes a shift or a mask.
//!
//! Signed division is left alone, since it rounds towards zero and a shift does not.

use super::Context;
use super::precision::is_relaxed;
use super::simplify::Term;
use crate::grammar::Op;
use crate::ir::{Decorations, Draft, Editor, Local, Ref, Traits, View};

pub fn reduce_strength(ed: &mut Editor, cx: &Context) {
    for inst in ed.locals().collect::<Vec<_>>() {
        if let Some((op, value, constant)) = cheaper(ed, inst)
            && let Some(constant) = constant.intern(ed)
            && cx.may_rewrite()
        {
            // A shift wraps for other operands than the product does.
            let keeps_decorations = !ed.traits(inst).contains(Traits::NO_WRAP);
            let decorations =
                if keeps_decorations { ed.local(inst).decorations } else { Decorations::NONE };
            let ty = ed.type_of(inst);
            ed.rewrite(inst, Draft::new(op, ty, &[value, constant]).decorated(decorations));
        }
    }
}

/// The opcode and the operands to use instead.
fn cheaper(ed: &Editor, inst: Local) -> Option<(Op, Ref, Term)> {
    let (op, &[a, b]) = (ed.op(inst), ed.args(inst)) else { return None };
    let with_power = |value: Ref, constant: Ref| {
        let ty = ed.type_of(constant);
        let power = ed.splat_bits(constant).filter(|&bits| bits > 1 && bits.is_power_of_two())?;
        let (op, bits) = match op {
            _ if ed.op(ed.scalar_type(ty)) != Op::TypeInt => return None,
            Op::IMul => (Op::ShiftLeftLogical, power.ilog2().into()),
            Op::UDiv => (Op::ShiftRightLogical, power.ilog2().into()),
            Op::UMod => (Op::BitwiseAnd, power - 1),
            _ => return None,
        };
        // At 16 bits a larger power is zero, but a shift by its logarithm is undefined.
        (!is_relaxed(ed, inst) || power < 1 << 16).then_some((op, value, Term::Splat(ty, bits)))
    };
    with_power(a, b).or_else(|| op.is_commutative().then(|| with_power(b, a))?)
}
