//! Copies a loop's body, trip after trip, and keeps the values that leave the loop in order.

use smallvec::SmallVec;

use crate::analysis::{Cfg, Loop};
use crate::grammar::Op;
use crate::ir::{Block, Decorations, Draft, Editor, Function, Intern, Local, Merge, Origin, Ref};
use crate::ir::{Renaming, Table, Traits, View};
use crate::passes::Context;
use crate::passes::control::phis_of;

/// Each value that is used after a loop, and those users.
pub type LiveOut = Vec<(Local, Vec<Local>)>;

/// The latest copy of each of the loop's instructions and blocks.
pub struct Copies {
    pub values: Renaming<Local>,
    pub blocks: Table<Block, Option<Block>>,
}

impl Copies {
    pub fn new(f: &Function) -> Self {
        Self { values: f.identity_renaming(), blocks: f.block_table(None) }
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(block).copied().flatten().unwrap_or(block)
    }

    pub fn of(&self, original: Ref) -> Ref {
        original.block().map_or(self.values.of(original), |block| self.block(block).into())
    }
}

/// A loop whose body can be copied.
pub struct Body {
    of: Loop,
    /// Each copy is then a one-case switch that merges at its continue target.
    pub has_continues: bool,
    /// Each copy is then a one-trip loop instead, which no break of the original can leave.
    pub continues_from_switch: bool,
}

impl Body {
    /// `test` is the exit test that decides the trip count.
    pub fn of(ed: &Editor, cx: &Context, of: &Loop, test: Option<Block>) -> Option<Self> {
        let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
        let is_top_level =
            |block| block == of.header || constructs.parent(block) == Some(of.header);
        let continues =
            cfg.predecessors(of.continue_target).iter().filter(|_| of.continue_target != of.header);
        let is_plain_end = |&from: &Block| {
            is_top_level(from) && (Some(from) == test || cfg.successors(from).len() == 1)
        };
        let has_continues = continues.clone().count() > 1 || !continues.clone().all(is_plain_end);
        let crosses_switch = |&from: &Block| {
            from != of.header && constructs.nesting(from).breakable != Some(of.header)
        };
        let header_forks =
            cfg.successors(of.header).iter().filter(|&&(to, _)| to != of.merge).count() > 1;
        let continues_from_switch = has_continues && continues.clone().any(crosses_switch);
        (!header_forks).then_some(Self { of: *of, has_continues, continues_from_switch })
    }

    /// Gives the header's phis their values for the trip that begins in `start`.
    pub fn enter_trip(&self, ed: &mut Editor, copies: &mut Copies, start: Block, from_latch: bool) {
        let phis = phis_of(ed, self.of.header);
        let values = phis.iter().map(|&phi| {
            let entry = ed.incoming(phi).find(|&(_, from)| (from == self.of.latch) == from_latch);
            copies.of(entry.map_or(Ref::NONE, |(value, _)| value))
        });
        let values: SmallVec<[Ref; 8]> = values.collect();
        for (&phi, value) in phis.iter().zip(values) {
            copies.values.set(phi, in_place_of(ed, phi, value, start));
        }
    }

    /// Makes a copy of an exit test stay in the loop.
    pub fn pass_test(&self, ed: &mut Editor, test: Block) {
        let onward = ed.targets(test).find(|&target| target != self.of.merge);
        ed.set_branch(test, onward.unwrap_or(self.of.merge));
    }

    /// Copies `blocks`, starting in `start`. The back edge leads to `next`.
    pub fn copy_trip(
        &self,
        ed: &mut Editor,
        blocks: &[Block],
        copies: &mut Copies,
        start: Block,
        next: Block,
    ) {
        let Loop { header, continue_target, .. } = self.of;
        let is_wrapped = self.has_continues && blocks.contains(&continue_target);
        for &block in blocks {
            let copy = if block == header && !is_wrapped { start } else { ed.add_block(0) };
            copies.blocks[block] = Some(copy);
        }
        if is_wrapped && self.continues_from_switch {
            let (stub, location) = (ed.add_block(0), ed.location(ed.terminator(header)));
            ed.append_branch(start, copies.block(header), location);
            ed.append_branch(stub, start, location);
            ed.set_merge(start, Some(Merge::of_loop(copies.block(continue_target), stub)));
        } else if is_wrapped {
            let args = [ed.uint(0), copies.block(header).into()];
            let origin = Origin { id: 0, location: ed.location(ed.terminator(header)) };
            ed.append(start, Draft::untyped(Op::Switch, &args), origin);
            ed.set_merge(start, Some(Merge::selection(copies.block(continue_target))));
        }

        let mut inner_phis = SmallVec::<[Local; 8]>::new();
        for &block in blocks {
            let into = copies.block(block);
            let mut cursor = ed.cursor_with_debug(block);
            while let Some(inst) = cursor.next(ed) {
                let is_phi = ed.op(inst) == Op::Phi;
                let names_blocks = is_phi || inst == ed.terminator(block);
                if !names_blocks && let Some(copy) = ed.try_append_copy(into, inst, &copies.values)
                {
                    let location = ed.location(inst);
                    ed.set_location(copy, location);
                    copies.values.set(inst, copy);
                    continue;
                }
                if is_phi && block == header {
                    continue;
                }
                let origin = ed.origin(inst);
                let copy = ed.with_copy(inst, |ed, draft| ed.append(into, draft, origin));
                if is_phi {
                    inner_phis.push(copy);
                } else {
                    ed.map_args(
                        copy,
                        |arg| if arg == header { next.into() } else { copies.of(arg) },
                    );
                }
                copies.values.set(inst, copy);
            }
            let own = ed.merge(block).filter(|_| block != header);
            ed.set_merge(into, own.map(|own| own.map_blocks(|named| copies.block(named))));
        }
        inner_phis.into_iter().for_each(|phi| ed.map_args(phi, |arg| copies.of(arg)));
    }
}

