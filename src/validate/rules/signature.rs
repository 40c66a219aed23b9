//! Rules as data: the result's type, and each operand's type in terms of it.

use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{Form, Id, Pattern, Ty};

/// What an operand's type must be.
#[derive(Clone, Copy)]
pub enum Want {
    /// The result type.
    Same,
    /// The result type's component type.
    Component,
    /// The type of the first operand.
    AsFirst,
    /// The result type, or a vector of it.
    MadeOfResult,
    /// A vector of the result type.
    VectorOfResult,
    Like(Pattern),
    /// As many components as the result.
    Lanes(Pattern),
    /// As many components as the result, and as wide.
    Shape(Pattern),
    /// As many components as the first operand, and as wide.
    ShapeOfFirst(Pattern),
}

pub type Signature = (Pattern, &'static [Want]);

/// A [`Signature`] whose list of operands is a constant.
macro_rules! signature {
    ($result:expr; $($operand:expr),*) => {
        const { ($result, &[$($operand),*] as &[$crate::validate::rules::signature::Want]) }
    };
}
pub(super) use signature;

#[inline]
pub fn check(module: &Module, signature: Signature, result: &Ty, operands: &[Id]) -> Check {
    let (pattern, wants) = signature;
    if !result.is(pattern) {
        ensure!(is_cooperative(module, result, operands), "the result must be {pattern}");
        return Ok(());
    }
    for (&id, want) in operands.iter().zip(wants) {
        let ty = module.ty(id);
        let first = || module.ty(operands[0]);
        let has_shape = |of: &Ty| (ty.lanes, ty.width) == (of.lanes, of.width);
        let fits = match *want {
            Want::Same => ty.id == result.id,
            Want::Component => ty.id == result.component(),
            Want::AsFirst => ty.id == first().id,
            Want::MadeOfResult => ty.component() == result.id,
            Want::VectorOfResult => ty.form == Form::Vector && ty.inner == result.id,
            Want::Like(pattern) => ty.is(pattern),
            Want::Lanes(pattern) => ty.is(pattern) && ty.lanes == result.lanes,
            Want::Shape(pattern) => ty.is(pattern) && has_shape(result),
            Want::ShapeOfFirst(pattern) => ty.is(pattern) && has_shape(first()),
        };
        if !fits && !is_cooperative(module, result, operands) {
            fail!("the operand %{id} must {}", want.describe());
        }
    }
    Ok(())
}

#[cold]
pub fn is_cooperative(module: &Module, result: &Ty, operands: &[Id]) -> bool {
    let types = operands.iter().map(|&id| module.ty(id));
    types.chain([result]).any(|ty| ty.form == Form::Cooperative)
}

impl Want {
    #[cold]
    fn describe(self) -> String {
        match self {
            Self::Same => "have the result type".into(),
            Self::Component => "have the result's component type".into(),
            Self::AsFirst => "have the type of the first operand".into(),
            Self::MadeOfResult => "have the result type, or be a vector of it".into(),
            Self::VectorOfResult => "be a vector of the result type".into(),
            Self::Like(pattern) => format!("be {pattern}"),
            Self::Lanes(pattern) => format!("be {pattern} with as many components as the result"),
            Self::Shape(pattern) => format!("be {pattern} of the result's length and width"),
            Self::ShapeOfFirst(pattern) => {
                format!("be {pattern} of the first operand's length and width")
            }
        }
    }
}
