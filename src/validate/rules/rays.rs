//! Ray tracing, ray queries and hit objects.

use super::row::Cell::{self, *};
use super::row::{self, F32, FLAG, I32, Row, U32, row};
use crate::binary::RawInst;
use crate::grammar::Flags;
use crate::grammar::Op::{self, *};
use crate::grammar::spirv::{Capability, RayFlags, StorageClass as Class};
use crate::validate::entry::{Models, StageRule};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{FLOAT, INT, INT32, Id, Pattern, Ty, UINT};

const POINT: Pattern = FLOAT.bits(32).lanes(3);
const VEC3: Cell = Is(POINT);
const TRANSFORM: Cell = Columns(4, POINT);
const SCENE: Cell = Of(TypeAccelerationStructureKHR);
const PAYLOAD: Cell = VariableIn(&[Class::RayPayloadKHR, Class::IncomingRayPayloadKHR]);
const QUERY: Cell = PointerTo(TypeRayQueryKHR);
/// Chooses between the candidate and the committed intersection.
const WHICH: Cell = Fixed(INT32);
const ATTRIBUTES: Cell = VariableIn(&[Class::HitObjectAttributeNV, Class::HitObjectAttributeEXT]);

static TRACING: StageRule = StageRule::of_instruction(
    Models::RayGenerationKHR.union(Models::ClosestHitKHR).union(Models::MissKHR),
);
static REORDERING: StageRule = StageRule::of_instruction(Models::RayGenerationKHR);

/// `None` if the opcode is not of this subject.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Option<Check> {
    if let Some(row) = hit_object_row(inst.op) {
        return Some(hit_object(module, inst, row, result));
    }
    let row = pipeline_row(inst.op).or_else(|| query_row(inst.op))?;
    Some(row::check(module, inst, row, result).and_then(|()| match inst.op {
        TraceRayKHR => ray_flags(module, inst.inputs[1]),
        RayQueryInitializeKHR => ray_flags(module, inst.inputs[2]),
        ConvertUToAccelerationStructureKHR => address(module, inst.inputs[0]),
        ReorderThreadWithHintNV | ReorderThreadWithHintEXT => {
            module.demand_stage(inst, &REORDERING);
            Ok(())
        }
        op if op.has(Flags::RAY_QUERY) => declared(module, inst.inputs[0]),
        _ => Ok(()),
    }))
}

#[rustfmt::skip]
fn pipeline_row(op: Op) -> Option<Row> {
    Some(match op {
        TraceRayKHR => row!(Free; SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32, PAYLOAD),
        ExecuteCallableKHR =>
            row!(Free; U32, VariableIn(&[Class::CallableDataKHR, Class::IncomingCallableDataKHR])),
        ReportIntersectionKHR => row!(FLAG; F32, U32),
        ConvertUToAccelerationStructureKHR => row!(SCENE;),
        ReorderThreadWithHintNV | ReorderThreadWithHintEXT => row!(Free; I32, I32),
        _ => return None,
    })
}

#[rustfmt::skip]
fn query_row(op: Op) -> Option<Row> {
    Some(match op {
        RayQueryInitializeKHR => row!(Free; QUERY, SCENE, I32, I32, VEC3, F32, VEC3, F32),
        RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR => row!(Free; QUERY),
        RayQueryGenerateIntersectionKHR => row!(Free; QUERY, F32),
        RayQueryProceedKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | RayQueryGetIntersectionFrontFaceKHR | RayQueryIsSphereHitNV
        | RayQueryIsLSSHitNV => row!(FLAG; QUERY, WHICH),
        RayQueryGetIntersectionTypeKHR | RayQueryGetRayFlagsKHR
        | RayQueryGetIntersectionInstanceCustomIndexKHR | RayQueryGetIntersectionInstanceIdKHR
        | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR
        | RayQueryGetIntersectionClusterIdNV => row!(I32; QUERY, WHICH),
        RayQueryGetRayTMinKHR | RayQueryGetIntersectionTKHR | RayQueryGetIntersectionSphereRadiusNV
        | RayQueryGetIntersectionLSSHitValueNV => row!(F32; QUERY, WHICH),
        RayQueryGetIntersectionBarycentricsKHR => row!(Is(FLOAT.bits(32).lanes(2)); QUERY, WHICH),
        RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR
        | RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR
        | RayQueryGetIntersectionSpherePositionNV => row!(VEC3; QUERY, WHICH),
        RayQueryGetIntersectionObjectToWorldKHR
        | RayQueryGetIntersectionWorldToObjectKHR => row!(TRANSFORM; QUERY, WHICH),
        RayQueryGetIntersectionTriangleVertexPositionsKHR => row!(ArrayOf(3, POINT); QUERY, WHICH),
        RayQueryGetIntersectionLSSPositionsNV => row!(ArrayOf(2, POINT); QUERY, WHICH),
        RayQueryGetIntersectionLSSRadiiNV => row!(ArrayOf(2, FLOAT.scalar()); QUERY, WHICH),
        _ => return None,
    })
}

