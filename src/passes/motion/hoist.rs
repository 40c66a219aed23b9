//! Loop-invariant code motion.
//!
//! An instruction whose operands are all at hand before its loop moves to the block that enters the
//! loop, and on out of the loops around that. Blocks are visited in order, so its operands have
//! already gone as far as they can.
//!
//! It then runs even if its own block would not have. So it must be harmless to speculate, unless
//! the loop's first trip is sure to reach it; only then may it read a descriptor or divide.
//!
//! A hoisted value holds its registers through the whole loop, and a GPU runs fewer invocations at
//! once when each needs more of them. So each loop has a budget of registers.

use super::is_movable;
use crate::analysis::{Cfg, Dominators, Loop, Pressure};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, OperandTable, Ref, Table, View};
use crate::passes::Context;
use crate::passes::control::{Trips, can_speculate, count_by};

/// How many loops one instruction may leave, which keeps a deep nest linear in time.
const MOST_LOOPS: usize = 16;

/// With up to this many registers for each invocation, GPUs still run enough of them at once.
const FREE_REGISTERS: u32 = 64;

/// Where the invariant code of a block can go.
#[derive(Clone, Copy)]
struct WayOut {
    header: Block,
    /// The block that enters the loop.
    entry: Block,
    /// Whether the block runs whenever `entry` does, and among the same invocations.
    is_sure: bool,
}

pub fn hoist_invariants(ed: &mut Editor, cx: &Context) {
    // A kernel's merges are only hints, and tell nothing of what a trip is sure to run.
    if !cx.features.is_shader() || !ed.blocks().any(|block| ed.is_loop_header(block)) {
        return;
    }
    let (ways_out, dominators) = (find_ways_out(ed, cx), cx.dominators(ed).snapshot());
    let mut budget = None;
    for &block in dominators.preorder().iter().filter(|&&block| ways_out[block].is_some()) {
        let mut cursor = ed.cursor(block);
        while let Some(inst) = cursor.next(ed) {
            let mut home = block;
            for _ in 0..MOST_LOOPS {
                let way = ways_out[home].filter(|&way| can_take(ed, cx, &dominators, inst, way));
                let Some(way) = way else { break };
                if !budget.get_or_insert_with(|| Budget::of(ed, cx)).spend(ed, inst, way.header) {
                    break;
                }
                home = way.entry;
            }
            if let Some(budget) = budget.as_mut().filter(|_| home != block) {
                budget.release_operands(ed, inst);
                let branch = ed.terminator(home);
                ed.move_before(inst, branch);
            }
        }
    }
}

/// The registers that each loop can still give to hoisted values.
struct Budget {
    pressure: Pressure,
    spare: Table<Block, u32>,
    /// How many uses of each value have not been hoisted.
    uses: OperandTable<Local, u32>,
}

impl Budget {
    /// A function gets the registers that its busiest place needs, so any other may use as many.
    fn of(ed: &mut Editor, cx: &Context) -> Self {
        let uses = ed.resolve_uses().use_counts();
        let cfg = cx.cfg(ed);
        let pressure = Pressure::of(ed, &cfg, &cx.constructs(ed));
        let limit = pressure.peak(cfg.order()).max(FREE_REGISTERS);
        let mut spare = ed.block_table(0);
        for found in cx.loops(ed).iter().filter(|found| (found.depth as usize) < MOST_LOOPS) {
            spare[found.header] = limit - pressure.peak(found.blocks(&cfg));
        }
        Self { pressure, spare, uses }
    }

    /// Pays for the instruction to leave a loop, if that is affordable. The operands that nothing
    /// else uses give their registers back.
    fn spend(&mut self, ed: &Editor, inst: Local, header: Block) -> bool {
        let operands = ed.args(inst).iter().copied().filter(|&arg| self.uses[arg] == 1);
        let freed: u32 =
            operands.filter_map(Ref::local).map(|it| self.pressure.registers(it)).sum();
        let left = (self.spare[header] + freed).checked_sub(self.pressure.registers(inst));
        left.inspect(|&left| self.spare[header] = left).is_some()
    }

    fn release_operands(&mut self, ed: &Editor, inst: Local) {
        ed.args(inst).iter().for_each(|&arg| self.uses[arg] = self.uses[arg].saturating_sub(1));
    }
}

fn can_take(ed: &Editor, cx: &Context, dominators: &Dominators, inst: Local, way: WayOut) -> bool {
    let mut homes = ed.args(inst).iter().filter_map(|&arg| ed.block_of(arg));
    homes.all(|home| dominators.dominates(home, way.entry))
        && is_movable(ed, cx, inst)
        && (way.is_sure || can_speculate(ed, cx, inst))
}

fn find_ways_out(ed: &Editor, cx: &Context) -> Table<Block, Option<WayOut>> {
    let (cfg, constructs, dominators) = (cx.cfg(ed), cx.constructs(ed), cx.dominators(ed));
    let (mut entries, mut is_sure) = (ed.block_table(None), ed.block_table(false));
    // A loop that never repeats has nothing to gain.
    for found in cx.loops(ed).iter().filter(|found| cfg.is_reachable(found.latch)) {
        // The entry may be the way out of the loop before, and run on each of its trips.
        let outer = constructs.nesting(found.header).inner_loop;
        let entry = found.entry.filter(|&entry| constructs.loop_around(ed, entry) == outer);
        entries[found.header] = entry;
        if entry.and_then(|entry| ed.sole_target(entry)).is_some() {
            mark_first_trip(ed, cx, &cfg, found, &mut is_sure);
        }
    }
    let mut ways_out = ed.block_table(None);
    for &block in cfg.order() {
        ways_out[block] = constructs.loop_around(ed, block).and_then(|header| {
            let entry = entries[header].filter(|&entry| dominators.dominates(entry, block))?;
            Some(WayOut { header, entry, is_sure: is_sure[block] })
        });
    }
    ways_out
}

/// Marks the blocks that no branch of the first trip can go past, up to the first inner loop.
fn mark_first_trip(
    ed: &Editor,
    cx: &Context,
    cfg: &Cfg,
    of: &Loop,
    is_sure: &mut Table<Block, bool>,
) {
    let (constructs, mut furthest_target) = (cx.constructs(ed), 0);
    for &block in of.blocks(cfg) {
        let may_not_return = |inst| ed.local(inst).effect == Effect::Anything;
        if (block != of.header && ed.is_loop_header(block))
            || furthest_target >= cfg.rank(of.merge)
            || ed.insts(block).any(may_not_return)
        {
            return;
        }
        // Invocations that fall through to a case need not meet those that chose it.
        let is_converged = block == of.header || constructs.parent(block) == Some(of.header);
        is_sure[block] = is_converged && furthest_target <= cfg.rank(block);
        let terminator = ed.op(ed.terminator(block));
        if !terminator.is_branch() || block == of.latch {
            return;
        }
        let stays = terminator == Op::BranchConditional
            && ed.targets(block).filter(|&target| target == of.merge).count() == 1
            && matches!(count_by(ed, cx, of, block, 0), Some(Trips::MoreThanAsked));
        let taken = ed.targets(block).filter(|&target| !stays || target != of.merge);
        furthest_target = taken.map(|target| cfg.rank(target)).fold(furthest_target, u32::max);
    }
}
