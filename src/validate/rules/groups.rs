//! Operations across a subgroup or a workgroup.

use super::row::Cell::{self, Fixed, Free, Is};
use super::row::{self, FLAG, row};
use super::scopes;
use super::signature::Want::*;
use super::signature::{self, signature};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::grammar::spirv::{GroupOperation, Scope};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{ANY, BOOL, FLOAT, INT, Id, Pattern, Ty, UINT};

const BALLOT: Pattern = UINT.lanes(4);
const LANE: Pattern = UINT.scalar();

pub fn subgroup(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    use Op::*;
    subgroup_scope(module, inst.inputs[0])?;
    let mut operands = &inst.inputs[1..];
    let is_arithmetic = (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&inst.op);
    if is_arithmetic || inst.op == GroupNonUniformBallotBitCount {
        operation(module, inst)?;
        operands = &operands[1..];
    }
    let signature = match inst.op {
        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny => {
            signature!(BOOL.scalar(); Same)
        }
        GroupNonUniformAllEqual => signature!(BOOL.scalar(); Like(ANY)),
        GroupNonUniformBallot => signature!(BALLOT; Like(BOOL.scalar())),
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
            signature!(BOOL.scalar(); Like(BALLOT), Like(LANE))
        }
        GroupNonUniformBallotBitCount
        | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB => signature!(LANE; Like(BALLOT)),
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
            signature!(FLOAT; Same)
        }
        GroupNonUniformUMin | GroupNonUniformUMax => signature!(UINT; Same),
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => {
            signature!(BOOL; Same)
        }
        _ if is_arithmetic => signature!(INT; Same),
        _ => signature!(ANY; Same, Like(LANE)),
    };
    let needs_fixed_lane = match inst.op {
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast => !module.since(5),
        GroupNonUniformQuadSwap => module.is_full(),
        _ => false,
    };
    if needs_fixed_lane {
        let when = if inst.op == GroupNonUniformQuadSwap { "" } else { "before SPIR-V 1.5 " };
        ensure!(module.def(operands[1]).is_constant(), "{when}the lane must be a constant");
    }
    signature::check(module, signature, result, operands)
}

fn subgroup_scope(module: &Module, id: Id) -> Check {
    ensure!(
        scopes::scope(module, id)?.is_none_or(|scope| scope == Scope::Subgroup),
        vuid: module.in_vulkan("StandaloneSpirv-None-04642"),
        "the scope of a subgroup operation must be Subgroup"
    );
    Ok(())
}

/// The kind of reduction or scan, and the last operand that some kinds take.
fn operation(module: &Module, inst: &RawInst) -> Check {
    use GroupOperation::*;
    let (operation, last) = (GroupOperation::from_u32(inst.inputs[1]), inst.inputs.get(3));
    let is_plain = matches!(operation, Some(Reduce | InclusiveScan | ExclusiveScan));
    if inst.op == Op::GroupNonUniformBallotBitCount {
        ensure!(
            is_plain || !module.is_full_vulkan(),
            vuid: "StandaloneSpirv-OpGroupNonUniformBallotBitCount-04685",
            "in Vulkan, a ballot's bits are counted only by a plain reduction or scan"
        );
        return Ok(());
    }
    let is_clustered = operation == Some(ClusteredReduce);
    let has_size = last.is_some_and(|&size| module.def(size).is_constant());
    ensure!(has_size || !is_clustered, "a clustered reduction needs a constant cluster size");
    if !module.is_full() {
        return Ok(());
    }
    let is_partitioned = !is_plain && !is_clustered;
    ensure!(last.is_some() || !is_partitioned, "a partitioned operation needs a ballot");
    let cell = if is_partitioned { Is(INT.lanes(4)) } else { Fixed(LANE) };
    row::operands(module, &inst.inputs[3..], &[cell], &Ty::NONE)
}

/// What only full mode checks. `None` if the opcode is not of this subject.
pub fn check(module: &Module, inst: &RawInst, result: &Ty) -> Option<Check> {
    use Op::*;
    let row = match inst.op {
        GroupNonUniformRotateKHR => return Some(rotate(module, inst, result)),
        GroupAll | GroupAny => row!(FLAG; Free, FLAG),
        GroupBroadcast => row!(Is(ANY); Free, Cell::Same),
        GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax => {
            row!(Is(INT); Free, Free, Cell::Same)
        }
        GroupFAdd | GroupFMin | GroupFMax => row!(Is(FLOAT); Free, Free, Cell::Same),
        _ => return None,
    };
    Some(row::check(module, inst, row, result))
}

fn rotate(module: &Module, inst: &RawInst, result: &Ty) -> Check {
    subgroup_scope(module, inst.inputs[0])?;
    row::check(module, inst, row!(Is(ANY); Free, Cell::Same, Is(LANE), Fixed(LANE)), result)?;
    let size = inst.inputs.get(3).and_then(|&size| module.integer(size));
    ensure!(size.is_none_or(|size| size.count_ones() == 1), "a cluster's size is a power of two");
    Ok(())
}
