//! Loop counters: `for (i = start; i < limit; i += step)`, with a constant step.

use crate::analysis::Loop;
use crate::grammar::Op;
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::Context;
use crate::passes::control::exit_tests;

pub struct Counter {
    pub phi: Local,
    pub start: Ref,
    pub step: u32,
    pub limit: Ref,
    pub is_signed: bool,
    /// The block that a trip enters if it passes the test, and in no other way.
    pub body: Option<Block>,
}

/// The 32-bit counters that every trip of the loop tests.
pub fn counters<'a>(
    ed: &'a Editor,
    cx: &'a Context,
    of: &'a Loop,
) -> impl Iterator<Item = Counter> + 'a {
    exit_tests(ed, cx, of).into_iter().filter_map(move |test| {
        let [condition, yes, no] = ed.defined_by(ed.terminator(test), Op::BranchConditional)?;
        let (is_signed, stay) = match ed.op(condition) {
            Op::SLessThan => (true, yes),
            Op::ULessThan => (false, yes),
            Op::SGreaterThanEqual => (true, no),
            Op::UGreaterThanEqual => (false, no),
            _ => return None,
        };
        let stay = stay.block().filter(|&stay| stay != of.merge)?;
        let (phi, limit) = (ed.arg(condition, 0).local()?, ed.arg(condition, 1));
        let (start, next) = phi_of_loop(ed, of, phi)?;
        let [_, step] = ed.defined_by(next, Op::IAdd).filter(|&[from, _]| from == phi)?;
        let is_plain = [condition, phi.into(), next].iter().all(|&it| ed.traits(it).is_empty());
        (is_plain && ed.width(ed.type_of(phi)) == Some(32)).then_some(())?;
        let body = (cx.cfg(ed).sole_predecessor(stay) == Some(test)).then_some(stay);
        Some(Counter { phi, start, step: ed.index_value(step)?, limit, is_signed, body })
    })
}

/// The first and the next value of a phi of the loop's header.
pub fn phi_of_loop(ed: &Editor, of: &Loop, phi: Local) -> Option<(Ref, Ref)> {
    (ed.op(phi) == Op::Phi && ed.block_of(phi) == Some(of.header)).then_some(())?;
    ed.incoming_from(phi, of.entry?).zip(ed.incoming_from(phi, of.latch))
}
