//! Sparse conditional constant propagation, by Wegman and Zadeck's algorithm.
//!
//! It starts from the optimistic assumption that no block runs and every value is constant, so it
//! also finds the constants that go round a loop. Constants that it computes and then abandons stay
//! among the editor's new globals, and never reach the module. Branches are left for a later pass
//! to fold.

use bumpalo::collections::Vec as BumpVec;
use smallvec::SmallVec;

use super::Context;
use super::control::target_for;
use super::simplify::fold;
use crate::grammar::{Effect, Op};
use crate::hash::HashSet;
use crate::ir::{Block, Draft, Editor, Local, Ref, Table, View};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    Unseen,
    Constant(Ref),
    Varying,
}

impl Knowledge {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, known) | (known, Self::Unseen) => known,
            _ if self == other => self,
            _ => Self::Varying,
        }
    }
}

pub fn propagate_constants(ed: &mut Editor, cx: &Context) {
    let users = cx.users(ed).snapshot();
    let mut state = State {
        knowledge: ed.local_table(Knowledge::Unseen),
        runs: ed.block_table(false),
        edges: HashSet::default(),
        pending: BumpVec::new_in(cx.scratch),
    };
    for local in ed.parameters().iter().copied().chain(ed.variables()) {
        state.knowledge[local] = Knowledge::Varying;
    }
    state.reach(ed, Block::ENTRY);
    while let Some(inst) = state.pending.pop() {
        let Some(block) = ed.block_of(inst).filter(|&block| state.runs[block]) else { continue };
        if ed.inst(inst).effect == Effect::Terminator {
            state.follow_branch(ed, block);
        } else if state.knowledge[inst] != Knowledge::Varying {
            let learned = state.evaluate(ed, cx, block, inst).meet(state.knowledge[inst]);
            if std::mem::replace(&mut state.knowledge[inst], learned) != learned {
                state.pending.extend(users.of_value(inst));
            }
        }
    }
    for inst in ed.locals().collect::<Vec<_>>() {
        if let Knowledge::Constant(constant) = state.knowledge[inst] {
            ed.replace(inst, constant);
        }
    }
}

struct State<'a> {
    knowledge: Table<Local, Knowledge>,
    runs: Table<Block, bool>,
    edges: HashSet<(Block, Block)>,
    pending: BumpVec<'a, Local>,
}

impl State<'_> {
    fn of(&self, ed: &Editor, value: Ref) -> Knowledge {
        match value.local() {
            Some(local) => self.knowledge[local],
            None if ed.is_constant(value) || ed.op(value) == Op::ExtInstImport => {
                Knowledge::Constant(value)
            }
            None => Knowledge::Varying,
        }
    }

    fn reach(&mut self, ed: &Editor, block: Block) {
        if std::mem::replace(&mut self.runs[block], true) {
            self.pending
                .extend(ed.phis(block).filter(|&phi| self.knowledge[phi] != Knowledge::Varying));
        } else {
            self.pending.extend(ed.insts_backwards(block));
        }
    }

    fn follow_branch(&mut self, ed: &Editor, block: Block) {
        let terminator = ed.inst(ed.terminator(block));
        let only = match self.of(ed, terminator.arg(0)) {
            Knowledge::Unseen => return,
            Knowledge::Constant(constant) => {
                ed.scalar_bits(constant).and_then(|bits| target_for(ed, block, bits))
            }
            Knowledge::Varying => None,
        };
        for target in ed.targets(block).filter(|&target| only.is_none_or(|only| only == target)) {
            if self.edges.insert((block, target)) {
                self.reach(ed, target);
            }
        }
    }

    fn evaluate(&self, ed: &mut Editor, cx: &Context, block: Block, inst: Local) -> Knowledge {
        let it = ed.inst(inst);
        if it.op == Op::Phi {
            let running =
                ed.incoming(inst).filter(|&(_, from)| self.edges.contains(&(from, block)));
            return running
                .map(|(value, _)| self.of(ed, value))
                .fold(Knowledge::Unseen, Knowledge::meet);
        }
        if it.effect != Effect::Pure {
            return Knowledge::Varying;
        }
        let mut args = SmallVec::<[Ref; 4]>::new();
        for &arg in it.args() {
            match self.of(ed, arg) {
                Knowledge::Constant(constant) => args.push(constant),
                other => return other,
            }
        }
        let folded = fold(ed, cx, &Draft { args: &args, ..ed.draft(inst) });
        let constant =
            folded.and_then(|term| term.intern(ed)).filter(|&value| ed.is_constant(value));
        constant.map_or(Knowledge::Varying, Knowledge::Constant)
    }
}
