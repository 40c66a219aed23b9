//! Explicit layout: "Offset and Stride Assignment" in the Vulkan specification.
//!
//! Variables and accesses say which types need a layout, and under which rules. One pass backwards
//! over the types hands those needs down to the parts, and one pass forwards measures and checks
//! them. So a type is looked at once for each set of rules, however often it is nested.
//!
//! Two things depend on where a type is used. A matrix takes its stride from the member that holds
//! it, so arrays are summarized without their elements. Whether a vector straddles depends on its
//! place in the buffer, so each type has the set of places at which one of its vectors would.

use std::fmt;

use crate::grammar::spirv::{Capability, Decoration, StorageClass};
use crate::grammar::{Op, Version};
use crate::hash::HashMap;
use crate::sort::Sort;
use crate::validate::annotations::Decorations;
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::options::DescriptorLayout;
use crate::validate::ty::{Form, Id, Ty};

/// The specification's three kinds of alignment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rules {
    Scalar,
    Base,
    Extended,
}

const ALL_RULES: [Rules; 3] = [Rules::Scalar, Rules::Base, Rules::Extended];

/// A set of offsets modulo 16, with a bit for each.
type Places = u16;

#[derive(Clone, Copy)]
struct Extent {
    /// Up to the end of the last byte in use, or zero if specialization or a descriptor decides it.
    size: u64,
    alignment: u64,
    /// Where it cannot start, because one of its vectors would straddle 16 bytes.
    straddles_at: Places,
}

/// What stands in for a type whose fault has been reported, or whose extent is not known.
const UNKNOWN: Extent = Extent { size: 0, alignment: 1, straddles_at: 0 };

/// The offset that spirv-val takes for one that is not known.
const UNKNOWN_OFFSET: u32 = u32::MAX;

/// All levels of an array of arrays, without the innermost element.
#[derive(Clone, Copy)]
struct Strides {
    element: Id,
    /// The offset of the last element. An array of unknown length counts as empty.
    last: u64,
    has_known_lengths: bool,
    /// The largest element that the strides leave room for.
    room: u64,
    /// The union of the strides' bits, whose lowest is the alignment that they all have.
    bits: u64,
    /// Where the elements start.
    starts: Places,
}

#[derive(Clone, Copy)]
struct MatrixLayout {
    stride: u64,
    is_row_major: bool,
}

pub struct Layouts<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    /// The types at the start of some memory, each with the place of the instruction that says so.
    roots: Vec<(Id, Rules, usize)>,
    /// For each aggregate, a bit for each set of rules that it must follow.
    needs: HashMap<Id, u8>,
    arrays: HashMap<Id, Strides>,
    structs: HashMap<(Id, Rules), Extent>,
}

impl<'a> Layouts<'a> {
    pub fn new(module: &'a Module, decorations: &'a Decorations) -> Self {
        let (roots, needs, arrays, structs) = Default::default();
        Self { module, decorations, roots, needs, arrays, structs }
    }

    /// Notes the contents of a variable.
    pub fn require(&mut self, contents: Id, class: StorageClass, at: usize) {
        use StorageClass::*;
        let is_laid_out = match class {
            Uniform | StorageBuffer | PushConstant => true,
            Workgroup => self.decorations.has(contents, Decoration::Block),
            _ => false,
        };
        if is_laid_out {
            self.require_for_access(contents, class, at);
        }
    }

    /// Notes a type that memory of the class is seen as.
    pub fn require_for_access(&mut self, ty: Id, class: StorageClass, at: usize) {
        let (module, options) = (self.module, self.module.options);
        let mut ty = module.ty(ty);

        // The blocks of an array are separate buffers.
        if ty.is_array()
            && self.decorations.is_block(ty.inner)
            && class != StorageClass::PhysicalStorageBuffer
        {
            ty = module.ty(ty.inner);
        }
        let rules = match class {
            StorageClass::Workgroup if options.workgroup_scalar_block_layout => Rules::Scalar,
            StorageClass::Workgroup => Rules::Base,
            StorageClass::UniformConstant if !module.has(Capability::DescriptorHeapEXT) => return,
            _ if options.scalar_block_layout => Rules::Scalar,
            StorageClass::Uniform
                if !options.uniform_buffer_standard_layout
                    && !self.decorations.has(ty.id, Decoration::BufferBlock) =>
            {
                Rules::Extended
            }
            _ => Rules::Base,
        };
        self.add_root(ty, rules, at);
    }