/// The phis of a loop's merge, which get entries from every copy.
pub struct ExitPhis(Vec<ExitPhi>);

struct ExitPhi {
    phi: Local,
    from_loop: Vec<(Ref, Block)>,
    new_args: Vec<Ref>,
}

impl ExitPhis {
    pub fn of(ed: &Editor, cfg: &Cfg, of: &Loop) -> Self {
        let exit_phi = |phi| {
            let (from_loop, others) =
                ed.incoming(phi).partition::<Vec<_>, _>(|&(_, from)| of.contains(cfg, from));
            let new_args = others.iter().flat_map(|&(value, from)| [value, from.into()]).collect();
            ExitPhi { phi, from_loop, new_args }
        };
        Self(ed.phis(of.merge).map(exit_phi).collect())
    }

    /// `leaves` tells the blocks whose latest copy still branches to the merge.
    pub fn add_trip(&mut self, copies: &Copies, leaves: impl Fn(Block) -> bool) {
        for ExitPhi { from_loop, new_args, .. } in &mut self.0 {
            let taken = from_loop.iter().filter(|&&(_, from)| leaves(from));
            new_args.extend(
                taken.flat_map(|&(value, from)| [copies.of(value), copies.of(from.into())]),
            );
        }
    }

    pub fn finish(self, ed: &mut Editor) {
        self.0.iter().for_each(|exit| ed.set_args(exit.phi, &exit.new_args));
    }
}

/// What stands for a header's phi on one trip: its value, or a copy that keeps `NonUniform`.
fn in_place_of(ed: &mut Editor, phi: Local, value: Ref, block: Block) -> Ref {
    if !ed.traits(phi).contains(Traits::NON_UNIFORM) {
        return value;
    }
    let (args, origin) = ([value], ed.origin(phi));
    let copy =
        Draft::new(Op::CopyObject, ed.type_of(phi), &args).decorated(ed.inst(phi).decorations);
    ed.append(block, copy, origin).into()
}

/// The values of a loop with their users after it, or `None` if a phi could not carry one.
pub fn live_out(ed: &Editor, cx: &Context, of: &Loop) -> Option<LiveOut> {
    let (cfg, users) = (cx.cfg(ed), cx.users(ed));
    let is_after = |&user: &Local| {
        ed.block_of(user).is_some_and(|block| {
            !of.contains(&cfg, block) && (block != of.merge || ed.op(user) != Op::Phi)
        })
    };
    let mut found = Vec::new();
    for value in of.blocks(&cfg).iter().flat_map(|&block| ed.insts(block)) {
        let after: Vec<Local> = users.of_value(value).iter().copied().filter(is_after).collect();
        if !after.is_empty() {
            cx.features.can_choose(ed, ed.type_of(value)).then_some(())?;
            found.push((value, after));
        }
    }
    (!ed.is_loop_header(of.merge)).then_some(found)
}

/// With several ways out, what is used after the loop must go through a phi at its merge.
pub fn route_live_values(ed: &mut Editor, cfg: &Cfg, merge: Block, live_out: &LiveOut) {
    for (value, users) in live_out {
        let sources = cfg.predecessors(merge).iter();
        let args: Vec<Ref> = sources.flat_map(|&from| [Ref::from(*value), from.into()]).collect();
        let marks = Decorations::marks(ed.traits(*value));
        let draft = Draft::new(Op::Phi, ed.type_of(*value), &args).decorated(marks);
        let phi = ed.add_phi(merge, draft);
        for &user in users {
            ed.map_args(user, |arg| if arg == *value { phi.into() } else { arg });
        }
    }
}
