//! Constant folding.

use crate::grammar::Op;
use crate::ir::{Draft, FastPaths, Ref, Traits, Type, View};
use crate::passes::Context;
use crate::passes::constants::{evaluate, evaluate_integers, value_of};
use crate::passes::simplify::Term;

/// An insert into a null constant spells all of it out, so it must not be large.
const MOST_PARTS: u32 = 64;

/// The constant that an instruction gives, if its operands are constants that decide it.
pub fn fold(ed: &impl View, cx: &Context, inst: &Draft) -> Option<Term> {
    let ty = inst.ty;
    let term = match (inst.op, inst.args) {
        (Op::AccessChain | Op::InBoundsAccessChain, _) => return None,
        (Op::Undef, _) => Term::Undef(ty),
        (Op::CopyObject, &[value]) if ed.is_constant(value) => value.into(),
        (Op::CompositeExtract, &[whole]) => extract(ed, whole, inst.literals, ty)?,
        (Op::CompositeInsert, &[part, whole]) if ed.is_constant(part) => {
            insert(ed, part, &whole.into(), ty, inst.literals)?
        }
        (Op::CompositeConstruct, parts) => construct(ed, ty, parts)?,
        (Op::VectorShuffle, &[a, b]) => shuffle(ed, ty, [a, b], inst.literals)?,
        _ => arithmetic(ed, cx, inst)?,
    };
    cx.features.computes_with(ed, ty).then_some(term)
}

pub(super) fn arithmetic(view: &impl View, cx: &Context, inst: &Draft) -> Option<Term> {
    let bits = (cx.settings.fast_paths == FastPaths::On).then(|| evaluate_integers(view, inst));
    bits.flatten().map(|bits| Term::Splat(inst.ty, bits)).or_else(|| {
        Some(Term::constant(view, inst.ty, &evaluate(view, cx, inst, |arg| value_of(view, arg))?))
    })
}

pub(super) fn extract(view: &impl View, mut whole: Ref, path: &[u32], ty: Type) -> Option<Term> {
    for &index in path {
        let constant = view.inst(whole);
        whole = match constant.op {
            Op::Undef => return Some(Term::Undef(ty)),
            Op::ConstantNull => return Some(Term::Null(ty)),
            // Its one constituent is in every element.
            Op::ConstantComposite if view.is_cooperative_matrix(view.type_of(whole)) => {
                constant.arg(0)
            }
            // SPIRV-Cross declares the parts of the workgroup size only as lanes of the built-in.
            Op::SpecConstantComposite
                if view.traits(whole).contains(Traits::BUILT_IN)
                    && !view.is_constant(constant.arg(index as usize)) =>
            {
                return None;
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                *constant.args().get(index as usize)?
            }
            _ => return None,
        };
    }
    Some(whole.into())
}

fn insert(ed: &impl View, part: Ref, whole: &Term, ty: Type, path: &[u32]) -> Option<Term> {
    let Some((&at, rest)) = path.split_first() else { return Some(part.into()) };
    let count =
        ed.part_count(ty).filter(|&count| count <= MOST_PARTS && at < count && path.len() < 8)?;
    let piece = |index| {
        let ty = ed.part_type(ty, index);
        let old = match *whole {
            Term::Same(whole) if ed.is_constant(whole) => extract(ed, whole, &[index], ty)?,
            Term::Null(_) => Term::Null(ty),
            _ => return None,
        };
        if index == at { insert(ed, part, &old, ty, rest) } else { Some(old) }
    };
    Some(Term::Composite(ty, (0..count).map(piece).collect::<Option<_>>()?))
}

fn construct(ed: &impl View, ty: Type, parts: &[Ref]) -> Option<Term> {
    if parts.iter().all(|&part| ed.is_undef(part)) && !parts.is_empty() {
        return Some(Term::Undef(ty));
    }
    let mut pieces = Vec::with_capacity(parts.len());
    for &part in parts {
        let part_type = ed.type_of(part);
        if ed.is_vector(ty) && !ed.is_scalar(part_type) {
            for lane in 0..ed.lanes(part_type).filter(|&lanes| lanes <= MOST_PARTS)? {
                pieces.push(constant_part(ed, extract(ed, part, &[lane], ed.part_type(ty, 0))?)?);
            }
        } else {
            pieces.push(constant_part(ed, part.into())?);
        }
    }
    // An array or a vector whose length is still open has no constants.
    (ed.part_count(ty).is_some() || ed.is_cooperative_matrix(ty))
        .then_some(Term::Composite(ty, pieces))
}

fn shuffle(ed: &impl View, ty: Type, [a, b]: [Ref; 2], lanes: &[u32]) -> Option<Term> {
    let (scalar, first_count) = (ed.part_type(ty, 0), ed.lanes(ed.type_of(a))?);
    ed.is_vector(ty).then_some(())?;
    let lane = |&lane: &u32| match lane {
        u32::MAX => Some(Term::Null(scalar)),
        _ if lane < first_count => constant_part(ed, extract(ed, a, &[lane], scalar)?),
        _ => constant_part(ed, extract(ed, b, &[lane - first_count], scalar)?),
    };
    Some(Term::Composite(ty, lanes.iter().map(lane).collect::<Option<_>>()?))
}

/// A term that can be part of a constant. An undefined number may as well be zero.
pub(super) fn constant_part(view: &impl View, part: Term) -> Option<Term> {
    let zero = |ty| view.is_scalar(view.scalar_type(ty)).then_some(Term::Null(ty));
    match part {
        Term::Undef(ty) => zero(ty),
        Term::Same(value) if view.is_undef(value) => zero(view.type_of(value)),
        Term::Same(value) if !view.is_constant(value) => None,
        part => Some(part),
    }
}