    /// Notes a type that has the scalar layout whatever the options say.
    pub fn require_scalar(&mut self, ty: Id, at: usize) {
        self.add_root(self.module.ty(ty), Rules::Scalar, at);
    }

    fn add_root(&mut self, ty: &Ty, rules: Rules, at: usize) {
        if !is_aggregate(ty) || !self.module.is_vulkan() || self.module.options.skip_block_layout {
            return;
        }
        let needs = self.needs.entry(ty.id).or_default();
        if *needs & 1 << rules as u8 == 0 {
            *needs |= 1 << rules as u8;
            self.roots.push((ty.id, rules, at));
        }
    }

    /// `types` are in the order of their definitions.
    pub fn check(mut self, types: &[Id]) -> Check {
        let module = self.module;
        let mut needed = Vec::new();
        for ty in types.iter().rev().map(|&id| module.ty(id)) {
            let parts = match ty.form {
                Form::Struct => module.inputs(ty.id),
                Form::Array | Form::RuntimeArray => std::slice::from_ref(&ty.inner),
                _ => continue,
            };
            let Some(&needs) = self.needs.get(&ty.id) else { continue };
            needed.push((ty, needs));
            for (member, part) in (0..).zip(parts.iter().map(|&part| module.ty(part))) {
                if is_aggregate(part) && !self.has_unknown_place(ty.id, member) {
                    *self.needs.entry(part.id).or_default() |= needs;
                }
            }
        }
        for (ty, needs) in needed.into_iter().rev() {
            module.unit(self.measure(ty, needs).at(module.def(ty.id).at as usize))?;
        }
        let check = |&(id, rules, at)| module.unit(self.check_root(module.ty(id), rules).at(at));
        self.roots.iter().try_for_each(check)
    }

    /// spirv-val does not look into a member or an element whose place is not known.
    fn has_unknown_place(&self, id: Id, member: u32) -> bool {
        let find = |decoration| self.decorations.of_member(id, member, decoration);
        let stride = || self.decorations.value(id, Decoration::ArrayStrideIdEXT);
        let given_by = find(Decoration::OffsetIdEXT).or_else(stride);
        find(Decoration::Offset) == Some(UNKNOWN_OFFSET)
            || given_by.is_some_and(|id| self.module.integer(id).is_none())
    }

    fn measure(&mut self, ty: &Ty, needs: u8) -> Check {
        if ty.is_array() {
            let strides = self.strides(ty)?;
            self.arrays.insert(ty.id, strides);
            return Ok(());
        }
        for rules in ALL_RULES.into_iter().filter(|&rules| needs & 1 << rules as u8 != 0) {
            let extent = self.structure(ty.id, rules)?;
            self.structs.insert((ty.id, rules), extent);
        }
        Ok(())
    }

    fn check_root(&self, ty: &Ty, rules: Rules) -> Check {
        ensure!(
            self.extent(ty, rules, None)?.straddles_at & 1 == 0,
            "{rules}, a vector in %{} cannot straddle a boundary of 16 bytes",
            ty.id
        );
        Ok(())
    }

    /// Whether vectors need only the alignment of their components, as long as they do not straddle.
    fn is_relaxed(&self) -> bool {
        let options = self.module.options;
        options.relax_block_layout
            || options.target_env.is_some_and(|env| env.max_version() > Version::v1(0))
    }

    fn strides(&self, array: &Ty) -> Check<Strides> {
        let element = Strides {
            element: array.inner,
            last: 0,
            has_known_lengths: true,
            room: u64::MAX,
            bits: 0,
            starts: 1,
        };
        let inner = self.arrays.get(&array.inner).copied().unwrap_or(element);
        let Some(stride) = self.decorations.value(array.id, Decoration::ArrayStride) else {
            let has_stride = self.decorations.has(array.id, Decoration::ArrayStrideIdEXT);
            ensure!(has_stride, "this array is in a buffer, and needs an ArrayStride");
            return Ok(Strides { last: 0, has_known_lengths: false, ..inner });
        };
        ensure!(stride != 0, "the stride of an array cannot be zero");
        let (stride, length) = (u64::from(stride), self.module.part_count(array));
        let last = |length: u64| (length - 1).saturating_mul(stride).saturating_add(inner.last);
        ensure!(stride >= inner.last, "the stride {stride} is too small for the array's elements");
        let room = if inner.has_known_lengths { stride - inner.last } else { u64::MAX };
        let shifted = |index| inner.starts.rotate_left((index * stride % 16) as u32);
        Ok(Strides {
            element: inner.element,
            last: length.map_or(0, last),
            has_known_lengths: length.is_some() && inner.has_known_lengths,
            room: inner.room.min(room),
            bits: inner.bits | stride,
            starts: (0..length.unwrap_or(1).min(16)).map(shifted).fold(0, |all, one| all | one),
        })
    }

