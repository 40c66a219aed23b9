//! The needs that the SPIR-V and Vulkan specifications state in words, and the grammar does not.

use super::needs::Needs;
use crate::grammar::spirv::Capability::{self, *};
use crate::grammar::spirv::{Decoration as Kind, Dim, GroupOperation, ImageFormat, ImageOperands};
use crate::grammar::spirv::{MemoryAccess, MemoryModel, RayFlags, Scope, StorageClass};
use crate::grammar::{Enumeration, ExtSet, Flags, Kind as OperandKind, Op, Operand};
use crate::ir::{Decoration, Globals, Inst, Ref, Section, Traits, Type, View};

pub const DEMOTE: &str = "SPV_EXT_demote_to_helper_invocation";
pub const STORAGE_BUFFER_CLASS: &str = "SPV_KHR_storage_buffer_storage_class";

/// The capabilities that let numbers of one width be stored.
struct NarrowStorage {
    width: u32,
    buffer: Capability,
    uniform: Capability,
    push_constant: Capability,
    input_output: Option<Capability>,
    /// Any of these allows a type of the width to be declared.
    any: &'static [u32],
}

const STORAGE_8: NarrowStorage = NarrowStorage {
    width: 8,
    buffer: StorageBuffer8BitAccess,
    uniform: UniformAndStorageBuffer8BitAccess,
    push_constant: StoragePushConstant8,
    input_output: None,
    any: &[
        Int8 as u32,
        StorageBuffer8BitAccess as u32,
        UniformAndStorageBuffer8BitAccess as u32,
        StoragePushConstant8 as u32,
    ],
};

const STORAGE_16: NarrowStorage = NarrowStorage {
    width: 16,
    buffer: StorageBuffer16BitAccess,
    uniform: UniformAndStorageBuffer16BitAccess,
    push_constant: StoragePushConstant16,
    input_output: Some(StorageInputOutput16),
    any: &with_16_bit_storage(StorageBuffer16BitAccess),
};

const fn with_16_bit_storage(capability: Capability) -> [u32; 5] {
    [
        capability as u32,
        StorageBuffer16BitAccess as u32,
        UniformAndStorageBuffer16BitAccess as u32,
        StoragePushConstant16 as u32,
        StorageInputOutput16 as u32,
    ]
}

/// The operands of an `OpTypeImage`.
struct Image {
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    may_be_storage: bool,
    has_format: bool,
}

impl Image {
    fn of(view: &impl View, ty: Type) -> Option<Self> {
        let (Op::TypeImage, &[dim, _, arrayed, multisampled, sampled, format, ..]) =
            (view.op(ty), view.literals(ty))
        else {
            return None;
        };
        Some(Self {
            dim: Dim::from_u32(dim)?,
            is_arrayed: arrayed != 0,
            is_multisampled: multisampled != 0,
            may_be_storage: sampled != 1 && dim != Dim::DimSubpassData as u32,
            has_format: format != ImageFormat::Unknown as u32,
        })
    }

    fn add_needs(&self, needs: &mut Needs) {
        let Self { dim, is_arrayed, is_multisampled, may_be_storage, .. } = *self;
        let is_cube_array = dim == Dim::DimCube && is_arrayed;
        for (applies, capability) in [
            (is_cube_array, SampledCubeArray),
            (may_be_storage && is_cube_array, ImageCubeArray),
            (may_be_storage && dim == Dim::Dim1D, Image1D),
            (may_be_storage && dim == Dim::DimBuffer, ImageBuffer),
            (may_be_storage && is_multisampled, StorageImageMultisample),
            (may_be_storage && is_multisampled && is_arrayed, ImageMSArray),
        ] {
            if applies {
                needs.require(capability);
            }
        }
    }
}

/// What the rules need to know of the module as a whole.
pub struct Prose {
    has_vulkan_memory_model: bool,
    is_linked: bool,
    /// For the widths of which a type is declared.
    narrow: Vec<&'static NarrowStorage>,
}

impl Prose {
    pub fn of(globals: &Globals) -> Self {
        let numbers = || globals.with_op(Op::TypeInt).chain(globals.with_op(Op::TypeFloat));
        let has_width = |width| numbers().any(|ty| globals.width(ty.into()) == Some(width));
        let is_vulkan = |it| globals.inst(it).literal(1) == Some(MemoryModel::Vulkan as u32);
        let is_linkage = |it| globals.literals(it) == [Linkage as u32];
        Self {
            has_vulkan_memory_model: globals.section(Section::MemoryModel).any(is_vulkan),
            is_linked: globals.section(Section::Capabilities).any(is_linkage),
            narrow: [&STORAGE_8, &STORAGE_16]
                .into_iter()
                .filter(|it| has_width(it.width))
                .collect(),
        }
    }

