//! One walk in dominator order that folds, simplifies, numbers values, forwards loads and decides
//! branches. Each instruction is seen after its operands have reached their final form, so what one
//! step uncovers the next can use at once.

mod memory;
mod numbering;
mod rules;
mod term;

use memory::{Content, Memory};
use numbering::{Availability, Numbering};
#[cfg(feature = "cli")]
pub use rules::family_of;
pub use rules::{RuleSet, family_names, fold, rule_names, rules_named};
use smallvec::SmallVec;
pub use term::Term;

use super::control::{BranchFolder, remove_unreachable};
use super::offsets::mark_constant_offsets;
use super::{Context, PassId, rule};
use crate::analysis::{Cfg, Dominators, Snapshot, cannot_be_poison};
use crate::grammar::spirv::Capability;
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Decorations, Draft, Editor, Intern, Local, Ref, Table, Traits, View};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Work: u8 {
        const RULES = 1;
        const NUMBERING = 1 << 1;
        const LOADS = 1 << 2;
        const BRANCHES = 1 << 3;
    }
}

/// How often the rules may rewrite one instruction, or nest new ones under it.
const MOST_REWRITES: u32 = 8;

/// The pass that each kind of work is known as.
const PARTS: [(PassId, Work); 3] = [
    (PassId::Rules, Work::RULES),
    (PassId::Redundancy, Work::NUMBERING.union(Work::LOADS)),
    (PassId::DeadBranches, Work::BRANCHES),
];

pub fn remove_redundancy(ed: &mut Editor, cx: &Context) {
    simplify(ed, cx, Work::NUMBERING | Work::LOADS);
}

pub fn simplify(ed: &mut Editor, cx: &Context, mut work: Work) {
    for (_, part) in PARTS.into_iter().filter(|&(pass, _)| cx.settings.is_disabled(pass)) {
        work -= part;
    }
    if work.contains(Work::BRANCHES) {
        remove_unreachable(ed, cx);
    }
    let mut walk = Walk {
        cx,
        work,
        rules: rules::Enabled::new(cx),
        cfg: cx.cfg(ed).snapshot(),
        dominators: cx.dominators(ed).snapshot(),
        numbering: work.contains(Work::NUMBERING).then(|| Numbering::new(ed)),
        memory: work.contains(Work::LOADS).then(|| Memory::new(ed, cx)),
        branches: BranchFolder::new(ed, cx),
        outcomes: ed.local_table(None),
        block: Block::ENTRY,
        stretch: 0,
        swaps: Vec::new(),
        unresolved: ed.debug_insts().collect(),
    };
    for &block in walk.dominators.clone().preorder() {
        if walk.enter(ed, block) {
            let mut cursor = ed.cursor(block);
            while let Some(inst) = cursor.next(ed) {
                ed.resolve_args(inst);
                walk.visit(ed, inst, MOST_REWRITES);
            }
        } else {
            walk.unresolved.extend(ed.insts(block));
        }
    }
    if walk.cfg.has_unreachable_blocks() {
        let unreachable = ed.blocks().filter(|&block| !walk.cfg.is_reachable(block));
        walk.unresolved.extend(unreachable.flat_map(|block| ed.insts(block)));
    }
    ed.resolve_remaining_uses(&walk.unresolved);
    walk.branches.finish(ed, cx);
    walk.swaps.iter().for_each(|(branch, args)| ed.set_args(*branch, args));
    // An offset that is not marked constant needs this capability.
    if work.contains(Work::RULES) && cx.features.has(Capability::ImageGatherExtended) {
        ed.resolve_uses();
        mark_constant_offsets(ed);
    }
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    work: Work,
    rules: rules::Enabled,
    cfg: Snapshot<Cfg>,
    dominators: Snapshot<Dominators>,
    numbering: Option<Numbering>,
    memory: Option<Memory>,
    branches: BranchFolder,
    /// For a condition that was branched on: a block, and its value in all that the block dominates.
    outcomes: Table<Local, Option<(Block, bool)>>,
    block: Block,
    stretch: u32,
    /// Branches on a negation, with their new arguments. They wait so that the CFG stays cached.
    swaps: Vec<(Local, [Ref; 3])>,
    /// The users that the walk does not meet after all of their operands.
    unresolved: Vec<Local>,
}

