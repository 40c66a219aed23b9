//! The instructions that the passes know nothing of, which only full mode checks.
//!
//! The large families have files of their own. What belongs to none is here.

use super::row::Cell::{Fixed, Free, Is, Same, VariableIn};
use super::row::{self, F32, FLAG, I32, U32, row};
use super::signature::{self, Want, signature};
use super::{
    arithmetic, chains, composite, cooperative, dot, groups, image, kernel, memory, qualcomm, rays,
};
use super::{scopes, sync, tensors};
use crate::binary::RawInst;
use crate::grammar::Op::{self, *};
use crate::grammar::spirv::{Capability, Scope, StorageClass};
use crate::grammar::{Context, Kind};
use crate::validate::entry::{Models, StageRule};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{BOOL_OR_INT, FLOAT, INT, NUMBER, Ty, UINT};

pub static FRAGMENT_ONLY: StageRule = StageRule::of_instruction(Models::Fragment);

/// `result` is [`Ty::NONE`] if there is none.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let families = [rays::check, cooperative::check, tensors::check, groups::check, kernel::check];
    if let Some(verdict) = families.iter().find_map(|check| check(module, inst, result)) {
        return verdict;
    }
    let row = match inst.op {
        EmitStreamVertex | EndStreamPrimitive => row!(Free; Fixed(INT.scalar())),
        EmitMeshTasksEXT => {
            row!(Free; U32, U32, U32, VariableIn(&[StorageClass::TaskPayloadWorkgroupEXT]))
        }
        SetMeshOutputsEXT => row!(Free; U32, U32),
        AssumeTrueKHR => row!(Free; FLAG),
        ExpectKHR => row!(Is(BOOL_OR_INT); Same, Same),
        DepthAttachmentReadEXT | StencilAttachmentReadEXT => {
            module.demand_stage(inst, &FRAGMENT_ONLY);
            if inst.op == DepthAttachmentReadEXT { row!(F32; I32) } else { row!(I32; I32) }
        }
        _ => return single(module, inst, result),
    };
    row::check(module, inst, row, result)
}

fn single(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    match inst.op {
        ControlBarrierArriveINTEL | ControlBarrierWaitINTEL | MemoryNamedBarrier => {
            sync::barrier(module, inst)
        }
        AtomicFlagTestAndSet | AtomicFlagClear => sync::atomic_flag(module, inst, result),
        CopyMemorySized => memory::copy(module, inst),
        PredicatedLoadINTEL | PredicatedStoreINTEL => memory::predicated(module, inst, result),
        UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR => chains::untyped(module, inst, result),
        UntypedArrayLengthKHR => chains::array_length(module, inst, result),
        RawAccessChainNV => chains::raw(module, inst, result),
        BufferPointerEXT => {
            const BUFFERS: &[StorageClass] = &[StorageClass::Uniform, StorageClass::StorageBuffer];
            row::check(module, inst, row!(row::Cell::PointerInto(BUFFERS);), result)
        }
        UntypedImageTexelPointerEXT => image::texel_pointer(module, inst, result),
        ImageGatherQCOM => image::extended_gather(module, inst, result),
        ColorAttachmentReadEXT => image::attachment(module, inst, result),
        CompositeConstructReplicateEXT => composite::replicate(module, inst.inputs[0], result),
        FDot2MixAcc32VALVE | FDot2MixAcc16VALVE | FDot4MixAcc32VALVE => {
            dot::mixed(module, inst, result)
        }
        FmaKHR => {
            let signature = signature!(FLOAT; Want::Same, Want::Same, Want::Same);
            arithmetic::apply(module, inst, signature, result)
        }
        BitCastArrayQCOM | ExtractSubArrayQCOM => qualcomm::array(module, inst, result),
        CompositeConstructCoopMatQCOM => qualcomm::rows(module, result, module.ty(inst.inputs[0])),
        CompositeExtractCoopMatQCOM => qualcomm::rows(module, module.ty(inst.inputs[0]), result),
        BitcastExtractEXT => bit_extract(module, inst, result),
        ReadClockKHR => clock(module, inst, result),
        AbortKHR => {
            let (wanted, given) = (inst.inputs[0], module.ty(inst.inputs[1]).id);
            let fits = composite::match_logically(module, wanted, given);
            ensure!(fits, "the message must have the structure of type %{wanted}");
            Ok(())
        }
        _ => without_pointers(module, inst, result),
    }
}

fn bit_extract(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let signature = signature!(NUMBER; Want::Lanes(NUMBER), Want::Like(INT.scalar()));
    signature::check(module, signature, result, inst.inputs)?;
    let (from, to) = (module.scalar_of(module.ty(inst.inputs[0])), module.scalar_of(result));
    ensure!(from.width > to.width, "the base must be wider than the result");
    if module.is_vulkan() {
        ensure!(
            to.is(FLOAT.at_most_bits(6)),
            vuid: "StandaloneSpirv-Result-12468",
            "in Vulkan, the result must be of 4- or 6-bit floats"
        );
        ensure!(
            from.is(INT),
            vuid: "StandaloneSpirv-Base-12469",
            "in Vulkan, the base must be of integers"
        );
    }
    Ok(())
}

fn clock(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    let scope = scopes::scope(module, inst.inputs[0])?;
    ensure!(
        matches!(scope, None | Some(Scope::Subgroup | Scope::Device)) || !module.is_vulkan(),
        vuid: "StandaloneSpirv-OpReadClockKHR-04652",
        "in Vulkan, the scope of a clock must be Subgroup or Device"
    );
    let fits = result.is(UINT.bits(64).scalar()) || module.fits(result, UINT.bits(32).lanes(2));
    ensure!(fits, "the result must be 64 unsigned bits, as a scalar or as two words");
    Ok(())
}

/// Section 2.16.1 of the specification names the instructions that may have logical pointers.
pub fn without_pointers(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    if module.relaxes_pointers() || takes_logical_pointers(inst.op) {
        return Ok(());
    }
    ensure!(!result.is_logical_pointer(), "this instruction cannot give a logical pointer");
    if inst.op == ExtInst {
        return Ok(());
    }
    let mut takes_one = false;
    inst.walk(Context::None, |kind, words| {
        let def = module.def(words[0]);
        takes_one |= kind == Kind::Id && def.is_value() && def.ty.is_logical_pointer();
    })?;
    ensure!(!takes_one, "this instruction cannot take a logical pointer");
    Ok(())
}

fn takes_logical_pointers(op: Op) -> bool {
    let is_of_kernels = op.entry().capabilities.iter().any(|&it| {
        use self::Capability::{Addresses, DeviceEnqueue, Kernel};
        matches!(self::Capability::from_u32(it), Some(Kernel | Addresses | DeviceEnqueue))
    });
    is_of_kernels
        || op.name().starts_with("HitObject")
        || op.name().contains("NodePayload")
        || matches!(op, TraceRayMotionNV | TraceMotionNV | ImageSampleFootprintNV)
        || matches!(op, FunctionPointerCallINTEL | ConditionalCopyObjectINTEL)
}
