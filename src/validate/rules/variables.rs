//! Variables: their storage classes, initializers and what they may hold.

use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::grammar::{Flags, Op};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Form, Holds, Id, Ty};

#[inline]
pub fn variable(module: &Module, inst: &RawInst, result: &Ty, is_local: bool) -> Check {
    use StorageClass::*;
    ensure!(result.is_pointer(), "a variable's type must be a pointer");
    ensure!(
        inst.inputs[0] == u32::from(result.storage),
        "the storage class must be that of the type"
    );
    ensure!(
        result.points_into(Function) == is_local,
        "the Function storage class is for the variables in functions, and for those alone"
    );
    let (contents, initializer) = match &inst.inputs[1..] {
        initializer if !inst.op.has(Flags::UNTYPED) => {
            ensure!(result.inner != 0, "OpVariable needs a typed pointer");
            (module.ty(result.inner), initializer)
        }
        &[data_type, ref initializer @ ..] if module.is_full() => {
            ensure!(module.def(data_type).role == Role::Type, "%{data_type} is not a type");
            (module.ty(data_type), initializer)
        }
        _ => return Ok(()),
    };
    if is_local && contents.holds.is_empty() && initializer.is_empty() {
        return Ok(());
    }

    let Some(class) = result.storage_class() else { return Ok(()) };
    ensure!(!matches!(class, Generic | PhysicalStorageBuffer), "no variable can be {class:?}");
    if let Some(&initializer) = initializer.first() {
        check_initializer(module, class, contents, initializer)?;
    }
    if contents.holds.contains(Holds::LOGICAL_POINTER) {
        let is_allowed =
            module.has(Capability::VariablePointersStorageBuffer) || module.relaxes_pointers();
        ensure!(
            is_allowed,
            "a variable can hold a logical pointer only with a variable-pointers capability"
        );
        super::variable_pointer(module, contents)?;
        let is_private = matches!(class, Function | Private) || module.relaxes_pointers();
        ensure!(is_private, "only Function and Private variables can hold a logical pointer");
    }
    if contents.holds.contains(Holds::BOOL) {
        let is_visible = matches!(class, Uniform | StorageBuffer | PushConstant);
        ensure!(!is_visible, "a {class:?} variable cannot hold a boolean, which has no size");
    }
    if contents.is_storage_only() {
        check_narrow_storage(module, class, contents)?;
    }
    // Legalization splits structs of resources, and flattens arrays of arrays.
    if module.is_vulkan() && (module.is_full() || !module.options.before_hlsl_legalization) {
        check_vulkan_contents(module, class, contents)?;
    }
    Ok(())
}

fn check_initializer(module: &Module, class: StorageClass, contents: &Ty, id: Id) -> Check {
    use StorageClass::*;
    let def = module.def(id);
    let is_static = def.is_constant() || def.role == Role::GlobalVariable;
    ensure!(is_static, "the initializer %{id} must be a constant or a global variable");
    module.expect_type("the initializer", id, contents.id)?;
    let is_allowed = match class {
        Input | TaskPayloadWorkgroupEXT => false,
        Output | Private | Function => true,
        Workgroup if def.op == Op::ConstantNull => true,
        _ => !module.is_vulkan(),
    };
    let vuid = match class {
        _ if !module.is_vulkan() => "",
        Workgroup => "StandaloneSpirv-OpVariable-04734",
        _ => "StandaloneSpirv-OpVariable-04651",
    };
    ensure!(is_allowed, vuid: vuid, "a {class:?} variable cannot have this initializer");
    Ok(())
}

fn check_narrow_storage(module: &Module, class: StorageClass, contents: &Ty) -> Check {
    use Capability::*;
    // A Uniform variable may be a storage buffer in the older form.
    let (for_8_bits, for_16_bits) = match class {
        StorageClass::StorageBuffer | StorageClass::Uniform => {
            (StorageBuffer8BitAccess, StorageBuffer16BitAccess)
        }
        StorageClass::PushConstant => (StoragePushConstant8, StoragePushConstant16),
        StorageClass::Input | StorageClass::Output => (Int8, StorageInputOutput16),
        StorageClass::Workgroup => (
            WorkgroupMemoryExplicitLayout8BitAccessKHR,
            WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ),
        _ => fail!("the module's capabilities allow no 8- or 16-bit type in a {class:?} variable"),
    };
    for (mark, capability) in [(Holds::STORAGE_8, for_8_bits), (Holds::STORAGE_16, for_16_bits)] {
        let is_allowed = !contents.holds.contains(mark) || module.has(capability);
        ensure!(is_allowed, "this {class:?} variable needs the capability {capability:?}");
    }
    Ok(())
}

fn is_other_resource(module: &Module, ty: &Ty) -> bool {
    let op = module.def(ty.id).op;
    matches!(op, Op::TypeAccelerationStructureKHR | Op::TypeTensorARM)
        || (!module.is_full() && matches!(ty.form, Form::Opaque | Form::Cooperative))
}

fn check_vulkan_contents(module: &Module, class: StorageClass, contents: &Ty) -> Check {
    let element = module.without_array(contents);
    match class {
        StorageClass::Uniform | StorageClass::StorageBuffer => ensure!(
            element.form == Form::Struct,
            vuid: "StandaloneSpirv-Uniform-06807",
            "in Vulkan, a {class:?} variable must be a struct or an array of structs"
        ),
        StorageClass::PushConstant => ensure!(
            contents.form == Form::Struct,
            vuid: "StandaloneSpirv-PushConstant-06808",
            "in Vulkan, push constants must be a struct"
        ),
        StorageClass::UniformConstant => ensure!(
            element.is_handle() || is_other_resource(module, element),
            vuid: "StandaloneSpirv-UniformConstant-04655",
            "in Vulkan, a UniformConstant variable must be of an opaque type or an array of one"
        ),
        _ => {}
    }
    Ok(())
}