impl Walk<'_> {
    fn enter(&mut self, ed: &Editor, block: Block) -> bool {
        (self.block, self.stretch) = (block, self.stretch + 1);
        if let Some(memory) = &mut self.memory {
            memory.enter(block, self.dominators.depth(block));
        }
        if let Some(from) = self.cfg.sole_predecessor(block)
            && let Some([condition, yes, no]) =
                ed.defined_by(ed.terminator(from), Op::BranchConditional)
            && let Some(local) = condition.local().filter(|_| yes != no)
            && self.outcome(ed, condition).is_none()
        {
            *self.outcomes.grow_to(local, None) = Some((block, yes == block));
        }
        self.branches.enter(block)
    }

    /// The bits of a condition or selector, if it is constant or was branched on to get here.
    fn outcome(&self, ed: &Editor, condition: Ref) -> Option<u64> {
        let Some(local) = condition.local() else { return ed.scalar_bits(condition) };
        let (scope, value) = (*self.outcomes.get(local)?)?;
        self.dominators.dominates(scope, self.block).then_some(value.into())
    }

    #[inline(always)]
    fn visit(&mut self, ed: &mut Editor, inst: Local, fuel: u32) {
        let record = ed.local_head(inst);
        match (record.effect, record.op) {
            (_, Op::Phi) => self.phi(ed, inst),
            (Effect::Pure | Effect::Derivative | Effect::Subgroup, _) => {
                self.compute(ed, inst, fuel)
            }
            (Effect::Reads, _) => self.load(ed, inst, fuel),
            (Effect::Writes, _) => self.store(ed, inst),
            (Effect::Terminator, Op::BranchConditional | Op::Switch) => self.branch(ed, inst),
            (Effect::Anything, _) => {
                self.stretch += 1;
                self.memory.iter_mut().for_each(Memory::clobber);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn compute(&mut self, ed: &mut Editor, inst: Local, fuel: u32) {
        let it = ed.local(inst);
        if self.work.contains(Work::RULES) && fuel > 0 {
            if it.op == Op::Select
                && let &[condition, yes, no] = it.args()
                && let Some(bits) = self.outcome(ed, condition)
                && self.cx.may_apply(rule::KNOWN_SELECT)
            {
                return self.substitute(
                    ed,
                    inst,
                    Term::Same(if bits == 0 { no } else { yes }),
                    fuel - 1,
                );
            }
            if let Some(term) = self.rules.apply(ed, self.cx, inst, it) {
                return self.substitute(ed, inst, term, fuel - 1);
            }
        }
        let availability = match (it.effect, it.op) {
            (Effect::Subgroup, _) => Availability::Stretch(self.stretch),
            (_, Op::SampledImage | Op::Image) => Availability::InBlock(self.block),
            (_, Op::Nop) if self.cx.may_rewrite() => return ed.remove(inst),
            (_, Op::Nop) => return,
            (Effect::Derivative, _) => Availability::Converged,
            _ if it.decorations.is_empty() => Availability::Anywhere,
            _ if ed.traits(inst).contains(Traits::UNIFORM) => Availability::Converged,
            _ => Availability::Anywhere,
        };
        self.number(ed, inst, availability);
    }

    #[inline(always)]
    fn number(&mut self, ed: &mut Editor, inst: Local, availability: Availability) {
        if let Some(numbering) = &mut self.numbering
            && let Some(earlier) = numbering.find_or_add(ed, inst, availability, |home| {
                self.dominators.dominates(home, self.block)
                    && (availability != Availability::Converged
                        || self.cx.constructs(ed).stays_inside(ed, &self.cfg, home, self.block))
            })
            && self.cx.may_apply(match availability {
                Availability::Version(_) => rule::EQUAL_LOAD,
                _ => rule::EQUAL_VALUE,
            })
        {
            ed.replace(inst, earlier);
        }
    }

    /// Lets `term` stand for `inst`, in place if it is an instruction.
    #[inline(never)]
    fn substitute(&mut self, ed: &mut Editor, inst: Local, term: Term, fuel: u32) {
        let ty = ed.type_of(inst);
        let new = match (term.intern(ed), term) {
            (_, Term::Inst(new)) => new,
            (Some(value), _) if ed.type_of(value) != ty => {
                return self.substitute(
                    ed,
                    inst,
                    Term::inst(Op::Bitcast, ty, [value]),
                    fuel.saturating_sub(1),
                );
            }
            (value, _) => return value.into_iter().for_each(|value| ed.replace(inst, value)),
        };
        // A promise not to wrap was made of the old operands.
        let keeps_decorations = !ed.traits(inst).contains(Traits::NO_WRAP);
        let decorations =
            if keeps_decorations { ed.inst(inst).decorations } else { Decorations::NONE };
        let args = self.build_args(ed, inst, &new, fuel);
        ed.rewrite(
            inst,
            Draft {
                op: new.op,
                set: new.set,
                ty,
                args: &args,
                literals: &new.literals,
                decorations,
            },
        );
        self.revisit(ed, inst, fuel);
    }

    /// Keeps `visit` out of the recursion, so that it can be inlined in the walk.
    #[inline(never)]
    fn revisit(&mut self, ed: &mut Editor, inst: Local, fuel: u32) {
        self.visit(ed, inst, fuel);
    }

    /// Makes the operands of a new instruction, just before `anchor`.
    fn build_args(
        &mut self,
        ed: &mut Editor,
        anchor: Local,
        new: &term::NewInst,
        fuel: u32,
    ) -> SmallVec<[Ref; 4]> {
        let build = |arg: &Term| {
            let Term::Inst(inner) = arg else { return arg.intern(ed).unwrap_or_default() };
            let args = self.build_args(ed, anchor, inner, fuel);
            let draft = Draft { set: inner.set, ..Draft::new(inner.op, inner.ty, &args) };
            let inst = ed.insert_before(anchor, draft.literals(&inner.literals));
            self.revisit(ed, inst, fuel / 2);
            ed.resolve(inst)
        };
        new.args.iter().map(build).collect()
    }

    /// A phi whose edges all bring one value is that value, which may also stand for undefined ones.
    #[inline(never)]
    fn phi(&mut self, ed: &mut Editor, phi: Local) {
        self.unresolved.push(phi);
        let runs =
            |&(value, from): &(Ref, Block)| value != phi && self.branches.can_run(from, self.block);
        let (mut only, mut has_undefined) = (None, false);
        for (value, _) in ed.incoming(phi).filter(runs) {
            if ed.is_undef(value) {
                has_undefined = true;
            } else if *only.get_or_insert(value) != value {
                only = Some(Ref::NONE);
                break;
            }
        }
        let can_fill_in = |value| {
            ed.block_of(value).is_none_or(|home| {
                home != self.block && self.dominators.dominates(home, self.block)
            }) && cannot_be_poison(ed, self.cx.features, value)
        };
        match only {
            _ if ed.traits(phi).contains(Traits::NON_UNIFORM) => {}
            None if !self.cx.may_apply(rule::TRIVIAL_PHI) => {}
            None => {
                let undefined = ed.undef(ed.type_of(phi));
                ed.replace(phi, undefined);
            }
            Some(value) if !value.is_none() && (!has_undefined || can_fill_in(value)) => {
                if self.cx.may_apply(rule::TRIVIAL_PHI) {
                    ed.replace(phi, value);
                }
            }
            Some(_) => self.number(ed, phi, Availability::InBlock(self.block)),
        }
    }

    #[inline(never)]
    fn load(&mut self, ed: &mut Editor, load: Local, fuel: u32) {
        let Some(memory) = &mut self.memory else { return };
        let ty = ed.type_of(load);
        let availability = match memory.content(ed, self.cx, load, ty) {
            Content::Known(term)
                if !ed.traits(load).contains(Traits::NON_UNIFORM)
                    && self.cx.may_apply(rule::FORWARD_STORE) =>
            {
                return self.substitute(ed, load, term, fuel);
            }
            // An image or sampler must be loaded in the block that uses it.
            Content::Version(0) if ed.is_handle(ty) => Availability::InBlock(self.block),
            Content::Version(version) => Availability::Version(version),
            Content::Known(_) | Content::Unstable => return,
        };
        self.number(ed, load, availability);
    }

    /// Removes a store of the value that is already there, or of an undefined value.
    #[inline(never)]
    fn store(&mut self, ed: &mut Editor, store: Local) {
        let Some(memory) = &mut self.memory else { return };
        if let Some([pointer, value]) = ed.defined_by(store, Op::Store) {
            let is_redundant = match memory.content(ed, self.cx, store, ed.type_of(value)) {
                Content::Unstable => false,
                _ if ed.is_undef(value) => true,
                Content::Known(known) => matches!(known, Term::Same(held) if held == value),
                Content::Version(version) => value.local().is_some_and(|load| {
                    let is_current =
                        |it: &Numbering| it.holds(ed, load, Availability::Version(version));
                    ed.defined_by(load, Op::Load) == Some([pointer])
                        && self.numbering.as_ref().is_some_and(is_current)
                }),
            };
            if is_redundant && self.cx.may_apply(rule::REDUNDANT_STORE) {
                return ed.remove(store);
            }
        }
        memory.write(ed, self.cx, store);
    }

    #[inline(never)]
    fn branch(&mut self, ed: &mut Editor, branch: Local) {
        if self.work.contains(Work::BRANCHES)
            && let Some(bits) = self.outcome(ed, ed.arg(branch, 0))
        {
            self.branches.decide(ed, self.cx, self.block, bits);
        } else if self.work.contains(Work::RULES)
            && let Some([condition, yes, no]) = ed.defined_by(branch, Op::BranchConditional)
            && let Some([opposite]) = ed.defined_by(condition, Op::LogicalNot)
            && ed.literals(branch).is_empty()
            && self.cx.may_apply(rule::NEGATED_BRANCH)
        {
            self.swaps.push((branch, [opposite, no, yes]));
        }
    }
}
