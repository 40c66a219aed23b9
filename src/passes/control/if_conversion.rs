//! If-conversion: runs both arms of a small selection, and turns its phis into selects.
//!
//! Only what is cheap and cannot fault is run without being asked for. Derivatives, samples and
//! subgroup operations never are. `DontFlatten` is honoured.

use smallvec::SmallVec;

use super::{absorb, phis_of, remove_unreachable};
use crate::analysis::{Address, Cfg, Region};
use crate::grammar::spirv::{SelectionControl, StorageClass};
use crate::grammar::{Effect, Glsl, Op, Version};
use crate::ir::{Block, Draft, Editor, Intern, Local, Ref, Traits, View};
use crate::passes::{Context, notes};

/// In simple operations: about what the branch itself costs a GPU.
const BUDGET: u32 = 12;
const BUDGET_WHEN_ASKED: u32 = 64;

pub fn convert_ifs(ed: &mut Editor, cx: &Context) {
    if ed.is_one_block() {
        return;
    }
    remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    // By merge block, so that an inner selection has become straight code before the outer is seen.
    for &merge in cfg.order() {
        let header =
            constructs.merge_of(merge).and_then(|header| ed.resolve(header.into()).block());
        if let Some(diamond) = header.and_then(|header| Diamond::at(ed, &cfg, header))
            && diamond.is_worth_flattening(ed, cx)
        {
            diamond.flatten(ed, cx);
        }
    }
    ed.resolve_uses();
}

/// A selection whose arms are single blocks, or absent.
pub(super) struct Diamond {
    pub header: Block,
    pub condition: Ref,
    /// The predecessors of the merge for a true and for a false condition.
    pub sides: [Block; 2],
    pub merge: Block,
    control: SelectionControl,
}

impl Diamond {
    pub fn at(ed: &Editor, cfg: &Cfg, header: Block) -> Option<Self> {
        let merge = ed.merge(header).filter(|merge| !merge.is_loop())?;
        let [condition, yes, no] = ed.defined_by(ed.terminator(header), Op::BranchConditional)?;
        let side = |target: Ref| match ed.resolve(target).block()? {
            target if target == merge.block => Some(header),
            arm => (ed.sole_target(arm)? == merge.block && ed.merge(arm).is_none()).then_some(arm),
        };
        let sides = [side(yes)?, side(no)?];
        let control = SelectionControl::from_bits_truncate(merge.control);
        let is_closed = cfg.predecessors(merge.block).len() == 2
            && sides[0] != sides[1]
            && cfg.rank(merge.block) > cfg.rank(header)
            && sides.iter().all(|&side| {
                side == header || (side != merge.block && cfg.predecessors(side).len() == 1)
            });
        let condition = ed.resolve(condition);
        is_closed.then_some(Self { header, condition, sides, merge: merge.block, control })
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.header)
    }

    fn is_worth_flattening(&self, ed: &Editor, cx: &Context) -> bool {
        let budget = match self.control {
            SelectionControl::FLATTEN => BUDGET_WHEN_ASKED,
            SelectionControl::NONE => BUDGET,
            _ => return false,
        };
        let code =
            self.arms().flat_map(|arm| ed.insts(arm).filter(move |&i| i != ed.terminator(arm)));
        let mut costs = code.map(|inst| speculation_cost(ed, cx, inst));
        let total = costs.try_fold(0, |sum, cost| Some(sum + cost?).filter(|&sum| sum <= budget));
        total.is_some() && ed.phis(self.merge).all(|phi| can_select(ed, cx, ed.type_of(phi)))
    }

    fn flatten(&self, ed: &mut Editor, cx: &Context) {
        let branch = ed.terminator(self.header);
        for arm in self.arms() {
            let mut cursor = ed.cursor(arm);
            while let Some(inst) = cursor.next(ed).filter(|&inst| inst != ed.terminator(arm)) {
                ed.move_before(inst, branch);
            }
            notes::forget_values_in(ed, arm, branch);
        }
        let mut splats = SmallVec::<[(u32, Ref); 2]>::new();
        for phi in phis_of(ed, self.merge) {
            let from =
                |side| ed.incoming(phi).find(|&(_, from)| from == side).map(|(value, _)| value);
            let [yes, no] = self.sides.map(|side| from(side).unwrap_or_default());
            let (ty, decorations) = (ed.type_of(phi), ed.inst(phi).decorations);
            let lanes = if cx.features.version < Version::v1(4) { ed.lanes(ty) } else { 1 };
            let condition = match splats.iter().find(|&&(width, _)| width == lanes) {
                Some(&(_, splat)) => splat,
                None => splat_condition(ed, branch, self.condition, lanes),
            };
            splats.push((lanes, condition));
            ed.move_before(phi, branch);
            ed.rewrite(
                phi,
                Draft::new(Op::Select, ty, &[condition, yes, no]).decorated(decorations),
            );
            let location = ed.location(branch);
            ed.set_location(phi, location);
        }
        self.arms().for_each(|arm| ed.remove_block(arm));
        ed.set_merge(self.header, None);
        absorb(ed, self.header, self.merge);
    }
}

