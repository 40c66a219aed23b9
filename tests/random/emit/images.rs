//! Images and samplers, alone and in arrays of descriptors.

use spvopt::rspirv::spirv::{Capability, Decoration, ImageOperands, Op, StorageClass};

use super::convergence::Flow;
use super::floats::Range;
use super::interface::DESCRIPTORS;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Image, ImageKind};
use crate::random::types::{Handle, I32, Type};

/// The bindings below this one are for buffers.
const FIRST_BINDING: u32 = 8;

/// A loaded image or sampler.
#[derive(Clone, Copy)]
struct Loaded {
    id: u32,
    is_non_uniform: bool,
}

impl Emitter<'_> {
    fn handle_variable(&mut self, image: Image, handle: Handle) -> u32 {
        if let Some(&(_, id)) = self.interface.handles.iter().find(|it| it.0 == (image, handle)) {
            return id;
        }
        let one = Type::Handle(handle);
        let ty = if image.is_array { Type::Array(one.into(), DESCRIPTORS) } else { one };
        let id = self.declare_global(StorageClass::UniformConstant, &ty, None);
        self.bind(id, FIRST_BINDING + self.interface.handles.len() as u32);
        if image.kind == ImageKind::VolatileStorage {
            self.globals.decorate(id, Decoration::Volatile, &[]);
            self.globals.decorate(id, Decoration::Coherent, &[]);
        }
        self.interface.handles.push(((image, handle), id));
        id
    }

    fn load_handle(&mut self, image: Image, handle: Handle, index: &Expr) -> Loaded {
        let mut pointer = Loaded { id: self.handle_variable(image, handle), is_non_uniform: false };
        if image.is_array {
            let capabilities = match handle {
                Handle::StorageImage => [
                    Capability::StorageImageArrayDynamicIndexing,
                    Capability::StorageImageArrayNonUniformIndexing,
                ],
                _ => [
                    Capability::SampledImageArrayDynamicIndexing,
                    Capability::SampledImageArrayNonUniformIndexing,
                ],
            };
            let (index, is_non_uniform) = self.descriptor_index(index, capabilities);
            let ty =
                self.globals.pointer_type(StorageClass::UniformConstant, &Type::Handle(handle));
            pointer = Loaded {
                id: self.define(Op::AccessChain, ty, &[pointer.id, index]),
                is_non_uniform,
            };
            self.mark_non_uniform_if(is_non_uniform, pointer.id);
        }
        self.derive_handle(Op::Load, handle, &[pointer])
    }

    fn derive_handle(&mut self, op: Op, handle: Handle, from: &[Loaded]) -> Loaded {
        let operands: Vec<_> = from.iter().map(|it| it.id).collect();
        let id = self.compute(op, &Type::Handle(handle), &operands).id;
        let is_non_uniform = from.iter().any(|it| it.is_non_uniform);
        self.mark_non_uniform_if(is_non_uniform, id);
        Loaded { id, is_non_uniform }
    }

    pub(super) fn image_operation(&mut self, op: Op, image: Image, expr: &Expr) -> Value {
        let [index, coordinate, last] = &expr.args[..] else {
            unreachable!("an image operation has three operands")
        };
        let stored = match image.kind {
            ImageKind::Combined => Handle::SampledImage,
            ImageKind::Separate => Handle::Texture,
            ImageKind::Storage | ImageKind::VolatileStorage => Handle::StorageImage,
        };
        // The handle comes first, as glslang has it, so branches may lie between it and its use.
        let mut handle = self.load_handle(image, stored, index);
        let is_filtered = coordinate.ty.has_floats();
        let coordinate =
            if is_filtered { self.settled(coordinate) } else { self.below(coordinate, 4) }.id;
        let last = if last.ty.has_floats() || op == Op::ImageWrite {
            self.settled(last)
        } else {
            self.below(last, 2)
        }
        .id;
        match (stored, is_filtered) {
            (Handle::Texture, true) => {
                let sampler =
                    self.load_handle(Image { is_array: false, ..image }, Handle::Sampler, index);
                handle =
                    self.derive_handle(Op::SampledImage, Handle::SampledImage, &[handle, sampler]);
            }
            (Handle::SampledImage, false) => {
                handle = self.derive_handle(Op::Image, Handle::Texture, &[handle])
            }
            _ => {}
        }

        let has_derivatives =
            op == Op::ImageSampleImplicitLod && self.quad_flow() != Flow::Divergent;
        let (op, rest) = match op {
            Op::ImageWrite => {
                self.push(op, &[handle.id, coordinate, last]);
                return Value::at_rest(0, &Type::Void);
            }
            Op::ImageRead => (op, vec![coordinate]),
            Op::ImageQuerySizeLod => {
                self.globals.capabilities.insert(Capability::ImageQuery);
                (op, vec![last])
            }
            Op::ImageGather => (op, vec![coordinate, self.globals.word(expr.style.among(0, 4))]),
            Op::ImageFetch => {
                (op, self.texel_operands(expr, coordinate, Some((ImageOperands::LOD, last))))
            }
            _ if has_derivatives => {
                let bias = expr.style.has(0, 3).then_some((ImageOperands::BIAS, last));
                (op, self.texel_operands(expr, coordinate, bias))
            }
            _ => {
                let level = Some((ImageOperands::LOD, last));
                (Op::ImageSampleExplicitLod, self.texel_operands(expr, coordinate, level))
            }
        };
        let texel = self.compute(op, &expr.ty, &[vec![handle.id], rest].concat());
        let texel = if has_derivatives { self.where_defined(texel) } else { texel };
        self.settle(Value { range: Range::UNKNOWN, ..texel })
    }

    /// The coordinate, and the image operands for a level and at times an offset.
    fn texel_operands(
        &mut self,
        expr: &Expr,
        coordinate: u32,
        level: Option<(ImageOperands, u32)>,
    ) -> Vec<u32> {
        let offset = expr.style.has(1, 4).then(|| {
            let texels = expr.style.among(2, 2).into();
            (ImageOperands::CONST_OFFSET, self.number(&Type::Lanes(I32, 2), texels).id)
        });
        let (masks, ids): (Vec<_>, Vec<_>) = level.into_iter().chain(offset).unzip();
        let mask = masks.into_iter().reduce(ImageOperands::union).map(|it| it.bits());
        [coordinate].into_iter().chain(mask).chain(ids).collect()
    }
}
