//! Type declarations: their rules, and the summary that values of the type will carry.

use super::encodings::Encoding;
use super::{cooperative, image, memory, tensors};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{AddressingModel, Capability, StorageClass};
use crate::validate::error::{Check, within_limit};
use crate::validate::module::{Module, Role};
use crate::validate::ty::{FLOAT, Form, Holds, INT, Id, Scalar, Ty};

/// Aggregates and pointers may be declared twice, to be decorated differently.
pub fn must_be_unique(op: Op) -> bool {
    use Op::*;
    !matches!(
        op,
        TypeArray
            | TypeRuntimeArray
            | TypeStruct
            | TypePointer
            | TypeUntypedPointerKHR
            | TypeNodePayloadArrayAMDX
    )
}

pub fn is_descriptor(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        TypeImage | TypeSampler | TypeBufferEXT | TypeAccelerationStructureKHR | TypeTensorARM
    )
}

pub fn declare_type(module: &Module, inst: &RawInst) -> Check<Ty> {
    let of_form = |form| Ty { form, ..Ty::NONE };
    let ty = match (inst.op, inst.inputs) {
        (Op::TypeVoid, _) => of_form(Form::Void),
        (Op::TypeBool, _) => scalar(Scalar::BOOL, 1, Holds::BOOL),
        (Op::TypeInt, &[width, signedness]) => integer(module, width, signedness)?,
        (Op::TypeFloat, &[width]) => float(module, width)?,
        (Op::TypeFloat, &[width, encoding]) => encoded_float(module, width, encoding)?,
        (Op::TypeVector, &[component, count]) => vector(module, component, count)?,
        (Op::TypeMatrix, &[column, count]) => matrix(module, column, count)?,
        (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) => {
            array(module, element, length.first().copied())?
        }
        (Op::TypeStruct, members) => structure(module, members)?,
        (Op::TypePointer, &[class, pointee]) => {
            Ty { inner: named(module, pointee)?.id, ..pointer(module, class) }
        }
        (Op::TypeUntypedPointerKHR, &[class, ..]) => pointer(module, class),
        (Op::TypeFunction, &[returned, ref parameters @ ..]) => {
            within_limit(
                "the number of parameters",
                parameters.len(),
                module.options.limits.function_args,
            )?;
            parameters.iter().try_for_each(|&parameter| data(module, parameter).map(drop))?;
            Ty { inner: named(module, returned)?.id, ..of_form(Form::Function) }
        }
        (Op::TypeImage, _) => image::image_type(module, inst.inputs)?,
        (Op::TypeSampler, _) => Ty { holds: Holds::HANDLE, ..of_form(Form::Sampler) },
        (Op::TypeSampledImage, &[image]) => image::sampled_image_type(module, image)?,
        (
            Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV
            | Op::TypeVectorIdEXT
            | Op::TypeTensorARM,
            &[component, ref sizes @ ..],
        ) => {
            ensure!(
                named(module, component)?.form == Form::Scalar,
                "%{component} must be a scalar type"
            );
            let is_constant = |&id: &Id| module.def(id).is_constant();
            ensure!(sizes.iter().all(is_constant), "the operands after the type must be constants");
            Ty { inner: component, ..of_form(Form::Cooperative) }
        }
        _ => of_form(Form::Opaque),
    };
    let ty = Ty { id: inst.result, ..ty };
    if module.is_full() { complete(module, inst, ty) } else { Ok(ty) }
}

