//! What each decoration asks of its target, its parameters and the target's other decorations.

use super::{Applied, Decorations};
use crate::grammar::spirv::{Capability, Decoration, FPFastMathMode, LinkageType, StorageClass};
use crate::grammar::{Enumeration, Op};
use crate::validate::error::{Check, Locate};
use crate::validate::module::Module;
use crate::validate::rules;
use crate::validate::ty::{Form, INT, INT32, Id};

pub fn check(module: &Module, decorations: &Decorations) -> Check {
    let check = |applied: &Applied| check_one(module, decorations, applied).at(applied.at);
    decorations.applied.iter().try_for_each(|applied| module.unit(check(applied)))
}

fn check_one(module: &Module, decorations: &Decorations, applied: &Applied) -> Check {
    use Decoration::*;
    let Applied { target, member, decoration, .. } = *applied;
    let exclude = |rival: Decoration| {
        let is_alone = decorations.of_member(target, member, rival).is_none();
        ensure!(is_alone, "{decoration:?} and {rival:?} exclude each other");
        Ok(())
    };
    match decoration {
        GLSLShared | GLSLPacked => ensure!(
            !module.is_vulkan(),
            vuid: "StandaloneSpirv-GLSLShared-04669",
            "Vulkan does not allow {decoration:?}"
        ),
        Coherent | Volatile => ensure!(
            !module.has(self::Capability::VulkanMemoryModel),
            "the Vulkan memory model has operands in place of the decoration {decoration:?}"
        ),
        NonWritable | NonReadable if !applied.is_member() => access(module, decorations, applied)?,
        RestrictPointer => exclude(AliasedPointer)?,
        OffsetIdEXT => {
            exclude(Offset)?;
            module.expect("the offset", applied.value(), INT32)?;
        }
        ArrayStrideIdEXT => {
            exclude(ArrayStride)?;
            module.expect("the stride", applied.value(), INT32)?;
        }
        FPFastMathMode => {
            exclude(NoContraction)?;
            check_fast_math(applied.value())?;
        }
        FPRoundingMode if module.is_vulkan() => rounding(module, applied.value())?,
        LinkageAttributes => linkage(module, applied)?,
        UniformId => _ = rules::allowed_execution_scope(module, applied.value())?,
        _ => {}
    }
    Ok(())
}

/// The target of a decoration that is newer than rspirv's names.
#[cold]
pub fn check_newer(module: &Module, target: Id, decoration: u32) -> Check {
    let def = module.def(target);
    let entry = Enumeration::Decoration.find(decoration);
    let Some(entry) = entry.filter(|_| module.is_full() && def.op != Op::DecorationGroup) else {
        return Ok(());
    };
    let (fits, wanted) = match entry.name {
        "UTFEncodedKHR" => (
            matches!(def.op, Op::TypeArray | Op::TypeRuntimeArray)
                && module.ty(def.ty.inner).is(INT.bits(8).scalar()),
            "an array type of 8-bit integers",
        ),
        "CooperativeMatrixTransposeEXT" => (
            (rules::is_conversion(def.op) || def.op == Op::CooperativeMatrixConvertNV)
                && module.is_cooperative_matrix(&def.ty),
            "the conversion of a cooperative matrix",
        ),
        _ => return Ok(()),
    };
    ensure!(fits, "{} can decorate only {wanted}", entry.name);
    Ok(())
}

/// `NonWritable` and `NonReadable` are for what could otherwise be written.
fn access(module: &Module, decorations: &Decorations, applied: &Applied) -> Check {
    let def = module.def(applied.target);
    let Some(class) = def.ty.storage_class() else { return Ok(()) };
    let element = module.without_array(module.ty(def.ty.inner));
    let is_storage_image = element.form == Form::Image && module.inputs(element.id)[5] == 2;
    let is_unwritten = applied.decoration == Decoration::NonWritable;
    let fits = match class {
        _ if def.ty.inner == 0 || matches!(def.op, Op::RawAccessChainNV | Op::BufferPointerEXT) => {
            true
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => decorations.is_block(element.id),
        StorageClass::UniformConstant => {
            is_storage_image || module.def(element.id).op == Op::TypeTensorARM
        }
        StorageClass::TileAttachmentQCOM => true,
        StorageClass::Function | StorageClass::Private => {
            is_unwritten && def.is_variable() && module.since(4)
        }
        _ => false,
    };
    ensure!(
        fits,
        "{:?} can decorate only a buffer, a storage image or a tensor{}",
        applied.decoration,
        if is_unwritten { ", or since SPIR-V 1.4 a Function or Private variable" } else { "" }
    );
    Ok(())
}

pub fn check_fast_math(mode: u32) -> Check {
    let mode = FPFastMathMode::from_bits_retain(mode);
    ensure!(
        !mode.contains(FPFastMathMode::ALLOW_TRANSFORM)
            || mode.contains(FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::ALLOW_REASSOC),
        "AllowTransform needs AllowContract and AllowReassoc"
    );
    Ok(())
}

fn rounding(module: &Module, mode: u32) -> Check {
    use crate::grammar::spirv::FPRoundingMode::{RTE, RTZ};
    use Capability::*;
    let stores_halves = [StorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16];
    ensure!(
        stores_halves.into_iter().any(|capability| module.has(capability)),
        "in Vulkan, FPRoundingMode needs a capability for 16-bit storage"
    );
    ensure!(
        mode == RTE as u32 || mode == RTZ as u32,
        vuid: "StandaloneSpirv-FPRoundingMode-04675",
        "in Vulkan, the rounding mode must be RTE or RTZ"
    );
    Ok(())
}

fn linkage(module: &Module, applied: &Applied) -> Check {
    let is_imported = applied.value() == LinkageType::Import as u32;
    let def = module.def(applied.target);
    let is_initialized = def.is_variable()
        && module.inputs(applied.target).len() > 1 + usize::from(def.op != Op::Variable);
    ensure!(!(is_imported && is_initialized), "an imported variable cannot have an initializer");
    Ok(())
}