    fn extent(&self, ty: &Ty, rules: Rules, matrix: Option<MatrixLayout>) -> Check<Extent> {
        let (module, options) = (self.module, self.module.options);
        let scalar = |size| Extent { size, alignment: size.max(1), straddles_at: 0 };
        let descriptor = |layout: Option<DescriptorLayout>| {
            layout.map_or(UNKNOWN, |layout| Extent {
                size: layout.size.into(),
                ..scalar(layout.alignment.into())
            })
        };
        Ok(match (ty.form, module.def(ty.id).op) {
            (Form::Scalar, _) => scalar(u64::from(ty.width / 8)),
            (Form::Pointer, _) => scalar(8),
            (Form::Vector, _) => vector(ty, ty.lanes.into(), rules),
            (Form::Cooperative, Op::TypeVector) => {
                vector(module.ty(ty.inner), module.inputs(ty.id)[1].into(), rules)
            }
            (_, Op::TypeVectorIdEXT) => {
                let lanes =
                    module.integer(module.inputs(ty.id)[1]).and_then(|n| u32::try_from(n).ok());
                lanes.map_or(UNKNOWN, |lanes| vector(module.ty(ty.inner), lanes.into(), rules))
            }
            (Form::Matrix, _) => {
                matrix.map_or(Ok(UNKNOWN), |layout| self.matrix(ty, rules, layout))?
            }
            (Form::Array | Form::RuntimeArray, _) => self.array(ty, rules, matrix)?,
            (Form::Struct, _) => self.structs.get(&(ty.id, rules)).copied().unwrap_or(UNKNOWN),
            _ if ty.is_handle() && module.has(Capability::BindlessTextureNV) => {
                scalar(u64::from(module.features.handle_bits / 8))
            }
            (Form::Image | Form::SampledImage, _) => descriptor(options.image_descriptor_layout),
            (Form::Sampler, _) => descriptor(options.sampler_descriptor_layout),
            (_, Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR) => {
                descriptor(options.buffer_descriptor_layout)
            }
            (_, Op::TypeTensorARM) => descriptor(options.tensor_descriptor_layout),
            _ => UNKNOWN,
        })
    }

    fn matrix(&self, ty: &Ty, rules: Rules, layout: MatrixLayout) -> Check<Extent> {
        let (column, stride) = (self.module.ty(ty.inner), layout.stride);
        let (columns, rows) = (u64::from(ty.lanes), u64::from(column.lanes));
        let (count, lanes) = if layout.is_row_major { (rows, columns) } else { (columns, rows) };
        let Extent { size, alignment, .. } = vector(column, lanes, rules);
        let alignment = rules.of_aggregate(alignment);
        ensure!(
            stride % alignment == 0,
            "{rules}, the stride {stride} of the matrix %{} must be a multiple of {alignment}",
            ty.id
        );
        ensure!(
            stride >= size,
            "the stride {stride} of the matrix %{} must be at least {size}",
            ty.id
        );
        let size = if layout.is_row_major { (count - 1) * stride + size } else { count * stride };
        Ok(Extent { size, alignment, straddles_at: 0 })
    }

    fn array(&self, ty: &Ty, rules: Rules, matrix: Option<MatrixLayout>) -> Check<Extent> {
        let Some(strides) = self.arrays.get(&ty.id) else { return Ok(UNKNOWN) };
        let element_type = self.module.ty(strides.element);
        if element_type.is_array() {
            return Ok(UNKNOWN);
        }
        let element = self.extent(element_type, rules, matrix)?;
        let alignment = rules.of_aggregate(element.alignment);
        ensure!(
            strides.bits % alignment == 0,
            "{rules}, each stride of the array %{} must be a multiple of {alignment}",
            ty.id
        );
        ensure!(
            element.size <= strides.room,
            "a stride of the array %{} is too small for its elements of {} bytes",
            ty.id,
            element.size
        );
        let last_size = if strides.has_known_lengths { element.size } else { 0 };
        let starts = (0..16).filter(|start| strides.starts >> start & 1 != 0);
        Ok(Extent {
            size: strides.last.saturating_add(last_size),
            alignment,
            straddles_at: starts
                .fold(0, |all, start| all | element.straddles_at.rotate_right(start)),
        })
    }

