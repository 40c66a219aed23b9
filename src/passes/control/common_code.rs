//! Code that both arms of a selection have.
//!
//! What both compute, in their first blocks, moves up to the header. A store to one place that ends
//! both moves down to the merge. Every path still does just what it did, so nothing is speculated.
//! But the invocations of both arms now do it together, so an index that had to be uniform in each
//! arm must be uniform across them.

use smallvec::SmallVec;

use crate::analysis::{Cfg, Region, root_of};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Draft, Editor, Local, View};
use crate::passes::divergence::Divergence;
use crate::passes::motion::is_timeless;
use crate::passes::{Context, precision, rule};

/// How far into each arm to look.
const MOST_CANDIDATES: usize = 32;

pub fn hoist_common_code(ed: &mut Editor, cx: &Context) {
    if ed.is_one_block() {
        return;
    }
    let (cfg, divergence) = (cx.cfg(ed).snapshot(), &mut Divergence::default());
    // Inner selections first, so that what they give up can move on.
    for &header in cfg.order().iter().rev().filter(|&&header| cfg.is_reachable(header)) {
        let Some(merge) = ed.merge(header).filter(|merge| !merge.is_loop()) else { continue };
        let &[(yes, _), (no, _)] = cfg.successors(header) else { continue };
        let is_arm = |arm| arm != merge.block && cfg.sole_predecessor(arm) == Some(header);
        if is_arm(yes) && is_arm(no) {
            hoist(ed, cx, divergence, header, [yes, no]);
            sink_stores(ed, cx, divergence, &cfg, header, merge.block);
        }
    }
}

fn hoist(
    ed: &mut Editor,
    cx: &Context,
    divergence: &mut Divergence,
    header: Block,
    [first, second]: [Block; 2],
) {
    // Past a barrier, call or demote, even a read-only load may not be safe to do early.
    let leading = |ed: &Editor, arm| -> SmallVec<[Local; MOST_CANDIDATES]> {
        let insts = ed.insts(arm).take_while(|&inst| ed.head(inst).effect < Effect::Anything);
        insts.take(MOST_CANDIDATES).collect()
    };
    let others = leading(ed, second);
    for inst in leading(ed, first) {
        if ed.local(inst).resolved_args().any(|arg| ed.block_of(arg) == Some(first)) {
            continue;
        }
        let is_twin = |&other: &Local| {
            let (own, it) = (ed.local(inst), ed.local(other));
            ed.is_live(other)
                && (it.op, it.decorations, ed.type_of(other))
                    == (own.op, own.decorations, ed.type_of(inst))
                && it.resolved_args().eq(own.resolved_args())
                && it.literals() == own.literals()
        };
        if let Some(twin) = others.iter().copied().find(is_twin)
            && is_timeless(ed, cx, inst)
            && divergence.is_indifferent(ed, cx, inst)
            && cx.may_apply(rule::COMMON_VALUE)
        {
            let branch = ed.terminator(header);
            let location = ed.location(branch);
            ed.move_before(inst, branch);
            // It now stands for two lines, so it belongs to the selection itself.
            ed.set_location(inst, location);
            ed.replace(twin, inst);
        }
    }
}

/// Two stores become a phi and one store, which lets the selection become a select.
fn sink_stores(
    ed: &mut Editor,
    cx: &Context,
    divergence: &mut Divergence,
    cfg: &Cfg,
    header: Block,
    merge: Block,
) {
    let &[first, second] = cfg.predecessors(merge) else { return };
    let last_store = |ed: &Editor, arm| {
        ed.sole_target(arm).filter(|_| cfg.is_reachable(arm) && !ed.is_loop_header(merge))?;
        let store = ed.insts_backwards(arm).nth(1).filter(|&inst| ed.literals(inst).is_empty())?;
        ed.defined_by(store, Op::Store).map(|args| (store, args))
    };
    while let Some((a, [pointer, a_value])) = last_store(ed, first)
        && let Some((b, [other_pointer, b_value])) = last_store(ed, second)
        && pointer == other_pointer
        && ed.type_of(a_value) == ed.type_of(b_value)
        && cx.features.can_choose(ed, ed.type_of(a_value))
        && Region::of(ed, cx.features, root_of(ed, pointer)) != Region::Unknown
        && divergence.is_indifferent(ed, cx, a)
        && !(ed.is_special_conversion(a_value) || ed.is_special_conversion(b_value))
        && cx.may_apply(rule::COMMON_STORE)
    {
        let (ty, args) = (ed.type_of(a_value), [a_value, first.into(), b_value, second.into()]);
        let decorations = precision::of_stored_choice(ed, root_of(ed, pointer), [a_value, b_value]);
        let value = ed.add_phi(merge, Draft::new(Op::Phi, ty, &args).decorated(decorations));
        let anchor = ed.after_phis(merge);
        let location = ed.location(ed.terminator(header));
        ed.move_before(a, anchor);
        ed.set_location(a, location);
        ed.set_args(a, &[pointer, value.into()]);
        ed.remove(b);
    }
}
