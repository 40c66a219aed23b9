//! If-conversion: runs both arms of a small selection, and turns its phis into selects.
//!
//! Only what is cheap and cannot fault is speculated, and never a derivative, a sample or a
//! subgroup operation. An arm may well compute poison where it was not taken, since a select stops
//! the poison of the value that it does not choose, as a phi does. `DontFlatten` is honoured.

use smallvec::SmallVec;

use super::{absorb, can_speculate, phis_of, remove_unreachable};
use crate::analysis::{Cfg, cost};
use crate::grammar::spirv::SelectionControl;
use crate::grammar::{Op, Version};
use crate::ir::{Block, Draft, Editor, Intern, Local, Ref, View};
use crate::passes::divergence::Divergence;
use crate::passes::{Context, debug_info};

/// What the arms and the selects may cost together, which is about what the branch costs a GPU. One
/// that may diverge must save and restore the set of active invocations, and may run both arms anyway.
const BUDGET: u32 = 12;
/// A uniform branch is a test and a jump, and always spares an arm.
const UNIFORM_BUDGET: u32 = 8;
const BUDGET_WHEN_ASKED: u32 = 256;
/// A select of a longer vector costs more than the branch.
const MOST_LANES: u32 = 16;

pub fn convert_ifs(ed: &mut Editor, cx: &Context) {
    if ed.is_one_block() {
        return;
    }
    remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let mut divergence = Divergence::default();
    // By merge block, so that an inner selection has become straight code before the outer is seen.
    for &merge in cfg.order() {
        let header = constructs.merge_of(merge).and_then(|header| ed.resolve(header).block());
        if let Some(diamond) = header.and_then(|header| Diamond::at(ed, &cfg, header))
            && diamond.obstacle(ed, cx, &mut divergence).is_none()
            && cx.may_rewrite()
        {
            diamond.flatten(ed, cx);
        }
    }
}

/// Why a selection keeps its branch.
#[derive(Clone, Copy)]
pub enum Unflattened {
    /// Its arms are not single blocks that lead to its merge.
    NoDiamond,
    DontFlatten,
    CannotSpeculate(Local),
    CannotSelect(Local),
    /// The flattened code would take more operations than this.
    OverBudget(u32),
}

/// Why the pass would leave the selection with this header, or `None` if it would flatten it.
pub fn why_unflattened(ed: &Editor, cx: &Context, header: Block) -> Option<Unflattened> {
    match Diamond::at(ed, &cx.cfg(ed), header) {
        Some(diamond) => diamond.obstacle(ed, cx, &mut Divergence::default()),
        None => Some(Unflattened::NoDiamond),
    }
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
        let side = |target: Ref| match target.block()? {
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
        is_closed.then_some(Self { header, condition, sides, merge: merge.block, control })
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.header)
    }

    fn obstacle(
        &self,
        ed: &Editor,
        cx: &Context,
        divergence: &mut Divergence,
    ) -> Option<Unflattened> {
        match self.control {
            SelectionControl::FLATTEN => self.cost_within(ed, cx, BUDGET_WHEN_ASKED).err(),
            SelectionControl::NONE => match self.cost_within(ed, cx, BUDGET) {
                Ok(cost) if cost <= UNIFORM_BUDGET || self.may_diverge(ed, cx, divergence) => None,
                Ok(_) => Some(Unflattened::OverBudget(UNIFORM_BUDGET)),
                Err(why) => Some(why),
            },
            _ => Some(Unflattened::DontFlatten),
        }
    }

    /// A branch on a specialization constant costs nothing, since the driver decides it.
    fn may_diverge(&self, ed: &Editor, cx: &Context, divergence: &mut Divergence) -> bool {
        self.condition.local().is_some_and(|condition| !divergence.is_uniform(ed, cx, condition))
    }

    /// What the flattened code would cost, if it can be made and fits the budget.
    fn cost_within(&self, ed: &Editor, cx: &Context, budget: u32) -> Result<u32, Unflattened> {
        use Unflattened::*;
        let code =
            self.arms().flat_map(|arm| ed.insts(arm).filter(move |&i| i != ed.terminator(arm)));
        let arms = code.map(|inst| {
            can_speculate(ed, cx, inst)
                .then(|| cost::operations(ed, inst))
                .ok_or(CannotSpeculate(inst))
        });
        let selects = ed.phis(self.merge).map(|phi| {
            let ty = ed.type_of(phi);
            condition_lanes(ed, cx, ty).map(|_| cost::scalars(ed, ty)).ok_or(CannotSelect(phi))
        });
        arms.chain(selects).try_fold(0, |sum, cost| {
            Some(sum + cost?).filter(|&sum| sum <= budget).ok_or(OverBudget(budget))
        })
    }

    fn flatten(&self, ed: &mut Editor, cx: &Context) {
        let branch = ed.terminator(self.header);
        for arm in self.arms() {
            let mut cursor = ed.cursor(arm);
            while let Some(inst) = cursor.next(ed).filter(|&inst| inst != ed.terminator(arm)) {
                ed.move_before(inst, branch);
            }
            debug_info::forget_values_in(ed, arm, branch);
        }
        let mut splats = SmallVec::<[(u32, Ref); 2]>::new();
        for phi in phis_of(ed, self.merge) {
            let [yes, no] = self.sides.map(|side| ed.incoming_from(phi, side).unwrap_or_default());
            let (ty, decorations) = (ed.type_of(phi), ed.inst(phi).decorations);
            let lanes = condition_lanes(ed, cx, ty).expect("the phi can be a select");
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

fn splat_condition(ed: &mut Editor, anchor: Local, condition: Ref, lanes: u32) -> Ref {
    if lanes == 1 {
        return condition;
    }
    let bool_type = ed.bool_type();
    let ty = ed.vector_type(bool_type, lanes);
    let parts = SmallVec::<[Ref; 4]>::from_elem(condition, lanes as usize);
    ed.insert_before(anchor, Draft::new(Op::CompositeConstruct, ty, &parts)).into()
}

/// How many conditions a select of this type needs, if there can be one. Before SPIR-V 1.4, that is
/// one for each lane.
fn condition_lanes(ed: &Editor, cx: &Context, ty: Ref) -> Option<u32> {
    let lanes = ed.lanes(ty).filter(|_| cx.features.computes_with(ed, ty))?;
    let is_short = lanes <= MOST_LANES;
    is_short.then_some(if cx.features.version < Version::v1(4) { lanes } else { 1 })
}
