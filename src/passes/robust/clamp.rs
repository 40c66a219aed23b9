//! The code that clamps one index.

use smallvec::SmallVec;

use super::sites::{ARRAYED, Count, DIM, Site, signed_value, type_at};
use crate::analysis::Address;
use crate::grammar::spirv::{Dim, StorageClass};
use crate::grammar::{ExtSet, Glsl, Op};
use crate::ir::{Decorations, Draft, Editor, Intern, Local, Ref, Traits, Type, View};
use crate::passes::simplify::Term;

const CUBE_FACES: u64 = 6;

/// Adds instructions just before `user`.
pub struct Clamper<'a, 'm> {
    pub ed: &'a mut Editor<'m>,
    /// GLSL.std.450.
    pub import: Ref,
    pub non_uniform: Decorations,
    pub user: Local,
}

impl Clamper<'_, '_> {
    pub fn clamp(&mut self, site: &Site) {
        let index = self.ed.arg(self.user, site.arg);
        let uint = self.ed.int_type(32, false);
        let clamped = match site.count {
            Count::Fixed(count) => self.below_constant(index, count),
            Count::Open(count) => self.below(index, count),
            Count::Runtime { depth } => {
                let length = self.array_length(depth);
                self.below(index, length)
            }
            Count::Elements(ty) => {
                let query = match self.ed.op(ty) {
                    Op::TypeCooperativeMatrixNV => Op::CooperativeMatrixLengthNV,
                    _ => Op::CooperativeMatrixLengthKHR,
                };
                let length = self.add(Draft::new(query, uint, &[ty]));
                self.below(index, length)
            }
            Count::Texels => {
                let size = self.image_size(self.ed.type_of(index));
                self.below(index, size)
            }
            Count::Samples => {
                let image = self.image();
                let samples = self.add(Draft::new(Op::ImageQuerySamples, uint, &[image]));
                self.below(index, samples)
            }
        };
        self.mark_like(clamped, index);
        self.ed.set_arg(self.user, site.arg, clamped);
    }

    fn below_constant(&mut self, index: Ref, count: u64) -> Ref {
        let ty = self.working_type(&[index]);
        let last = count.saturating_sub(1).min(self.greatest_index(ty));
        if let Some(known) = signed_value(self.ed, index) {
            return self.splat(ty, u64::try_from(known).unwrap_or(0).min(last));
        }
        let args = [self.widen(index, Op::SConvert, ty), self.splat(ty, 0), self.splat(ty, last)];
        self.glsl(Glsl::SClamp, ty, &args)
    }

    fn below(&mut self, index: Ref, count: Ref) -> Ref {
        let ty = self.working_type(&[index, count]);
        let (index, count) =
            (self.widen(index, Op::SConvert, ty), self.widen(count, Op::UConvert, ty));
        let [zero, one, most] =
            [0, 1, self.greatest_index(ty) + 1].map(|bits| self.splat(ty, bits));
        // The last index must be neither below zero nor so large that it reads as negative.
        let count = self.glsl(Glsl::UClamp, ty, &[count, one, most]);
        let last = self.add(Draft::new(Op::ISub, ty, &[count, one]));
        self.glsl(Glsl::SClamp, ty, &[index, zero, last])
    }

    /// Unsigned, as wide as any of the values, and with the lanes of the first.
    fn working_type(&mut self, values: &[Ref]) -> Type {
        let widths = values.iter().filter_map(|&value| self.ed.width(self.ed.type_of(value)));
        let scalar = self.ed.int_type(widths.fold(32, u32::max).min(64), false);
        match self.ed.lanes(self.ed.type_of(values[0])) {
            Some(lanes @ 2..) => self.ed.vector_type(scalar, lanes),
            _ => scalar,
        }
    }

    fn greatest_index(&self, ty: Type) -> u64 {
        if self.ed.width(ty) == Some(64) { i64::MAX as u64 } else { i32::MAX as u64 }
    }

    fn widen(&mut self, value: Ref, conversion: Op, ty: Type) -> Ref {
        let is_wide = self.ed.width(self.ed.type_of(value)) == self.ed.width(ty);
        if is_wide { value } else { self.add(Draft::new(conversion, ty, &[value])) }
    }

    /// The indices that lead to the array have been clamped by now.
    fn array_length(&mut self, depth: usize) -> Ref {
        let Address { root, path } = Address::of(self.ed, self.user.into());
        let (to_struct, member) = (&path[..depth - 1], self.ed.index_value(path[depth - 1]));
        let holder = if to_struct.is_empty() {
            root
        } else {
            let class =
                self.ed.storage_class(self.ed.type_of(root)).unwrap_or(StorageClass::StorageBuffer);
            let ty = self.ed.pointer_type(class, type_at(self.ed, root, to_struct));
            let holder = self.add(Draft::new(Op::AccessChain, ty, &[&[root], to_struct].concat()));
            for &source in to_struct.iter().chain([&self.user.into(), &self.ed.arg(self.user, 0)]) {
                self.mark_like(holder, source);
            }
            holder
        };
        let uint = self.ed.int_type(32, false);
        self.add(Draft::new(Op::ArrayLength, uint, &[holder]).literals(&[member.unwrap_or(0)]))
    }

    fn image(&mut self) -> Ref {
        let pointer = self.ed.arg(self.user, 0);
        let image =
            self.add(Draft::new(Op::Load, self.ed.pointee(self.ed.type_of(pointer)), &[pointer]));
        self.mark_like(image, pointer);
        self.mark_like(image, self.user.into());
        image
    }

    /// A cube's third coordinate counts faces, which a query of its size does not.
    fn image_size(&mut self, coordinate_type: Type) -> Ref {
        let image = self.image();
        let declaration = self.ed.inst(self.ed.type_of(image));
        if declaration.literal(DIM) != Some(Dim::DimCube as u32) {
            return self.add(Draft::new(Op::ImageQuerySize, coordinate_type, &[image]));
        }
        let scalar = self.ed.scalar_type(coordinate_type);
        if declaration.literal(ARRAYED) == Some(1) {
            let factors = [1, 1, CUBE_FACES].map(|factor| self.splat(scalar, factor));
            let factors = self.ed.composite(coordinate_type, &factors);
            let size = self.add(Draft::new(Op::ImageQuerySize, coordinate_type, &[image]));
            return self.add(Draft::new(Op::IMul, coordinate_type, &[size, factors]));
        }
        let (side_type, faces) = (self.ed.vector_type(scalar, 2), self.splat(scalar, CUBE_FACES));
        let sides = self.add(Draft::new(Op::ImageQuerySize, side_type, &[image]));
        self.add(Draft::new(Op::CompositeConstruct, coordinate_type, &[sides, faces]))
    }

    /// Makes a new value `NonUniform` if what it stands for is.
    fn mark_like(&mut self, new: Ref, old: Ref) {
        if let Some(new) = new.local().filter(|_| self.ed.traits(old).contains(Traits::NON_UNIFORM))
        {
            self.ed.set_decorations(new, self.non_uniform);
        }
    }

    fn splat(&mut self, ty: Type, bits: u64) -> Ref {
        Term::Splat(ty, bits).intern(self.ed).expect("a splat is a constant")
    }

    fn glsl(&mut self, inst: Glsl, ty: Type, operands: &[Ref]) -> Ref {
        let args: SmallVec<[Ref; 4]> = [self.import].iter().chain(operands).copied().collect();
        self.add(Draft::extended(ExtSet::Glsl, ty, &args, &[inst as u32]))
    }

    fn add(&mut self, draft: Draft) -> Ref {
        self.ed.insert_before(self.user, draft).into()
    }
}
