//! Long vectors and cooperative matrices, whose sizes a type's summary cannot hold.
//!
//! The passes do not rely on their rules, so plain validation lets them stand for any vector. Full
//! validation applies the rules of ordinary vectors to a stand-in.

use super::module::Module;
use super::ty::{Form, Pattern, Ty};
use crate::grammar::Op;

impl Module<'_> {
    /// The opcode that declares the type.
    pub fn type_op(&self, ty: &Ty) -> Op {
        self.def(ty.id).op
    }

    pub fn is_long_vector(&self, ty: &Ty) -> bool {
        ty.form == Form::Cooperative
            && matches!(self.type_op(ty), Op::TypeVector | Op::TypeVectorIdEXT)
    }

    pub fn is_cooperative_matrix(&self, ty: &Ty) -> bool {
        matches!(self.type_op(ty), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    }

    /// The components of a scalar or of any vector, if that is known before specialization.
    pub fn lane_count(&self, ty: &Ty) -> Option<u64> {
        if matches!(ty.form, Form::Scalar | Form::Vector) {
            return Some(ty.lanes.into());
        }
        match (self.type_op(ty), self.inputs(ty.id)) {
            (Op::TypeVector, &[_, count]) => Some(count.into()),
            (Op::TypeVectorIdEXT, &[_, count]) => {
                self.integer(count).map(|count| (count as u32).into())
            }
            _ => None,
        }
    }

    /// The type of the numbers in a vector, a cooperative matrix or a tensor; else the type itself.
    pub fn scalar_of<'t>(&'t self, ty: &'t Ty) -> &'t Ty {
        if matches!(ty.form, Form::Vector | Form::Cooperative) { self.ty(ty.inner) } else { ty }
    }

    /// An ordinary vector in place of a long one. It has `guess` components if the true number is
    /// unknown, too large for a summary, or one. In that last case it may also be the component.
    pub fn stand_in(&self, ty: &Ty, guess: u8) -> Ty {
        if !self.is_long_vector(ty) {
            return *ty;
        }
        let component = *self.ty(ty.inner);
        let lanes = match self.lane_count(ty).and_then(|count| u8::try_from(count).ok()) {
            Some(1) if guess == 1 => return component,
            Some(lanes @ 2..) => lanes,
            _ => guess.max(2),
        };
        Ty { id: ty.id, inner: ty.inner, form: Form::Vector, lanes, ..component }
    }

    /// As [`Ty::is`], for long vectors too.
    #[inline]
    pub fn fits(&self, ty: &Ty, pattern: Pattern) -> bool {
        ty.is(pattern) || (ty.form == Form::Cooperative && self.long_vector_fits(ty, pattern))
    }

    #[cold]
    fn long_vector_fits(&self, ty: &Ty, pattern: Pattern) -> bool {
        pattern.takes_vectors()
            && (!self.is_full() || self.stand_in(ty, pattern.fewest_lanes()).is(pattern))
    }
}
