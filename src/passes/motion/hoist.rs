//! Loop-invariant code motion.
//!
//! An instruction whose operands are all at hand before its loop moves to the block that enters the
//! loop, and on out of the loops around that. Blocks are visited in order, so its operands have
//! already gone as far as they can.
//!
//! It then runs even if its own block would not have. So it must be harmless to speculate, unless
//! the loop's first trip is sure to reach it; only then may it read a descriptor or divide.
//!
//! It also stays if the loop cannot afford the registers to hold it (`pressure`).

use super::is_movable;
use super::pressure::Held;
use crate::analysis::{Cfg, Dominators, Loop};
use crate::grammar::{Effect, Op};
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Local, Table, View};
use crate::passes::Context;
use crate::passes::control::{Trips, can_speculate, count_by};

/// How many loops one instruction may leave, which keeps a deep nest linear in time.
const MOST_LOOPS: usize = 16;

/// Nothing leaves a loop that is nested deeper, since each loop's blocks are walked to weigh it.
const MOST_DEPTH: u32 = 32;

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
    let (cfg, uses) = (cx.cfg(ed).snapshot(), ed.resolve_uses().use_counts());
    let mut held: HashMap<Block, Held> = HashMap::default();
    for &block in dominators.preorder().iter().filter(|&&block| ways_out[block].is_some()) {
        let mut cursor = ed.cursor(block);
        while let Some(inst) = cursor.next(ed) {
            let mut further = |from: Block| {
                let way = ways_out[from].filter(|&way| can_take(ed, cx, &dominators, inst, way))?;
                let held = held.entry(way.header).or_insert_with(|| Held::by(ed, &cfg, way.header));
                held.admit(ed, inst, uses[inst]).then_some(way.entry)
            };
            let mut home = block;
            for _ in 0..MOST_LOOPS {
                let Some(next) = further(home) else { break };
                home = next;
            }
            if home != block && cx.may_rewrite() {
                let branch = ed.terminator(home);
                ed.move_before(inst, branch);
            }
        }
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
    for found in cx
        .loops(ed)
        .iter()
        .filter(|found| cfg.is_reachable(found.latch) && found.depth < MOST_DEPTH)
    {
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