/// The rules and the facts that only full mode needs.
fn complete(module: &Module, inst: &RawInst, mut ty: Ty) -> Check<Ty> {
    use Op::*;
    match (inst.op, inst.inputs) {
        (TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV, inputs) => {
            cooperative::matrix_type(module, inputs)?;
        }
        (TypeVectorIdEXT, &[component, count]) => {
            cooperative::vector_type(module, component, count)?
        }
        (TypeTensorARM, [_, sizes @ ..]) => tensors::tensor_type(module, sizes)?,
        (TypeTensorLayoutNV | TypeTensorViewNV, _) => tensors::addressing_type(module, inst)?,
        (TypeAccelerationStructureKHR, _) => ty.holds = Holds::ACCELERATION_STRUCTURE,
        (TypeGraphARM, &[inputs, ref ports @ ..]) => graph(module, inputs, ports)?,
        (TypeBufferEXT, &[class]) => ensure!(
            [StorageClass::Uniform as u32, StorageClass::StorageBuffer as u32].contains(&class),
            "a buffer is in Uniform or StorageBuffer"
        ),
        (TypeArray | TypeRuntimeArray, _) if module.is_vulkan() => ensure!(
            module.ty(ty.inner).form != Form::RuntimeArray,
            vuid: "StandaloneSpirv-OpTypeRuntimeArray-04680",
            "in Vulkan, a runtime array cannot be an element"
        ),
        (TypeStruct, _) if module.is_vulkan() => ensure!(
            !ty.holds.contains(Holds::HANDLE)
                || module.options.before_hlsl_legalization
                || module.has(self::Capability::BindlessTextureNV)
                || module.has(self::Capability::DescriptorHeapEXT),
            vuid: "StandaloneSpirv-None-04667",
            "in Vulkan, a struct cannot contain images or samplers"
        ),
        (TypePointer | TypeUntypedPointerKHR, _) if module.is_vulkan() => {
            vulkan_pointer(module, &ty)?
        }
        _ => {}
    }
    if ty.form == Form::Cooperative {
        ty.holds |= module.ty(ty.inner).holds & Holds::ENCODED;
    }
    if module.has(self::Capability::PhysicalStorageBufferAddresses) {
        memory::note_widest_scalar(module, inst, &ty);
    }
    Ok(ty)
}

fn vulkan_pointer(module: &Module, pointer: &Ty) -> Check {
    use StorageClass::*;
    let Some(class) = pointer.storage_class() else { return Ok(()) };
    ensure!(
        !matches!(class, CrossWorkgroup | Generic | AtomicCounter | CodeSectionINTEL)
            && !matches!(class, DeviceOnlyALTERA | HostOnlyALTERA),
        vuid: "StandaloneSpirv-None-04643",
        "Vulkan has no storage class {class:?}"
    );
    let needed = match class {
        _ if pointer.inner != 0 => return Ok(()),
        StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant => return Ok(()),
        Workgroup => Capability::WorkgroupMemoryExplicitLayoutKHR,
        UniformConstant | Image => Capability::DescriptorHeapEXT,
        _ => fail!(
            vuid: "StandaloneSpirv-OpTypeUntypedPointerKHR-11417",
            "in Vulkan, a {class:?} pointer cannot be untyped"
        ),
    };
    ensure!(module.has(needed), "in Vulkan, this untyped pointer needs the capability {needed:?}");
    Ok(())
}

/// The first of the `ports` are the inputs, and the rest are the outputs.
fn graph(module: &Module, inputs: u32, ports: &[Id]) -> Check {
    ensure!(ports.len() > inputs as usize, "a graph needs a type for each input, and an output");
    for &port in ports {
        let ty = named(module, port)?;
        let tensor = if ty.is_array() { module.ty(ty.inner) } else { ty };
        let fits = module.type_op(tensor) == Op::TypeTensorARM;
        ensure!(fits, "%{port} must be a tensor or an array of tensors");
    }
    Ok(())
}

pub fn forward_pointer(module: &Module, inst: &RawInst) -> Check<Ty> {
    ensure!(
        inst.inputs[1] == StorageClass::PhysicalStorageBuffer as u32 || !module.is_full_vulkan(),
        vuid: "StandaloneSpirv-OpTypeForwardPointer-04711",
        "in Vulkan, only a PhysicalStorageBuffer pointer can be announced"
    );
    Ok(Ty { id: inst.inputs[0], ..pointer(module, inst.inputs[1]) })
}

