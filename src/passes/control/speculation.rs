//! Speculation: running an instruction where its guard would have kept it from running.
//!
//! Its result may then be poison, but merely evaluating it must not be undefined behaviour, and it
//! must make no promise that holds only under the guard.

use crate::analysis::{Address, Region};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Glsl, Op};
use crate::ir::{Editor, Local, Ref, Traits, View};
use crate::passes::Context;
use crate::passes::motion::touches_cooperative_matrix;

/// What it costs to run an instruction that might not have run, or `None` if that is not allowed.
pub fn speculation_cost(ed: &Editor, cx: &Context, inst: Local) -> Option<u32> {
    use Op::*;
    let it = ed.inst(inst);
    let ty = ed.type_of(inst);
    let is_plain = || ed.is_scalar(ty) || ed.is_vector(ty);
    match it.op {
        _ if ed.traits(inst).intersects(Traits::NO_WRAP | Traits::UNIFORM) => None,
        _ if touches_cooperative_matrix(ed, inst) => None,
        // An index out of bounds is undefined behaviour by itself, and so is casting arbitrary bits
        // to a pointer.
        AccessChain | InBoundsAccessChain => has_indices_in_bounds(ed, inst).then_some(0),
        Bitcast => is_plain().then_some(0),
        // So is a literal index past a length that specialization sets.
        CompositeExtract => has_known_size(ed, ed.type_of(it.arg(0))).then_some(0),
        CompositeInsert => has_known_size(ed, ty).then_some(0),
        CompositeConstruct | VectorShuffle | CopyObject => Some(0),
        Load if it.literals().is_empty() => is_always_readable(ed, cx, it.arg(0)).then_some(1),
        _ if it.effect != Effect::Pure || !is_plain() => None,
        // Division by zero, and of the least integer by -1, is undefined behaviour.
        UDiv | UMod | SDiv | SRem | SMod => {
            let all_ones = ed.all_ones(ty)?;
            ed.splat_bits(it.arg(1)).filter(|&bits| bits != 0 && bits != all_ones).map(|_| 2)
        }
        // So is converting a float that is out of range.
        ConvertFToU | ConvertFToS => None,
        FDiv | FRem | FMod | Dot => Some(2),
        MatrixTimesVector | VectorTimesMatrix => Some(6),
        Select | Any | All | VectorTimesScalar | BitFieldUExtract | BitFieldSExtract => Some(1),
        ExtInst => match it.glsl()? {
            Glsl::FAbs | Glsl::SAbs | Glsl::FMin | Glsl::FMax | Glsl::UMin | Glsl::UMax => Some(1),
            Glsl::SMin | Glsl::SMax | Glsl::FClamp | Glsl::UClamp | Glsl::SClamp => Some(1),
            Glsl::Floor | Glsl::Fract | Glsl::Step | Glsl::Fma | Glsl::FSign => Some(1),
            _ => Some(4),
        },
        op => op.is_lanewise().then_some(1),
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