/// The rows leave out the first operand, which is the hit object.
#[rustfmt::skip]
fn hit_object_row(op: Op) -> Option<Row> {
    Some(match op {
        HitObjectTraceRayNV | HitObjectTraceRayEXT | HitObjectTraceReorderExecuteEXT =>
            row!(Free; SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD, I32, I32),
        HitObjectTraceRayMotionNV | HitObjectTraceRayMotionEXT
        | HitObjectTraceMotionReorderExecuteEXT => row!(
            Free; SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD, I32, I32),
        HitObjectRecordHitNV =>
            row!(Free; SCENE, I32, I32, I32, U32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES),
        HitObjectRecordHitWithIndexNV =>
            row!(Free; SCENE, I32, I32, I32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES),
        HitObjectRecordMissNV => row!(Free; U32, VEC3, F32, VEC3, F32),
        HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT =>
            row!(Free; I32, U32, VEC3, F32, VEC3, F32, F32),
        HitObjectRecordFromQueryEXT => row!(Free; QUERY, I32, ATTRIBUTES, U32),
        HitObjectRecordEmptyNV | HitObjectRecordEmptyEXT => row!(Free;),
        HitObjectExecuteShaderNV | HitObjectExecuteShaderEXT
        | HitObjectReorderExecuteShaderEXT => row!(Free; PAYLOAD, I32, I32),
        ReorderThreadWithHitObjectNV | ReorderThreadWithHitObjectEXT => row!(Free; I32, I32),
        HitObjectGetAttributesNV | HitObjectGetAttributesEXT => row!(Free; ATTRIBUTES),
        HitObjectSetShaderBindingTableRecordIndexEXT => row!(Free; I32),

        HitObjectIsEmptyNV | HitObjectIsEmptyEXT | HitObjectIsHitNV | HitObjectIsHitEXT
        | HitObjectIsMissNV | HitObjectIsMissEXT | HitObjectIsSphereHitNV
        | HitObjectIsLSSHitNV => row!(FLAG;),
        HitObjectGetHitKindNV | HitObjectGetHitKindEXT | HitObjectGetPrimitiveIndexNV
        | HitObjectGetPrimitiveIndexEXT | HitObjectGetGeometryIndexNV
        | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdNV | HitObjectGetInstanceIdEXT
        | HitObjectGetInstanceCustomIndexNV | HitObjectGetInstanceCustomIndexEXT
        | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectGetShaderBindingTableRecordIndexEXT
        | HitObjectGetRayFlagsEXT | HitObjectGetClusterIdNV => row!(I32;),
        HitObjectGetCurrentTimeNV | HitObjectGetCurrentTimeEXT | HitObjectGetRayTMinNV
        | HitObjectGetRayTMinEXT | HitObjectGetRayTMaxNV | HitObjectGetRayTMaxEXT
        | HitObjectGetSphereRadiusNV => row!(F32;),
        HitObjectGetObjectRayOriginNV | HitObjectGetObjectRayOriginEXT
        | HitObjectGetObjectRayDirectionNV | HitObjectGetObjectRayDirectionEXT
        | HitObjectGetWorldRayOriginNV | HitObjectGetWorldRayOriginEXT
        | HitObjectGetWorldRayDirectionNV | HitObjectGetWorldRayDirectionEXT
        | HitObjectGetSpherePositionNV => row!(VEC3;),
        HitObjectGetObjectToWorldNV | HitObjectGetObjectToWorldEXT | HitObjectGetWorldToObjectNV
        | HitObjectGetWorldToObjectEXT => row!(TRANSFORM;),
        HitObjectGetShaderRecordBufferHandleNV
        | HitObjectGetShaderRecordBufferHandleEXT => row!(Is(INT.bits(32).lanes(2));),
        HitObjectGetIntersectionTriangleVertexPositionsEXT => row!(ArrayOf(3, POINT);),
        HitObjectGetLSSPositionsNV => row!(ArrayOf(2, POINT);),
        HitObjectGetLSSRadiiNV => row!(ArrayOf(2, FLOAT.scalar());),
        _ => return None,
    })
}

fn hit_object(module: &Module, inst: &RawInst, row: Row, result: &Ty) -> Check {
    let (object, inputs) = inst.inputs.split_at(1);
    let name = inst.op.name();
    let kind = if name.ends_with("NV") { TypeHitObjectNV } else { TypeHitObjectEXT };
    row::operands(module, object, &[PointerTo(kind)], result)?;
    declared(module, object[0])?;
    let reorders = name.contains("Reorder");
    // The hint and the number of its bits are the last two operands of the grammar.
    let is_half_hinted = reorders && inst.inputs.len() + 1 == inst.op.inputs().len();
    ensure!(!is_half_hinted, "a hint must come with its number of bits");
    module.demand_stage(inst, if reorders { &REORDERING } else { &TRACING });
    row::check(module, &RawInst { inputs, ..*inst }, row, result)
}

/// A ray query or a hit object must be named directly, or as a part of a variable.
fn declared(module: &Module, pointer: Id) -> Check {
    ensure!(
        matches!(module.def(pointer).op, Variable | FunctionParameter | AccessChain),
        "%{pointer} must be a variable, a parameter or an access chain"
    );
    Ok(())
}

fn ray_flags(module: &Module, flags: Id) -> Check {
    let flags = RayFlags::from_bits_retain(module.integer(flags).unwrap_or(0) as u32);
    ensure!(
        !flags.contains(RayFlags::FORCE_OPACITY_MICROMAP2_STATE_EXT)
            || module.has(Capability::RayTracingOpacityMicromapEXT),
        "the flag ForceOpacityMicromap2State needs the capability RayTracingOpacityMicromapKHR"
    );
    Ok(())
}

fn address(module: &Module, id: Id) -> Check {
    let ty = module.ty(id);
    ensure!(
        ty.is(UINT.bits(64).scalar()) || module.fits(ty, UINT.bits(32).lanes(2)),
        "the address %{id} must be 64 unsigned bits, as a scalar or as two words"
    );
    Ok(())
}