pub fn named<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
    let def = module.def(id);
    ensure!(matches!(def.role, Role::Type | Role::ForwardPointer), "%{id} is not a type");
    Ok(&def.ty)
}

/// A type that a member, an element or a parameter may have.
fn data<'m>(module: &'m Module, id: Id) -> Check<&'m Ty> {
    let ty = named(module, id)?;
    ensure!(!matches!(ty.form, Form::Void | Form::Function), "no value can have type %{id}");
    Ok(ty)
}

fn scalar(scalar: Scalar, width: u32, holds: Holds) -> Ty {
    let width = u8::try_from(width).unwrap_or(u8::MAX);
    Ty { form: Form::Scalar, scalar, width, lanes: 1, holds, ..Ty::NONE }
}

fn integer(module: &Module, width: u32, signedness: u32) -> Check<Ty> {
    if width == 32 {
        ensure!(signedness <= 1, "signedness must be 0 or 1");
        ensure!(
            signedness == 0 || !module.has(Capability::Kernel),
            "a kernel's integers have no sign"
        );
    }
    rely_on!(module, signedness <= 1, "signedness must be 0 or 1");
    let holds = match width {
        8 => narrow(module, Capability::Int8, Holds::STORAGE_8, &[])?,
        16 => narrow(module, Capability::Int16, Holds::STORAGE_16, &["SPV_AMD_gpu_shader_int16"])?,
        32 => Holds::empty(),
        64 if module.has(Capability::Int64) => Holds::empty(),
        64 => fail!("64-bit integers need the capability Int64"),
        _ if module.has(Capability::ArbitraryPrecisionIntegersALTERA) => Holds::empty(),
        4 if module.has(Capability::Int4TypeINTEL) => Holds::empty(),
        _ => fail!("an integer cannot be {width} bits wide"),
    };
    Ok(scalar(if signedness == 1 { Scalar::SIGNED } else { Scalar::UNSIGNED }, width, holds))
}

fn float(module: &Module, width: u32) -> Check<Ty> {
    const EXTENSIONS: &[&str] =
        &["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"];
    let holds = match width {
        16 if module.has(Capability::Float16Buffer) => Holds::empty(),
        16 => narrow(module, Capability::Float16, Holds::STORAGE_16, EXTENSIONS)?,
        32 => Holds::empty(),
        64 if module.has(Capability::Float64) => Holds::empty(),
        64 => fail!("64-bit floats need the capability Float64"),
        _ => fail!("a float cannot be {width} bits wide"),
    };
    Ok(scalar(Scalar::FLOAT, width, holds))
}

fn encoded_float(module: &Module, width: u32, encoding: u32) -> Check<Ty> {
    if !module.is_full() {
        return Ok(scalar(Scalar::FLOAT, width, Holds::empty()));
    }
    let wanted = Encoding::numbered(encoding).map_or(width, |(_, width)| width);
    ensure!(width == wanted, "a float of this encoding is {wanted} bits wide");
    Ok(scalar(Scalar::FLOAT, width, Holds::ENCODED))
}

/// Without its arithmetic capability, a narrow number may exist only for storage.
fn narrow(
    module: &Module,
    arithmetic: Capability,
    mark: Holds,
    extensions: &[&str],
) -> Check<Holds> {
    use Capability::*;
    if module.has(arithmetic) {
        return Ok(Holds::empty());
    }
    let storage: &[_] = if mark == Holds::STORAGE_8 {
        &[StorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR]
    } else {
        &[
            StorageBuffer16BitAccess,
            StoragePushConstant16,
            StorageInputOutput16,
            WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ]
    };
    ensure!(
        storage.iter().any(|&capability| module.has(capability))
            || extensions.iter().any(|name| module.features.has_extension(name)),
        "this type needs the capability {arithmetic:?}, or one that allows it in storage"
    );
    Ok(if module.has(Shader) { mark } else { Holds::empty() })
}

