//! The places where a constant's value can make a module invalid.

use std::ops::Range;

use super::ValueType;
use crate::grammar::spirv::{BuiltIn, Decoration, ExecutionMode};
use crate::grammar::{Flags, Op};
use crate::ir::{Global, Globals, Section, View};
use crate::text::NumberType;

/// A declaration with a size that is not positive.
pub struct EmptyShape {
    pub declaration: Global,
    /// Which of its arguments the size is.
    pub place: usize,
    /// Says which size it is, and its value.
    pub cause: String,
}

/// The arrays, matrices and workgroups with nothing in them.
pub fn empty_shapes(globals: &Globals) -> Vec<EmptyShape> {
    let mut found = Vec::new();
    let declarations = globals.section(Section::Declarations);
    for declaration in declarations.chain(globals.section(Section::ExecutionModes)) {
        let Some((what, places)) = sizes(globals, declaration) else { continue };
        for place in places {
            let size = globals.arg(declaration, place);
            let ty = ValueType::of(globals, globals.type_of(size));
            let Some((ty, bits)) = ty.zip(globals.scalar_bits(size)) else { continue };
            let is_signed =
                matches!(ty, ValueType::Number(NumberType::Int { is_signed: true, .. }));
            if bits == 0 || (is_signed && (ty.extend(bits) as i64) < 0) {
                let cause = format!("{what} would be {}", ty.print(bits));
                found.push(EmptyShape { declaration, place, cause });
            }
        }
    }
    found
}

/// What a declaration's sizes are called, and which arguments they are.
fn sizes(globals: &Globals, declaration: Global) -> Option<(&'static str, Range<usize>)> {
    let inst = globals.inst(declaration);
    let is_workgroup_size = || {
        globals.decoration(declaration, Decoration::BuiltIn)
            == Some(&[BuiltIn::WorkgroupSize as u32])
    };
    Some(match inst.op {
        Op::TypeArray => ("the length of an array", 1..2),
        Op::TypeVectorIdEXT => ("the length of a vector", 1..2),
        op if op.has(Flags::COOPERATIVE_MATRIX) => ("a side of a cooperative matrix", 2..4),
        Op::ExecutionModeId if inst.literal(0) == Some(ExecutionMode::LocalSizeId as u32) => {
            ("a side of the workgroup", 1..4)
        }
        Op::ConstantComposite | Op::SpecConstantComposite if is_workgroup_size() => {
            ("a side of the workgroup", 0..3)
        }
        _ => return None,
    })
}
