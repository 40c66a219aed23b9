//! What each type contains, and the rules for decorated aggregates.

use bitflags::bitflags;

use crate::grammar::Op;
use crate::grammar::spirv::{Capability, Decoration, FPEncoding, StorageClass};
use crate::hash::HashMap;
use crate::validate::annotations::Decorations;
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::ty::{Form, Id, Ty};

bitflags! {
    /// What a type is or contains, not looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contains: u16 {
        const BLOCK = 1;
        /// An offset, a stride or the order of a matrix.
        const LAYOUT = 1 << 1;
        const MEMBER_LOCATION = 1 << 2;
        const PHYSICAL_POINTER = 1 << 3;
        const BFLOAT16 = 1 << 4;
        /// A float of 8 bits or fewer.
        const SMALL_FLOAT = 1 << 5;
        const COOPERATIVE_MATRIX = 1 << 6;
        const COOPERATIVE_VECTOR = 1 << 7;
        /// A vector of more than four components.
const LONG_VECTOR = 1 << 8;
/// Something that cannot be given a location, such as an image.
        const OPAQUE = 1 << 9;
const BUILT_IN = 1 << 10;
        const BUFFER_BLOCK = 1 << 11;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub contains: Contains,
    /// The type that is left when all levels of arrays are taken off.
    pub element: Id,
    /// How many locations it takes as an input or an output.
    pub locations: u32,
}

pub struct Types(HashMap<Id, Summary>);

impl Types {
    pub fn of(&self, ty: Id) -> Summary {
        // Only a forward pointer is used ahead of its definition.
        let pointer = Summary { contains: Contains::PHYSICAL_POINTER, element: ty, locations: 1 };
        self.0.get(&ty).copied().unwrap_or(if ty == 0 { Summary::default() } else { pointer })
    }

    pub(super) fn summarize(module: &Module, ids: &[Id], decorations: &Decorations) -> Check<Self> {
        let mut types = Self(HashMap::default());
        types.0.reserve(ids.len());
        for ty in ids.iter().map(|&id| module.ty(id)) {
            let verdict = match ty.form {
                Form::Struct => types.check_struct(module, decorations, ty.id),
                Form::Array | Form::RuntimeArray => types.check_array(decorations, ty),
                _ => Ok(()),
            };
            module.unit(verdict.at(module.def(ty.id).at as usize))?;
            types.0.insert(ty.id, types.summary(module, decorations, ty));
        }
        Ok(types)
    }