fn vector(module: &Module, component: Id, count: u32) -> Check<Ty> {
    let scalar = named(module, component)?;
    if scalar.is_pointer() && module.has(Capability::MaskedGatherScatterINTEL) {
        return Ok(Ty { form: Form::Cooperative, inner: component, ..Ty::NONE });
    }
    ensure!(scalar.form == Form::Scalar, "the component %{component} must be a scalar type");
    let form = match count {
        2..=4 => Form::Vector,
        8 | 16 if module.has(Capability::Vector16) => Form::Vector,
        1.. if module.has(Capability::LongVectorEXT) => {
            return Ok(Ty { form: Form::Cooperative, inner: component, ..Ty::NONE });
        }
        _ => fail!("a vector cannot have {count} components"),
    };
    Ok(Ty { form, inner: component, lanes: count as u8, ..*scalar })
}

fn matrix(module: &Module, column: Id, count: u32) -> Check<Ty> {
    let vector = named(module, column)?;
    let is_long = vector.form == Form::Cooperative && module.def(column).op == Op::TypeVector;
    rely_on!(module, !is_long, "a column must have at most four components");
    ensure!(
        module.fits(vector, FLOAT.vector()) && (is_long || vector.form == Form::Vector),
        "the column %{column} must be a float vector type"
    );
    ensure!((2..=4).contains(&count), "a matrix cannot have {count} columns");
    Ok(Ty {
        form: Form::Matrix,
        inner: column,
        lanes: count as u8,
        holds: vector.holds,
        ..Ty::NONE
    })
}

fn array(module: &Module, element: Id, length: Option<Id>) -> Check<Ty> {
    let holds = data(module, element)?.holds;
    let Some(length) = length else {
        let holds = holds | Holds::RUNTIME_ARRAY;
        return Ok(Ty { form: Form::RuntimeArray, inner: element, holds, ..Ty::NONE });
    };
    ensure!(module.def(length).is_constant(), "the length %{length} must be a constant");
    module.expect("the length", length, INT.scalar())?;
    let is_signed = module.ty(length).scalar == Scalar::SIGNED;
    let is_empty =
        module.integer(length).is_some_and(|count| count == 0 || (is_signed && count < 0));
    ensure!(!is_empty, "the length %{length} must be at least 1");
    Ok(Ty { form: Form::Array, inner: element, holds, ..Ty::NONE })
}

fn structure(module: &Module, members: &[Id]) -> Check<Ty> {
    within_limit("the number of members", members.len(), module.options.limits.struct_members)?;
    let (mut holds, mut depth) = (Holds::empty(), 0);
    for (index, &member) in members.iter().enumerate() {
        let ty = data(module, member)?;
        if ty.form == Form::RuntimeArray && module.is_vulkan() {
            ensure!(
                index + 1 == members.len(),
                vuid: "StandaloneSpirv-OpTypeRuntimeArray-04680",
                "in Vulkan, a runtime array must be the last member"
            );
        }
        holds |= ty.holds;
        depth = depth.max(ty.struct_depth);
    }
    within_limit(
        "the nesting depth of structs",
        usize::from(depth) + 1,
        module.options.limits.struct_depth.into(),
    )?;
    Ok(Ty { form: Form::Struct, holds, struct_depth: depth + 1, ..Ty::NONE })
}

fn pointer(module: &Module, class: u32) -> Ty {
    let is_physical = matches!(
        module.features.addressing,
        AddressingModel::Physical32 | AddressingModel::Physical64
    );
    let is_logical = !is_physical && class != StorageClass::PhysicalStorageBuffer as u32;
    let holds = if is_logical { Holds::LOGICAL_POINTER } else { Holds::empty() };
    Ty { form: Form::Pointer, storage: class as u16, holds, ..Ty::NONE }
}
