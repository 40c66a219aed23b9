//! Bounds checks, as `min(i, last)` or `i < length`, of an index that cannot be that large.

use super::counters::counters;
use crate::analysis::Dominators;
use crate::grammar::{Glsl, Op};
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Intern, Local, Ref, View};
use crate::passes::{Context, rule};

/// How many instructions deep an index is looked into.
const MOST_DEPTH: u32 = 4;

pub fn decide_bounds_checks(ed: &mut Editor, cx: &Context) {
    let may_check = ed.locals_where(|head| matches!(head.op, Op::ULessThan | Op::ExtInst));
    let checks: Vec<_> = may_check.filter_map(|inst| Some((inst, check(ed, inst)?))).collect();
    if checks.is_empty() {
        return;
    }
    let dominators = cx.dominators(ed).snapshot();
    let counters = counter_bounds(ed, cx);
    let holds = |&(inst, (index, last)): &(Local, (Ref, u32))| {
        let bounds = |block| Bounds { ed, dominators: &dominators, counters: &counters, block };
        ed.block_of(inst).is_some_and(|block| bounds(block).of(index, MOST_DEPTH) <= last)
    };
    let idle = checks.into_iter().filter(|it| holds(it) && cx.may_apply(rule::BOUNDS_CHECK));
    for (inst, (index, _)) in idle.collect::<Vec<_>>() {
        let value = if ed.op(inst) == Op::ULessThan { ed.boolean(true) } else { index };
        ed.replace(inst, value);
    }
}

/// The index that an instruction checks, and the greatest value that passes.
fn check(ed: &Editor, inst: Local) -> Option<(Ref, u32)> {
    let it = ed.local(inst);
    let (index, last) = match (it.op, it.operands()) {
        (Op::ULessThan, &[index, length]) => (index, ed.index_value(length)?.checked_sub(1)?),
        (_, &[a, b]) if it.glsl() == Some(Glsl::UMin) => {
            let (index, last) = if ed.is_constant(a) { (b, a) } else { (a, b) };
            (index, ed.index_value(last).filter(|_| ed.type_of(index) == ed.type_of(inst))?)
        }
        _ => return None,
    };
    (is_word(ed, index) && ed.traits(inst).is_empty()).then_some((index, last))
}

fn is_word(ed: &Editor, value: Ref) -> bool {
    let ty = ed.type_of(value);
    ed.op(ty) == Op::TypeInt && ed.width(ty) == Some(32)
}

/// For each counter with a constant limit, the loop's body and the greatest value that enters it.
fn counter_bounds(ed: &Editor, cx: &Context) -> HashMap<Local, (Block, u32)> {
    let loops = cx.loops(ed);
    let bounds = loops.iter().flat_map(|of| counters(ed, cx, of)).filter_map(|it| {
        let last = ed.index_value(it.limit)?.checked_sub(1)?;
        let is_natural = |number: u32| i32::try_from(number).is_ok();
        let stays_natural = || {
            Some(is_natural(ed.index_value(it.start)?) && is_natural(last.checked_add(it.step)?))
        };
        (!it.is_signed || stays_natural()?).then_some((it.phi, (it.body?, last)))
    });
    bounds.collect()
}

struct Bounds<'a> {
    ed: &'a Editor<'a>,
    dominators: &'a Dominators,
    counters: &'a HashMap<Local, (Block, u32)>,
    block: Block,
}

impl Bounds<'_> {
    /// The greatest value that a 32-bit integer can have in the block, read as unsigned.
    fn of(&self, value: Ref, depth: u32) -> u32 {
        self.known(value, depth).unwrap_or(u32::MAX)
    }

    fn known(&self, value: Ref, depth: u32) -> Option<u32> {
        let ed = self.ed;
        (is_word(ed, value) && ed.traits(value).is_empty()).then_some(())?;
        let Some(inst) = value.local() else { return ed.index_value(value) };
        let (it, depth) = (ed.local(inst), depth.checked_sub(1)?);
        let of = |operand| self.of(operand, depth);
        match (it.op, it.operands()) {
            (Op::Phi, _) => {
                let &(body, last) = self.counters.get(&inst)?;
                // What was computed from the counter before the test belongs to the same trip.
                self.dominators.dominates(body, self.block).then_some(last)
            }
            (Op::Bitcast, &[a]) => Some(of(a)),
            (Op::BitwiseAnd, &[a, b]) => Some(of(a).min(of(b))),
            (Op::Select, &[_, a, b]) => Some(of(a).max(of(b))),
            (Op::IAdd, &[a, b]) => of(a).checked_add(of(b)),
            (Op::IMul, &[a, b]) => of(a).checked_mul(of(b)),
            (Op::UDiv, &[a, b]) => of(a).checked_div(ed.index_value(b)?),
            (Op::UMod, &[_, b]) => ed.index_value(b)?.checked_sub(1),
            (Op::ShiftRightLogical, &[a, b]) => of(a).checked_shr(ed.index_value(b)?),
            (Op::ShiftLeftLogical, &[a, b]) => {
                of(a).checked_mul(1u32.checked_shl(ed.index_value(b)?)?)
            }
            (_, &[a, b]) if it.glsl() == Some(Glsl::UMin) => Some(of(a).min(of(b))),
            _ => None,
        }
    }
}
