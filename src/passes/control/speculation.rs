//! Speculation: running an instruction where its guard would have kept it from running.
//!
//! Its result may then be poison, but merely evaluating it must not be undefined behaviour, and it
//! must make no promise that holds only under the guard.

use crate::analysis::{Address, Region};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};
use crate::ir::{Editor, Local, Ref, Traits, View};
use crate::passes::Context;
use crate::passes::motion::touches_cooperative_matrix;

/// Whether the instruction may run where it might not have.
pub fn can_speculate(ed: &Editor, cx: &Context, inst: Local) -> bool {
    use Op::*;
    let it = ed.inst(inst);
    let ty = ed.type_of(inst);
    let is_plain = || ed.is_scalar(ty) || ed.is_vector(ty);
    match it.op {
        _ if ed.traits(inst).intersects(Traits::NO_WRAP | Traits::UNIFORM) => false,
        _ if touches_cooperative_matrix(ed, inst) => false,
        // An index out of bounds is undefined behaviour by itself, and so is casting arbitrary bits
        // to a pointer.
        AccessChain | InBoundsAccessChain => has_indices_in_bounds(ed, inst),
        Bitcast => is_plain(),
        // So is a literal index past a length that specialization sets.
        CompositeExtract => has_known_size(ed, ed.type_of(it.arg(0))),
        CompositeInsert => has_known_size(ed, ty),
        CompositeConstruct | VectorShuffle | CopyObject => true,
        Load if it.literals().is_empty() => is_always_readable(ed, cx, it.arg(0)),
        _ if it.effect != Effect::Pure || !is_plain() => false,
        // Division by zero, and of the least integer by -1, is undefined behaviour.
        UDiv | UMod | SDiv | SRem | SMod => {
            let divisor = ed.splat_bits(it.arg(1)).zip(ed.all_ones(ty));
            divisor.is_some_and(|(bits, all_ones)| bits != 0 && bits != all_ones)
        }
        // So is converting a float that is out of range.
        ConvertFToU | ConvertFToS => false,
        FDiv | FRem | FMod | Dot | MatrixTimesVector | VectorTimesMatrix | VectorTimesScalar => {
            true
        }
        Select | Any | All | BitFieldUExtract | BitFieldSExtract => true,
        ExtInst => it.glsl().is_some(),
        op => op.is_lanewise(),
    }
}

fn has_indices_in_bounds(ed: &Editor, chain: Local) -> bool {
    let path = ed.local(chain).resolved_args().skip(1).collect();
    Address { root: ed.arg(chain, 0), path }.is_in_bounds(ed)
}

fn has_known_size(ed: &Editor, ty: Ref) -> bool {
    let is_open = |part| {
        matches!(ed.op(part), Op::TypeArray | Op::TypeVectorIdEXT) && ed.part_count(part).is_none()
    };
    ed.is_vector(ty) || !ed.holds(ty, is_open)
}

/// A descriptor may be left unbound where it is not accessed, so only these are safe to read.
fn is_always_readable(ed: &Editor, cx: &Context, pointer: Ref) -> bool {
    let address = Address::of(ed, pointer);
    let class = ed.storage_class(ed.type_of(address.root));
    matches!(class, Some(StorageClass::Input | StorageClass::PushConstant))
        && ed.op(address.root) == Op::Variable
        && address.is_in_bounds(ed)
        && Region::of(ed, cx.features, address.root) == Region::ReadOnly
}