    fn matrix_layout(&self, id: Id, member: u32, ty: &Ty) -> Check<Option<MatrixLayout>> {
        let element = if ty.is_array() { self.arrays.get(&ty.id).map(|a| a.element) } else { None };
        if element.map_or(ty, |element| self.module.ty(element)).form != Form::Matrix {
            return Ok(None);
        }
        let find = |decoration| self.decorations.of_member(id, member, decoration);
        let is_row_major = find(Decoration::RowMajor).is_some();
        ensure!(
            is_row_major || find(Decoration::ColMajor).is_some(),
            "member {member} holds a matrix, and needs RowMajor or ColMajor"
        );
        let stride = find(Decoration::MatrixStride).unwrap_or(0).into();
        ensure!(stride != 0, "member {member} holds a matrix, and needs a MatrixStride");
        Ok(Some(MatrixLayout { stride, is_row_major }))
    }

    fn structure(&self, id: Id, rules: Rules) -> Check<Extent> {
        let (module, members) = (self.module, self.module.inputs(id));
        let (mut whole, mut placed) = (UNKNOWN, Vec::with_capacity(members.len()));
        for (member, ty) in (0..).zip(members.iter().map(|&ty| module.ty(ty))) {
            let find = |decoration| self.decorations.of_member(id, member, decoration);
            let Some(offset) = find(Decoration::Offset) else {
                ensure!(
                    find(Decoration::OffsetIdEXT).is_some(),
                    "this struct is in a buffer, and its member {member} needs an Offset"
                );
                continue;
            };
            let matrix = self.matrix_layout(id, member, ty)?;
            if offset == UNKNOWN_OFFSET {
                continue;
            }
            let mut extent = self.extent(ty, rules, matrix)?;
            let is_vector = matches!(module.def(ty.id).op, Op::TypeVector | Op::TypeVectorIdEXT);
            if is_vector && rules != Rules::Scalar && self.is_relaxed() {
                extent.alignment = bytes(module.ty(ty.inner));
                extent.straddles_at = straddling(extent.size);
            }
            whole.alignment = whole.alignment.max(rules.of_aggregate(extent.alignment));
            placed.push((u64::from(offset), member, ty, extent));
        }
        placed.stable_sort_by_key(|&(offset, ..)| offset);

        let mut free = 0;
        for (index, &(offset, member, ty, extent)) in placed.iter().enumerate() {
            let alignment = extent.alignment;
            whole.straddles_at |= extent.straddles_at.rotate_right((offset % 16) as u32);
            ensure!(
                offset % alignment == 0,
                "{rules}, the offset {offset} of member {member} must be a multiple of {alignment}"
            );
            ensure!(
                offset >= free,
                "{rules}, member {member} at offset {offset} overlaps another, which ends at {free}"
            );
            ensure!(
                ty.form != Form::RuntimeArray || index + 1 == placed.len(),
                vuid: "StandaloneSpirv-OpTypeRuntimeArray-04680",
                "a runtime array must have the highest offset of its struct"
            );
            // As spirv-val has it, offsets wrap at 32 bits.
            whole.size = offset.wrapping_add(extent.size) & u64::from(u32::MAX);
            let is_padded = rules != Rules::Scalar && is_aggregate(ty);
            free = if is_padded { whole.size.next_multiple_of(alignment) } else { whole.size };
        }
        Ok(whole)
    }
}

fn is_aggregate(ty: &Ty) -> bool {
    ty.is_array() || ty.form == Form::Struct
}

/// The size of a scalar, or of a vector's component.
fn bytes(ty: &Ty) -> u64 {
    u64::from(ty.width / 8).max(1)
}

/// `component` is any type with the component's width.
fn vector(component: &Ty, lanes: u64, rules: Rules) -> Extent {
    let bytes = bytes(component);
    let aligned_lanes = if rules == Rules::Scalar { 1 } else { lanes.min(4).next_power_of_two() };
    Extent { size: bytes * lanes, alignment: bytes * aligned_lanes, straddles_at: 0 }
}

/// The places at which a vector of this size straddles improperly.
fn straddling(size: u64) -> Places {
    Places::MAX.unbounded_shl(17 - size.min(16) as u32)
}

impl Rules {
    /// The alignment of an array, a matrix or a struct whose parts have this one.
    fn of_aggregate(self, alignment: u64) -> u64 {
        if self == Self::Extended { alignment.next_multiple_of(16) } else { alignment }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "in the scalar layout",
            Self::Base => "in the layout of storage buffers",
            Self::Extended => "in the layout of uniform buffers",
        })
    }
}
