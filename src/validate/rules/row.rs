//! Rows of the tables for instructions whose operands are not all numbers.

use std::fmt;

use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, FLOAT, Form, INT32, Id, Pattern, Ty, UINT};

/// What a result or an operand must be.
#[derive(Clone, Copy)]
pub enum Cell {
    /// Anything, or nothing where there is no result.
    Free,
    Is(Pattern),
    /// A constant, which may be specialized.
    Fixed(Pattern),
    /// Of the result type.
    Same,
    /// Of a type that this opcode declares.
    Of(Op),
    PointerTo(Op),
    PointerInto(&'static [StorageClass]),
    VariableIn(&'static [StorageClass]),
    ArrayOf(u64, Pattern),
    /// A matrix with this many columns.
    Columns(u8, Pattern),
}

pub const FLAG: Cell = Cell::Is(BOOL.scalar());
pub const I32: Cell = Cell::Is(INT32);
pub const U32: Cell = Cell::Is(UINT.bits(32).scalar());
pub const F32: Cell = Cell::Is(FLOAT.bits(32).scalar());

/// The result, and the operands in order. Those past the end of either list are not compared.
pub type Row = (Cell, &'static [Cell]);

/// A [`Row`] whose list of operands is a constant.
macro_rules! row {
    ($result:expr; $($operand:expr),*) => {
        const { ($result, &[$($operand),*] as &[$crate::validate::rules::row::Cell]) }
    };
}
pub(super) use row;

pub fn check(module: &Module, inst: &RawInst, (returns, takes): Row, result: &Ty) -> Check {
    ensure!(returns.accepts_type(module, result, result), "the result must be {returns}");
    operands(module, inst.inputs, takes, result)
}

pub fn operands(module: &Module, ids: &[Id], cells: &[Cell], result: &Ty) -> Check {
    for (&id, &cell) in ids.iter().zip(cells) {
        let def = module.def(id);
        let is_right_kind = match cell {
            Cell::Free => continue,
            Cell::Fixed(_) => def.is_constant(),
            Cell::VariableIn(_) => def.is_variable(),
            _ => def.is_value(),
        };
        let fits = is_right_kind && cell.accepts_type(module, &def.ty, result);
        ensure!(fits, "the operand %{id} must be {cell}");
    }
    Ok(())
}

impl Cell {
    fn accepts_type(self, module: &Module, ty: &Ty, result: &Ty) -> bool {
        let inner = || module.ty(ty.inner);
        match self {
            Self::Free => true,
            Self::Is(pattern) | Self::Fixed(pattern) => module.fits(ty, pattern),
            Self::Same => ty.id == result.id,
            Self::Of(op) => module.type_op(ty) == op,
            Self::PointerTo(op) => ty.is_pointer() && module.type_op(inner()) == op,
            Self::PointerInto(classes) | Self::VariableIn(classes) => {
                classes.iter().any(|&class| ty.points_into(class))
            }
            Self::ArrayOf(length, pattern) => {
                ty.form == Form::Array
                    && module.part_count(ty).is_none_or(|count| count == length)
                    && module.fits(inner(), pattern)
            }
            Self::Columns(count, pattern) => {
                ty.form == Form::Matrix && ty.lanes == count && inner().is(pattern)
            }
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let either = |classes: &[StorageClass]| {
            classes.iter().map(|class| format!("{class:?}")).collect::<Vec<_>>().join(" or ")
        };
        match *self {
            Self::Free => write!(f, "anything"),
            Self::Is(pattern) => write!(f, "{pattern}"),
            Self::Fixed(pattern) => write!(f, "a constant, and {pattern}"),
            Self::Same => write!(f, "of the result type"),
            Self::Of(op) => write!(f, "of an Op{}", op.name()),
            Self::PointerTo(op) => write!(f, "a pointer to an Op{}", op.name()),
            Self::PointerInto(classes) => write!(f, "a pointer into {}", either(classes)),
            Self::VariableIn(classes) => write!(f, "a variable in {}", either(classes)),
            Self::ArrayOf(length, pattern) => write!(f, "an array of {length}, each {pattern}"),
            Self::Columns(count, pattern) => {
                write!(f, "a matrix of {count} columns, each {pattern}")
            }
        }
    }
}
