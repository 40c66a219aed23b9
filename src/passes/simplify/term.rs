//! What a rule wants in an instruction's place. A term is only a description, so a rule that gives
//! up halfway has made nothing.

use smallvec::SmallVec;

use crate::eval::Value;
use crate::grammar::{ExtSet, Glsl, Op};
use crate::ir::{Intern, Ref, Type, View};

#[derive(Clone, Debug)]
pub enum Term {
    /// An existing value. The driver adds a bitcast if only its signedness is off.
    Same(Ref),
    /// A scalar constant, or a vector or matrix with these bits in every lane.
    Splat(Type, u64),
    /// A constant made of constant terms.
    Composite(Type, Vec<Term>),
    Undef(Type),
    Null(Type),
    Inst(Box<NewInst>),
}

#[derive(Clone, Debug)]
pub struct NewInst {
    pub op: Op,
    pub set: ExtSet,
    pub ty: Type,
    pub args: SmallVec<[Term; 4]>,
    pub literals: SmallVec<[u32; 4]>,
}

impl From<Ref> for Term {
    fn from(value: Ref) -> Self {
        Self::Same(value)
    }
}

impl Term {
    pub fn inst<T: Into<Term>>(op: Op, ty: Type, args: impl IntoIterator<Item = T>) -> Self {
        Self::with_literals(op, ty, args, &[])
    }

    pub fn with_literals<T: Into<Term>>(
        op: Op,
        ty: Type,
        args: impl IntoIterator<Item = T>,
        literals: &[u32],
    ) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self::Inst(Box::new(NewInst {
            op,
            set: ExtSet::Unknown,
            ty,
            args,
            literals: literals.into(),
        }))
    }

    pub fn glsl<T: Into<Term>>(
        import: Ref,
        inst: Glsl,
        ty: Type,
        operands: impl IntoIterator<Item = T>,
    ) -> Self {
        let args =
            [import.into()].into_iter().chain(operands.into_iter().map(Into::into)).collect();
        let literals = SmallVec::from_elem(inst as u32, 1);
        Self::Inst(Box::new(NewInst { op: Op::ExtInst, set: ExtSet::Glsl, ty, args, literals }))
    }

    /// The part of `whole` at `path`, which is `whole` itself if the path is empty.
    pub fn extract(ty: Type, whole: Ref, path: &[u32]) -> Self {
        if path.is_empty() {
            whole.into()
        } else {
            Self::with_literals(Op::CompositeExtract, ty, [whole], path)
        }
    }

    pub fn constant(view: &impl View, ty: Type, value: &Value) -> Self {
        Self::from_lanes(view, ty, &value.lanes[..value.shape.lanes()])
    }

    fn from_lanes(view: &impl View, ty: Type, lanes: &[u64]) -> Self {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return Self::Splat(ty, lanes[0]);
        }
        let part = view.part_type(ty, 0);
        let rows = view.lanes(part).expect("only vectors and matrices have several lanes");
        let parts = lanes.chunks(rows as usize);
        Self::Composite(ty, parts.map(|lanes| Self::from_lanes(view, part, lanes)).collect())
    }

    /// The term's value, if it needs no instruction.
    pub fn intern(&self, ed: &mut impl Intern) -> Option<Ref> {
        Some(match *self {
            Self::Same(value) => value,
            Self::Splat(ty, bits) => splat(ed, ty, bits, 2),
            Self::Composite(ty, ref parts) => {
                let parts: SmallVec<[Ref; 4]> =
                    parts.iter().map(|part| part.intern(ed)).collect::<Option<_>>()?;
                ed.composite(ty, &parts)
            }
            Self::Undef(ty) => ed.undef(ty),
            Self::Null(ty) if ed.is_scalar(ty) && ed.width(ty) <= Some(u64::BITS) => {
                ed.scalar(ty, 0)
            }
            Self::Null(ty) => ed.null(ty),
            Self::Inst(_) => return None,
        })
    }
}

/// A longer vector of zeros is written as a null, which does not list its lanes.
pub const MOST_SPLAT_LANES: u32 = 16;

fn splat(ed: &mut impl Intern, ty: Type, bits: u64, levels: u32) -> Ref {
    match ed.part_count(ty).filter(|_| levels > 0) {
        Some(count) if count > MOST_SPLAT_LANES && bits == 0 => ed.null(ty),
        Some(count) => {
            let part = splat(ed, ed.part_type(ty, 0), bits, levels - 1);
            ed.composite(ty, &SmallVec::<[Ref; 4]>::from_elem(part, count as usize))
        }
        None => ed.scalar(ty, bits),
    }
}