    fn summary(&self, module: &Module, decorations: &Decorations, ty: &Ty) -> Summary {
        use Decoration::*;
        let leaf = |contains, locations| Summary { contains, element: ty.id, locations };
        let inner = || self.of(ty.inner);
        match (ty.form, module.def(ty.id).op) {
            (_, Op::TypeFloat) => match module.inputs(ty.id).get(1) {
                None => leaf(Contains::empty(), 1),
                Some(&encoding) if encoding == FPEncoding::BFloat16KHR as u32 => {
                    leaf(Contains::BFLOAT16, 1)
                }
                Some(_) => leaf(Contains::SMALL_FLOAT, 1),
            },
            (Form::Scalar, _) => leaf(Contains::empty(), 1),
            (Form::Vector, _) => {
                leaf(inner().contains, 1 + u32::from(ty.width == 64 && ty.lanes > 2))
            }
            (Form::Matrix, _) => leaf(inner().contains, inner().locations * u32::from(ty.lanes)),
            (Form::Array | Form::RuntimeArray, _) => {
                let mut summary = inner();
                let length = module.part_count(ty).map_or(1, |n| n.try_into().unwrap_or(u32::MAX));
                summary.locations = summary.locations.saturating_mul(length);
                if decorations.has_stride(ty.id) {
                    summary.contains |= Contains::LAYOUT;
                }
                summary
            }
            (Form::Struct, _) => {
                let on_members = |decoration| decorations.members_with(ty.id, decoration) > 0;
                let layout = [Offset, OffsetIdEXT, MatrixStride, RowMajor, ColMajor];
                let mut summary = leaf(Contains::empty(), 0);
                summary.contains.set(Contains::BLOCK, decorations.is_block(ty.id));
                summary.contains.set(Contains::BUFFER_BLOCK, decorations.has(ty.id, BufferBlock));
                summary.contains.set(Contains::LAYOUT, layout.into_iter().any(on_members));
                summary.contains.set(Contains::BUILT_IN, on_members(BuiltIn));
                summary.contains.set(Contains::MEMBER_LOCATION, on_members(Location));
                for member in module.inputs(ty.id).iter().map(|&member| self.of(member)) {
                    summary.contains |= member.contains;
                    summary.locations = summary.locations.saturating_add(member.locations);
                }
                summary
            }
            _ if ty.points_into(StorageClass::PhysicalStorageBuffer) => {
                leaf(Contains::PHYSICAL_POINTER, 1)
            }
            (_, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) => {
                leaf(Contains::COOPERATIVE_MATRIX, 1)
            }
            (_, Op::TypeVectorIdEXT) if !module.has(Capability::LongVectorEXT) => {
                leaf(Contains::COOPERATIVE_VECTOR, 1)
            }
            (_, Op::TypeVector) if module.inputs(ty.id)[1] > 4 => leaf(Contains::LONG_VECTOR, 1),
            (_, Op::TypeVectorIdEXT) if module.integer(module.inputs(ty.id)[1]) > Some(4) => {
                leaf(Contains::LONG_VECTOR, 1)
            }
            (Form::Cooperative, op) if op != Op::TypeTensorARM => leaf(Contains::empty(), 1),
            _ => leaf(Contains::OPAQUE, 1),
        }
    }

    fn check_struct(&self, module: &Module, decorations: &Decorations, id: Id) -> Check {
        let members = module.inputs(id);
        let built_ins = decorations.members_with(id, Decoration::BuiltIn);
        ensure!(
            built_ins == 0 || built_ins == members.len(),
            "either all members of a struct are built-ins, or none is"
        );
        ensure!(
            decorations.members_with(id, Decoration::OffsetIdEXT) == 0
                || members.iter().any(|&member| self.may_hold_descriptor(member)),
            "only a struct that holds a descriptor can have an OffsetIdEXT"
        );
        let is_block = decorations.is_block(id);
        for &member in members {
            match module.ty(member).form {
                Form::Struct => ensure!(
                    decorations.members_with(member, Decoration::BuiltIn) == 0,
                    "the struct of built-ins %{member} cannot be a member"
                ),
                Form::RuntimeArray => ensure!(
                    is_block || !module.is_vulkan(),
                    vuid: "StandaloneSpirv-OpTypeRuntimeArray-04680",
                    "in Vulkan, a struct with a runtime array must be a Block or a BufferBlock"
                ),
                Form::Array => {}
                _ => continue,
            }
            let nests = is_block && self.of(member).contains.contains(Contains::BLOCK);
            ensure!(!nests, "a block cannot contain another block, as its member %{member} does");
        }
        Ok(())
    }

    fn check_array(&self, decorations: &Decorations, array: &Ty) -> Check {
        ensure!(
            !(decorations.has_stride(array.id) && decorations.is_block(array.inner)),
            "an array of blocks cannot have a stride"
        );
        ensure!(
            !decorations.has(array.id, Decoration::ArrayStrideIdEXT)
                || self.may_hold_descriptor(array.inner),
            "only an array that holds descriptors can have an ArrayStrideIdEXT"
        );
        Ok(())
    }

    /// spirv-val also counts the descriptors behind a pointer.
    fn may_hold_descriptor(&self, ty: Id) -> bool {
        self.of(ty).contains.intersects(Contains::OPAQUE | Contains::PHYSICAL_POINTER)
    }
}
