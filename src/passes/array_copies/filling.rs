//! The stores that fill a variable: together they write each of its parts once, before any is read.

use smallvec::SmallVec;

use super::Order;
use crate::analysis::{Address, Loop};
use crate::grammar::Op;
use crate::grammar::limits::MAX_OPERANDS;
use crate::ir::{Block, Editor, Intern, Local, Ref, Type, View};
use crate::passes::Context;
use crate::passes::control::{Trips, count_trips};
use crate::sort::Sort;

/// The longest loop that is recognized as going over all elements.
const MOST_TRIPS: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    At(u32),
    /// The index is the counter of a loop over all elements.
    Each,
}

/// One store, with the loops that repeat it for each element.
pub struct Piece {
    pub value: Ref,
    pub indices: SmallVec<[Ref; 6]>,
    steps: SmallVec<[Step; 4]>,
    /// The instructions at which it begins, and by which it is complete.
    pub start: Local,
    end: Local,
}

pub struct Filling {
    ty: Type,
    /// Sorted by their steps.
    pub pieces: Vec<Piece>,
    /// Whether each load is sure to come after all pieces.
    pub precedes_loads: bool,
    /// Whether the variable holds something before it is filled.
    overwrites: bool,
}

impl Filling {
    pub fn of(
        ed: &Editor,
        cx: &Context,
        order: &Order,
        variable: Local,
        stores: &[Local],
        loads: &[Local],
    ) -> Option<Self> {
        let ty = ed.pointee(ed.type_of(variable));
        let pieces = stores.iter().map(|&store| Piece::of(ed, cx, order, ty, store));
        let mut pieces: Vec<Piece> = pieces.collect::<Option<_>>()?;
        pieces.stable_sort_by_key(|piece| order.position(piece.end));
        let last = pieces.last()?.end;
        let precedes_loads =
            pieces.windows(2).all(|pair| order.dominates(ed, pair[0].end, pair[1].end))
                && loads.iter().all(|&load| order.dominates(ed, last, load));

        // Some front ends clear every variable first.
        let (first, rest) = pieces.split_first()?;
        let is_cleared = first.steps.is_empty()
            && !rest.is_empty()
            && rest.iter().all(|piece| order.dominates(ed, first.end, piece.start));
        if is_cleared {
            pieces.remove(0);
        }
        pieces.stable_sort_by(|a, b| a.steps.cmp(&b.steps));
        let overwrites = is_cleared || !ed.args(variable).is_empty();
        is_partition(ed, ty, &pieces, 0).then_some(Self { ty, pieces, precedes_loads, overwrites })
    }

    /// Where the first piece begins.
    pub fn start(&self, order: &Order) -> Option<Local> {
        self.pieces.iter().map(|piece| piece.start).min_by_key(|&start| order.position(start))
    }

    /// The constant that the variable may as well hold from the start.
    pub fn constant(&self, ed: &mut Editor) -> Option<Ref> {
        let is_constant = |it: &Piece| ed.is_constant(it.value) && !it.steps.contains(&Step::Each);
        let can_start_so = self.precedes_loads || !self.overwrites;
        (can_start_so && self.pieces.len() <= MAX_OPERANDS && self.pieces.iter().all(is_constant))
            .then(|| assemble(ed, self.ty, &self.pieces, 0))
    }
}

/// The pieces by their step at `level`, which all of them have.
fn groups(pieces: &[Piece], level: usize) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(move |a, b| a.steps[level] == b.steps[level])
}

/// Whether the pieces, whose first `level` steps lead to a `ty`, write each of its parts just once.
fn is_partition(ed: &Editor, ty: Type, pieces: &[Piece], level: usize) -> bool {
    let is_part = |group, index| is_partition(ed, ed.part_type(ty, index), group, level + 1);
    match pieces[0].steps.get(level) {
        None => pieces.len() == 1,
        Some(Step::Each) => is_part(pieces, 0),
        Some(Step::At(_)) => {
            let is_next = |(group, index): (_, u32)| {
                let first: &Piece = <[Piece]>::first(group).expect("no group is empty");
                first.steps[level] == Step::At(index) && is_part(group, index)
            };
            ed.part_count(ty) == Some(groups(pieces, level).count() as u32)
                && groups(pieces, level).zip(0..).all(is_next)
        }
    }
}

fn assemble(ed: &mut Editor, ty: Type, pieces: &[Piece], level: usize) -> Ref {
    if pieces[0].steps.len() == level {
        return pieces[0].value;
    }
    let part = |(group, index)| assemble(ed, ed.part_type(ty, index), group, level + 1);
    let parts: Vec<Ref> = groups(pieces, level).zip(0..).map(part).collect();
    ed.composite(ty, &parts)
}

impl Piece {
    fn of(ed: &Editor, cx: &Context, order: &Order, mut ty: Type, store: Local) -> Option<Self> {
        let indices = Address::of(ed, ed.arg(store, 0)).path;
        let (mut steps, mut counters) = (SmallVec::new(), SmallVec::<[(Local, u32); 2]>::new());
        for &index in &indices {
            let literal = ed.index_value(index);
            if literal.is_none() {
                (ed.op(ty) != Op::TypeStruct).then_some(())?;
                counters.push((index.local()?, ed.part_count(ty)?));
            }
            steps.push(literal.map_or(Step::Each, Step::At));
            ty = ed.part_type(ty, literal.unwrap_or(0));
        }

        let (mut start, mut end, mut block) = (store, store, ed.block_of(store)?);
        let mut around = order.loops_around(block);
        while !counters.is_empty() {
            let of = around.next().filter(|_| cx.features.is_shader())?;
            let own = counters.iter().position(|&(it, _)| ed.block_of(it) == Some(of.header))?;
            let (counter, count) = counters.swap_remove(own);
            (counts_from_zero(ed, of, counter) && runs(ed, cx, order, of, block, count)?)
                .then_some(())?;
            (start, end, block) = (ed.terminator(of.entry?), ed.after_phis(of.merge), of.merge);
        }
        Some(Self { value: ed.arg(store, 1), indices, steps, start, end })
    }
}

fn counts_from_zero(ed: &Editor, of: &Loop, counter: Local) -> bool {
    let is_one = |value| ed.scalar_bits(value) == Some(1);
    let is_step = |[a, b]: [Ref; 2]| (a == counter && is_one(b)) || (b == counter && is_one(a));
    ed.op(counter) == Op::Phi
        && ed.width(ed.type_of(counter)) >= Some(16)
        && ed.incoming(counter).all(|(value, from)| match from == of.latch {
            true => ed.defined_by(ed.resolve(value), Op::IAdd).is_some_and(is_step),
            false => ed.scalar_bits(ed.resolve(value)) == Some(0),
        })
}

/// Whether the loop runs the block exactly `count` times before it is left.
fn runs(
    ed: &Editor,
    cx: &Context,
    order: &Order,
    of: &Loop,
    block: Block,
    count: u32,
) -> Option<bool> {
    let (test, Trips::Exactly(passes)) = count_trips(ed, cx, of, count.min(MOST_TRIPS))? else {
        return None;
    };
    let dominators = &order.dominators;
    Some(
        order.cfg.sole_predecessor(of.merge) == Some(test)
            && dominators.dominates(block, of.latch)
            && passes + u32::from(dominators.dominates(block, test)) == count,
    )
}