    pub fn add_declaration(&self, needs: &mut Needs, view: &impl View, global: Ref) {
        let it = view.inst(global);
        match it.op {
            // Modules that are linked together must have one addressing model.
            Op::MemoryModel if self.is_linked => needs.require(PhysicalStorageBufferAddresses),
            Op::TypeInt | Op::TypeFloat => add_number(needs, it),
            Op::TypeImage => Image::of(view, global).iter().for_each(|it| it.add_needs(needs)),
            Op::TypePointer | Op::TypeUntypedPointerKHR => self.add_pointer(needs, view, global),
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
                it.args().iter().for_each(|&part| add_variable_pointer(needs, view, part));
            }
            Op::TypeFunction => {
                add_variable_pointer(needs, view, it.arg(0));
                let is_in_buffer =
                    |&ty| view.storage_class(ty) == Some(StorageClass::StorageBuffer);
                if it.args().iter().any(is_in_buffer) {
                    needs.require(VariablePointersStorageBuffer);
                }
            }
            Op::Variable => self.add_storage(needs, view, view.type_of(global)),
            Op::ConstantNull | Op::Undef | Op::SpecConstantOp => {
                add_variable_pointer(needs, view, view.type_of(global));
            }
            _ => {}
        }
    }

    fn add_pointer(&self, needs: &mut Needs, view: &impl View, ty: Type) {
        let class = view.storage_class(ty);
        if class == Some(StorageClass::StorageBuffer) {
            needs.extensions.require(STORAGE_BUFFER_CLASS);
        }
        add_variable_pointer(needs, view, view.pointee(ty));
        // Elsewhere a variable tells what lies in memory, and whether a uniform block is writable.
        if class != Some(StorageClass::Uniform) || view.pointee(ty).is_none() {
            self.add_storage(needs, view, ty);
        }
    }

    /// What the narrow numbers behind a pointer need. An untyped pointer may lead to any.
    fn add_storage(&self, needs: &mut Needs, view: &impl View, pointer: Type) {
        use StorageClass::*;
        let contents = view.pointee(pointer);
        let is_writable = || {
            let is_array = |ty| matches!(view.op(ty), Op::TypeArray | Op::TypeRuntimeArray);
            let block = if is_array(contents) { view.arg(contents, 0) } else { contents };
            view.traits(block).contains(Traits::BUFFER_BLOCK)
        };
        for storage in &self.narrow {
            let capability = match view.storage_class(pointer) {
                Some(Uniform) if !is_writable() => Some(storage.uniform),
                Some(Uniform | StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR) => {
                    Some(storage.buffer)
                }
                Some(PushConstant) => Some(storage.push_constant),
                Some(Input | Output) => storage.input_output,
                _ => None,
            };
            let is_narrow = |part| view.width(part) == Some(storage.width);
            if let Some(capability) = capability
                && (contents.is_none() || view.holds(contents, is_narrow))
            {
                needs.require(capability);
            }
        }
    }

    pub fn add_decoration(&self, needs: &mut Needs, decoration: &Decoration) {
        // A shader may choose the rounding only of what it stores in 16 bits.
        if decoration.is(Kind::FPRoundingMode) {
            needs.capabilities.require_any(STORAGE_16.any);
        }
    }

    pub fn add_code(&self, needs: &mut Needs, view: &impl View, inst: Ref) {
        let it = view.inst(inst);
        if it.op.is_lanewise() && it.op != Op::Select {
            return;
        }
        if !derives_plain_pointer(it.op) {
            add_variable_pointer(needs, view, view.type_of(inst));
        }
        for scope in scopes(it) {
            let may_be = |wanted| view.index_value(scope).is_none_or(|it| it == wanted as u32);
            if may_be(Scope::Device) && self.has_vulkan_memory_model {
                needs.require(VulkanMemoryModelDeviceScope);
            }
            if may_be(Scope::Subgroup) && it.op != Op::ReadClockKHR {
                needs.require(GroupNonUniform);
            }
        }
        let lacks_format = || {
            let image = Image::of(view, view.type_of(it.arg(0)));
            image.is_none_or(|image| !image.has_format && image.dim != Dim::DimSubpassData)
        };
        let may_skip_primitives = |flags| {
            let skips = RayFlags::SKIP_TRIANGLES_KHR | RayFlags::SKIP_AAB_BS_KHR;
            view.index_value(it.arg(flags)).is_none_or(|flags| flags & skips.bits() != 0)
        };
        let has_gather_offset = || {
            let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSETS;
            it.literal(0).is_some_and(|mask| mask & offsets.bits() != 0)
        };
        match it.op {
            Op::ImageRead | Op::ImageSparseRead if lacks_format() => {
                needs.require(StorageImageReadWithoutFormat);
            }
            Op::ImageWrite if lacks_format() => needs.require(StorageImageWriteWithoutFormat),
            Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather
                if has_gather_offset() =>
            {
                needs.require(ImageGatherExtended);
            }
            Op::TraceRayKHR | Op::TraceNV if may_skip_primitives(1) => {
                needs.require(RayTraversalPrimitiveCullingKHR);
            }
            Op::RayQueryInitializeKHR if may_skip_primitives(2) => {
                needs.require(RayTraversalPrimitiveCullingKHR);
            }
            Op::TraceRayKHR | Op::TraceNV | Op::RayQueryInitializeKHR => {}
            Op::IsHelperInvocationEXT => _ = needs.beyond_core.insert(DEMOTE),
            Op::ExtInst if it.set == ExtSet::AmdBallot => needs.require(Groups),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                add_variable_pointer(needs, view, view.type_of(it.arg(0)));
            }
            Op::FunctionCall => {
                it.args().iter().for_each(|&argument| add_argument(needs, view, argument));
            }
            op if op.entry().capabilities.iter().any(|&it| traces_rays(it)) => {
                needs.require(RayTraversalPrimitiveCullingKHR);
            }
            op if op.entry().capabilities.contains(&(GroupNonUniformArithmetic as u32)) => {
                needs.require(match it.literal(0).and_then(GroupOperation::from_u32) {
                    Some(GroupOperation::ClusteredReduce) => GroupNonUniformClustered,
                    Some(
                        GroupOperation::Reduce
                        | GroupOperation::InclusiveScan
                        | GroupOperation::ExclusiveScan,
                    ) => GroupNonUniformArithmetic,
                    _ => GroupNonUniformPartitionedEXT,
                });
            }
            _ => {}
        }
    }
}

