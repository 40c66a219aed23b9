//! Rules as data: the result's type, and each operand's type in terms of it.

use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{ANY, Form, Id, Pattern, Ty};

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
    let first = || module.ty(operands[0]);
    let fits = |(&id, want): (&Id, &Want)| want.accepts(module.ty(id), result, first);
    if result.is(pattern) && operands.iter().zip(wants).all(fits) {
        return Ok(());
    }
    check_long_vectors(module, signature, result, operands)
}

/// Also words the complaint about ordinary types.
#[cold]
fn check_long_vectors(module: &Module, signature: Signature, result: &Ty, ids: &[Id]) -> Check {
    let is_long = is_cooperative(module, result, ids);
    if is_long && !module.is_full() {
        return Ok(());
    }
    let attempt = |guess| {
        let stand_in = |ty: &Ty| module.stand_in(ty, guess);
        check_as(module, signature, result, ids, stand_in, |_| false)
    };
    let mut guesses = 1..=if is_long { u8::MAX } else { 0 };
    attempt(2).or_else(|fault| guesses.any(|it| attempt(it).is_ok()).then_some(()).ok_or(fault))
}

/// Checks the types that `stand_in` gives. Two types that are both `is_loose` count as one if they
/// agree in length, since equal sizes may have different ids.
pub fn check_as(
    module: &Module,
    (pattern, wants): Signature,
    result: &Ty,
    operands: &[Id],
    stand_in: impl Fn(&Ty) -> Ty,
    is_loose: impl Fn(&Ty) -> bool,
) -> Check {
    let result = stand_in(result);
    ensure!(result.is(pattern), "the result must be {pattern}");
    for (&id, &want) in operands.iter().zip(wants) {
        let (ty, first) = (stand_in(module.ty(id)), stand_in(module.ty(operands[0])));
        let want = match want {
            Want::Same if is_loose(&ty) && is_loose(&result) => {
                Want::Lanes(if ty.form == Form::Vector { ANY } else { pattern })
            }
            _ => want,
        };
        ensure!(
            want.accepts(&ty, &result, || &first),
            "the operand %{id} must {}",
            want.describe()
        );
    }
    Ok(())
}

#[cold]
pub fn is_cooperative(module: &Module, result: &Ty, operands: &[Id]) -> bool {
    let types = operands.iter().map(|&id| module.ty(id));
    types.chain([result]).any(|ty| ty.form == Form::Cooperative)
}

impl Want {
    #[inline(always)]
    fn accepts<'t>(self, ty: &Ty, result: &Ty, first: impl Fn() -> &'t Ty) -> bool {
        let has_shape = |of: &Ty| (ty.lanes, ty.width) == (of.lanes, of.width);
        match self {
            Self::Same => ty.id == result.id,
            Self::Component => ty.id == result.component(),
            Self::AsFirst => ty.id == first().id,
            Self::MadeOfResult => ty.component() == result.id,
            Self::VectorOfResult => ty.form == Form::Vector && ty.inner == result.id,
            Self::Like(pattern) => ty.is(pattern),
            Self::Lanes(pattern) => ty.is(pattern) && ty.lanes == result.lanes,
            Self::Shape(pattern) => ty.is(pattern) && has_shape(result),
            Self::ShapeOfFirst(pattern) => ty.is(pattern) && has_shape(first()),
        }
    }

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