/// Before SPIR-V 1.4, a select needs one condition for each lane.
fn splat_condition(ed: &mut Editor, anchor: Local, condition: Ref, lanes: u32) -> Ref {
    if lanes == 1 {
        return condition;
    }
    let bool_type = ed.bool_type();
    let ty = ed.vector_type(bool_type, lanes);
    let parts = SmallVec::<[Ref; 4]>::from_elem(condition, lanes.min(16) as usize);
    ed.insert_before(anchor, Draft::new(Op::CompositeConstruct, ty, &parts)).into()
}

fn can_select(ed: &Editor, cx: &Context, ty: Ref) -> bool {
    (ed.is_scalar(ty) || ed.is_vector(ty)) && cx.features.computes_with(ed, ty)
}

/// What it costs to run an instruction that might not have run, or `None` if that is not allowed.
pub fn speculation_cost(ed: &Editor, cx: &Context, inst: Local) -> Option<u32> {
    use Op::*;
    let it = ed.inst(inst);
    let arg = |index| ed.resolve(it.arg(index));
    let ty = ed.type_of(inst);
    let is_plain = || ed.is_scalar(ty) || ed.is_vector(ty);
    match it.op {
        _ if ed.traits(inst).contains(Traits::NO_WRAP) => None,
        CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle | Bitcast
        | CopyObject | AccessChain | InBoundsAccessChain => {
            let is_cooperative = ed.op(ty) == TypeCooperativeMatrixKHR;
            (!is_cooperative).then_some(0)
        }
        Load if it.literals().is_empty() => is_always_readable(ed, cx, arg(0)).then_some(1),
        _ if it.effect != Effect::Pure || !is_plain() => None,
        // Division by zero, and of the least integer by -1, is undefined behaviour.
        UDiv | UMod | SDiv | SRem | SMod => {
            let all_ones = u64::MAX >> (64 - ed.width(ty)?.clamp(1, 64));
            ed.splat_bits(arg(1)).filter(|&bits| bits != 0 && bits != all_ones).map(|_| 2)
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

/// A descriptor may be left unbound where it is not accessed, so only these are safe to read.
fn is_always_readable(ed: &Editor, cx: &Context, pointer: Ref) -> bool {
    let Address { root, path } = Address::of(ed, pointer);
    let class = ed.storage_class(ed.type_of(root));
    let mut ty = ed.pointee(ed.type_of(root));
    let is_in_bounds = path.iter().all(|&index| {
        let index = ed.index_value(index).filter(|&index| Some(index) < ed.part_count(ty));
        index.inspect(|&index| ty = ed.part_type(ty, index)).is_some()
    });
    is_in_bounds
        && ed.op(root) == Op::Variable
        && matches!(class, Some(StorageClass::Input | StorageClass::PushConstant))
        && Region::of(ed, cx.features, root) == Region::ReadOnly
}
