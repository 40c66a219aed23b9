//! Code sinking: what only one branch needs is computed in that branch.
//!
//! The walk is backwards, so an instruction's users have already sunk and it can follow them. Nothing
//! moves into or out of a loop. The operand of a derivative or subgroup operation stays, because the
//! neighbours that skip the branch are asked for it too.

use super::is_movable;
use crate::analysis::{Constructs, Dominators, Users};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local};
use crate::passes::Context;
use crate::passes::divergence::Divergence;

/// How far up the dominator tree one search goes, which keeps the pass linear in time.
const MOST_STEPS: usize = 64;

pub fn sink_code(ed: &mut Editor, cx: &Context) {
    let (dominators, constructs, users) =
        (cx.dominators(ed).snapshot(), cx.constructs(ed).snapshot(), cx.users(ed).snapshot());
    let (mut insts, mut divergence) = (Vec::new(), Divergence::default());
    for &block in dominators.preorder().iter().rev() {
        insts.extend(ed.insts_backwards(block));
        for inst in insts.drain(..) {
            if is_movable(ed, cx, inst)
                && let Some(meeting) = above_all_uses(ed, &dominators, &users, inst)
                && let Some(home) = deeper_home(ed, &dominators, &constructs, block, meeting)
                && divergence.is_indifferent(ed, cx, inst)
                && cx.may_rewrite()
            {
                let first = ed.after_phis(home);
                ed.move_before(inst, first);
            }
        }
    }
}

fn upwards(dominators: &Dominators, from: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(from), |&block| dominators.parent(block)).take(MOST_STEPS)
}

/// The lowest block that dominates every use, if the value may go there.
fn above_all_uses(
    ed: &Editor,
    dominators: &Dominators,
    users: &Users,
    value: Local,
) -> Option<Block> {
    let mut meeting = None;
    for &user in users.of_value(value) {
        let it = ed.local(user);
        if matches!(it.effect, Effect::Derivative | Effect::Subgroup) {
            return None;
        }
        let mut meet = |place: Block| {
            let mut above = upwards(dominators, meeting.unwrap_or(place));
            meeting = Some(above.find(|&block| dominators.dominates(block, place))?);
            Some(())
        };
        match it.op {
            // A phi uses its value at the end of the predecessor.
            Op::Phi if it.arg_count() <= 2 * MOST_STEPS => {
                let mut edges = ed.incoming(user).filter(|&(brought, _)| brought == value);
                edges.try_for_each(|(_, from)| meet(from))?;
            }
            Op::Phi => return None,
            _ => meet(ed.block_of(user)?)?,
        }
    }
    meeting
}

/// The lowest block from `meeting` up that is in the same loop as `from`, if it is nested deeper.
fn deeper_home(
    ed: &Editor,
    dominators: &Dominators,
    constructs: &Constructs,
    from: Block,
    meeting: Block,
) -> Option<Block> {
    let own_loop = constructs.loop_around(ed, from);
    let mut candidates = upwards(dominators, meeting).take_while(|&block| block != from);
    let home = candidates.find(|&block| constructs.loop_around(ed, block) == own_loop)?;
    let depth = constructs.nesting(from).depth + u32::from(ed.is_loop_header(from));
    (constructs.nesting(home).depth > depth && dominators.dominates(from, home)).then_some(home)
}
