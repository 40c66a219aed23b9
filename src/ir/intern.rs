//! Getting types and constants by content.

use std::hash::Hasher;

use super::{Draft, Ref, Type, View};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Flags, Op, debug};
use crate::hash::MixedFx;

/// Whether two equal declarations are still two things, as structs, arrays, variables,
/// specialization constants and anything decorated are.
#[inline]
pub(super) fn has_identity(draft: &Draft) -> bool {
    let is_plain = match draft.op {
        Op::ExtInst if draft.set.is_debug_info() => {
            use debug::*;
            matches!(draft.literals, [INFO_NONE | SCOPE | LINE | OPERATION | EXPRESSION, ..])
        }
        op => op.has(Flags::INTERNED),
    };
    !is_plain || !draft.decorations.is_empty()
}

#[inline]
pub(super) fn content_hash(draft: &Draft) -> u32 {
    let mut hasher = MixedFx::default();
    hasher.write_u64((draft.op as u64) << 32 | u64::from(draft.ty.bits()));
    draft.args.iter().for_each(|arg| hasher.write_u32(arg.bits()));
    draft.literals.iter().for_each(|&word| hasher.write_u32(word));
    hasher.finish() as u32
}

pub trait Intern: View {
    /// The global that equals the draft, which is added if there is none or if it has an identity.
    fn intern(&mut self, draft: Draft) -> Ref;

    fn bool_type(&mut self) -> Type {
        self.intern(Draft::untyped(Op::TypeBool, &[]))
    }

    fn int_type(&mut self, width: u32, signed: bool) -> Type {
        self.intern(Draft::untyped(Op::TypeInt, &[]).literals(&[width, signed.into()]))
    }

    fn vector_type(&mut self, component: Type, lanes: u32) -> Type {
        self.intern(Draft::untyped(Op::TypeVector, &[component]).literals(&[lanes]))
    }

    fn pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern(Draft::untyped(Op::TypePointer, &[pointee]).literals(&[class as u32]))
    }

    fn undef(&mut self, ty: Type) -> Ref {
        self.intern(Draft::new(Op::Undef, ty, &[]))
    }

    fn null(&mut self, ty: Type) -> Ref {
        self.intern(Draft::new(Op::ConstantNull, ty, &[]))
    }

    fn boolean(&mut self, value: bool) -> Ref {
        let ty = self.bool_type();
        self.scalar(ty, value.into())
    }

    fn uint(&mut self, value: u32) -> Ref {
        let ty = self.int_type(32, false);
        self.scalar(ty, value.into())
    }

    /// The boolean, integer or float constant with these low bits.
    fn scalar(&mut self, ty: Type, bits: u64) -> Ref {
        let declaration = self.inst(ty);
        if declaration.op == Op::TypeBool {
            let op = if bits & 1 == 0 { Op::ConstantFalse } else { Op::ConstantTrue };
            return self.intern(Draft::new(op, ty, &[]));
        }
        let width = declaration.literal(0).unwrap_or(32).clamp(1, 64);
        let aligned = bits << (64 - width);
        // The binary form extends a narrow signed integer by its sign.
        let bits = match (declaration.op, declaration.literal(1)) {
            (Op::TypeInt, Some(1)) => (aligned as i64 >> (64 - width)) as u64,
            _ => aligned >> (64 - width),
        };
        let words = [bits as u32, (bits >> 32) as u32];
        let literals = &words[..width.div_ceil(32) as usize];
        self.intern(Draft::new(Op::Constant, ty, &[]).literals(literals))
    }

    fn composite(&mut self, ty: Type, parts: &[Ref]) -> Ref {
        self.intern(Draft::new(Op::ConstantComposite, ty, parts))
    }
}