fn add_number(needs: &mut Needs, ty: Inst) {
    match (ty.op, ty.literals()) {
        (Op::TypeInt, [8, ..]) => {
            needs.require(Int8);
            needs.capabilities.require_any(STORAGE_8.any);
        }
        (Op::TypeInt, [16, ..]) => {
            needs.require(Int16);
            needs.capabilities.require_any(&const { with_16_bit_storage(Int16) });
        }
        (Op::TypeFloat, [16]) => {
            needs.require(Float16);
            needs.capabilities.require_any(&const { with_16_bit_storage(Float16) });
        }
        (Op::TypeInt, [64, ..]) => {
            [Int64, Int64Atomics].into_iter().for_each(|it| needs.require(it))
        }
        (Op::TypeFloat, [64, ..]) => needs.require(Float64),
        _ => {}
    }
}

/// Whether the capability has instructions of its own that take ray flags.
fn traces_rays(capability: u32) -> bool {
    [RayTracingMotionBlurNV, ShaderInvocationReorderNV, ShaderInvocationReorderEXT]
        .iter()
        .any(|&it| it as u32 == capability)
}

/// Whether any shader may get a logical pointer from this opcode.
fn derives_plain_pointer(op: Op) -> bool {
    use Op::*;
    op.is_access_chain()
        || matches!(op, Variable | FunctionParameter | CopyObject | ImageTexelPointer)
        || matches!(op, UntypedVariableKHR | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR)
}

/// What it takes to compute or store a value of the type, if that is a logical pointer.
fn add_variable_pointer(needs: &mut Needs, view: &impl View, ty: Type) {
    match view.storage_class(ty) {
        None | Some(StorageClass::PhysicalStorageBuffer) => {}
        // The lesser capability confines a pointer to one buffer, which is not checked here.
        Some(_) => [VariablePointers, VariablePointersStorageBuffer]
            .into_iter()
            .for_each(|it| needs.require(it)),
    }
}

/// Without variable pointers, only a whole variable or a descriptor can be passed.
fn add_argument(needs: &mut Needs, view: &impl View, argument: Ref) {
    let ty = view.type_of(argument);
    let is_whole = matches!(view.op(argument), Op::Variable | Op::FunctionParameter);
    if !is_whole && view.storage_class(ty) != Some(StorageClass::UniformConstant) {
        add_variable_pointer(needs, view, ty);
    }
}

/// The arguments that may be scopes of memory.
fn scopes(inst: Inst<'_>) -> impl Iterator<Item = Ref> {
    let with_mask = |enumeration, bits: u32| {
        let is_mask = |input: &Operand| input.kind == OperandKind::Enum(enumeration);
        let has_bits = inst.literals().iter().any(|word| word & bits != 0);
        has_bits.then(|| inst.op.inputs().iter().position(is_mask))?
    };
    let of_pointer = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    let of_texel = ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE;
    let places = match inst.op {
        Op::MemoryBarrier | Op::ReadClockKHR => 0..1,
        op if op.has(Flags::CONTROL_BARRIER) => 0..2,
        op if op.has(Flags::ATOMIC) || op == Op::MemoryNamedBarrier => 1..2,
        _ => with_mask(Enumeration::MemoryAccess, of_pointer.bits())
            .or_else(|| with_mask(Enumeration::ImageOperands, of_texel.bits()))
            .map_or(0..0, |first| first..inst.args().len()),
    };
    places.map(move |place| inst.arg(place))
}
