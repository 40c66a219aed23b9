//! Reads and writes through descriptors: images, arrays of buffers, and push constants.

use spvopt::rspirv::spirv::Op;

use super::Generator;
use super::statements::Nesting;
use crate::random::ast::{Action, Expr, Home, Image, ImageKind, Node, Stmt, Variable};
use crate::random::types::{F32, FLOAT, Type, U32, UINT, UVEC4, VEC4};

const POSITION: Type = Type::Lanes(U32, 2);

impl Generator {
    /// A read from a block in which an index may have to be uniform.
    pub(super) fn block_read(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let minds = |it: &Variable| it.home.is_descriptor_array() || it.home == Home::PushConstant;
        self.place(ty, minds).or_else(|| {
            let word = self.place(&UINT, minds)?;
            self.adapt(word, ty)
        })
    }

    pub(super) fn array_length(&mut self, ty: &Type, _: u32) -> Option<Expr> {
        let is_buffer =
            |&at: &usize| matches!(self.program.variables[at].home, Home::Buffer { .. });
        let buffer =
            self.rng.choice(self.visible.iter().copied().filter(is_buffer).collect::<Vec<_>>())?;
        let buffer = self.variable(buffer);
        let length = self.node(&UINT, Node::ArrayLength, vec![buffer]);
        self.seen.push(length.clone());
        self.adapt(length, ty)
    }

    fn image_operation(
        &mut self,
        op: Op,
        kinds: &[ImageKind],
        [result, coordinate, last]: [Type; 3],
        depth: u32,
    ) -> Expr {
        let image = Image { kind: self.pick(kinds), is_array: self.features.has_descriptor_arrays };
        let args = vec![self.descriptor_index(), self.expr(&coordinate, depth), self.leaf(&last)];
        self.node(&result, Node::Image(op, image), args)
    }

    pub(super) fn image_read(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        ty.is_lanes().then_some(())?;
        let filtered = [VEC4, Type::Lanes(F32, 2), FLOAT];
        let (op, types) = match self.rng.u32(..9) {
            0 => (Op::ImageFetch, [VEC4, POSITION, UINT]),
            1 => (Op::ImageQuerySizeLod, [POSITION, POSITION, UINT]),
            2 | 3 => (Op::ImageRead, [UVEC4, POSITION, UINT]),
            4 => (Op::ImageGather, filtered),
            5 => (Op::ImageSampleExplicitLod, filtered),
            _ => (Op::ImageSampleImplicitLod, filtered),
        };
        let kinds = match op {
            Op::ImageRead => [ImageKind::Storage, ImageKind::VolatileStorage],
            _ => [ImageKind::Combined, ImageKind::Separate],
        };
        let texel = self.image_operation(op, &kinds, types, depth);
        self.seen.push(texel.clone());
        self.adapt(texel, ty)
    }

    pub(super) fn image_write(&mut self, _: Nesting) -> Option<Stmt> {
        let kinds = [ImageKind::Storage, ImageKind::VolatileStorage];
        let write = self.image_operation(Op::ImageWrite, &kinds, [Type::Void, POSITION, UVEC4], 1);
        Some(self.stmt(Action::Evaluate, vec![write], Vec::new()))
    }
}
