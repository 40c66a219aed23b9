//! The walk that turns loads and stores of parts into values.
//!
//! A `DebugDeclare` of a variable that goes becomes a `DebugValue` wherever a part changes.

use bumpalo::collections::Vec as BumpVec;
use smallvec::SmallVec;

use super::parts::{Access, Fate, PartId, Parts, Target, Use};
use crate::analysis::{Dominators, Lists, Scoped};
use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Block, Decorations, Draft, Editor, Intern, Local, Location, Ref, Traits, View};
use crate::passes::Context;

pub fn rename(ed: &mut Editor, cx: &Context, parts: &Parts, placement: &Lists<PartId>) {
    let (cfg, dominators) = (cx.cfg(ed).snapshot(), cx.dominators(ed).snapshot());
    let mut renamer = Renamer {
        parts,
        dominators: &dominators,
        values: Scoped::new(parts.all.len()),
        homes: vec![Ref::NONE; parts.all.len()],
        declarations: vec![SmallVec::new(); if ed.has_debug_insts() { parts.all.len() } else { 0 }],
    };
    let mut phis = Vec::new();
    for &block in dominators.preorder() {
        for &part in placement.get(block.number()).iter().rev() {
            phis.push((
                block.number(),
                (part, renamer.empty_phi(ed, block, cfg.predecessors(block), part)),
            ));
        }
    }
    let phis_by_block = Lists::group(&phis);

    let mut accesses = parts.accesses.iter().peekable();
    for &block in dominators.preorder() {
        renamer.values.enter(dominators.depth(block));
        if block == Block::ENTRY {
            renamer.initialize(ed);
        }
        let mut anchor = None;
        for &(part, phi) in phis_by_block.get(block.number()) {
            renamer.values.set(part, phi.into());
            if ed.has_debug_insts() {
                let anchor = *anchor.get_or_insert_with(|| ed.after_phis(block));
                renamer.announce(ed, part, anchor);
            }
        }
        while let Some(access) = accesses.next_if(|access| access.block == block) {
            renamer.visit(ed, access);
        }
        for &(successor, position) in cfg.successors(block) {
            for &(part, phi) in phis_by_block.get(successor.number()) {
                let value = renamer.values.get(part);
                if !value.is_none() {
                    ed.set_arg(phi, 2 * position as usize, value);
                }
            }
        }
    }
    renamer.remove_pointers(ed);
    remove_unused_phis(ed, cx, phis.iter().map(|&(_, (_, phi))| phi));
}

/// Removes the new phis that nothing needs, since placement knows only roughly where a part is
/// live.
fn remove_unused_phis(ed: &mut Editor, cx: &Context, phis: impl Iterator<Item = Local> + Clone) {
    // The new phis were made in one run.
    let (Some(first), Some(last)) = (phis.clone().min(), phis.clone().max()) else { return };
    let offset = |phi: Local| phi.number().wrapping_sub(first.number()) as usize;
    let mut uses = vec![0u32; offset(last) + 1];
    ed.resolve_uses().find_uses(first, uses.len(), |phi| uses[phi] += 1);
    let is_new = |local: &Local| (first..=last).contains(local);
    let new_phis_in = |user| ed.args(user).iter().filter_map(|arg| arg.local()).filter(is_new);
    phis.clone()
        .chain(ed.debug_insts())
        .flat_map(new_phis_in)
        .for_each(|phi| uses[offset(phi)] -= 1);
    let mut pending = BumpVec::new_in(cx.scratch);
    pending.extend(phis.clone().filter(|&phi| uses[offset(phi)] > 0));
    while let Some(user) = pending.pop() {
        let is_newly_used = |&phi: &Local| std::mem::replace(&mut uses[offset(phi)], 1) == 0;
        pending.extend(new_phis_in(user).filter(is_newly_used));
    }
    phis.filter(|&phi| uses[offset(phi)] == 0).for_each(|phi| ed.remove(phi));
}

struct Renamer<'p> {
    parts: &'p Parts,
    dominators: &'p Dominators,
    values: Scoped<Ref>,
    /// The new variable of each pinned part that is not a whole variable.
    homes: Vec<Ref>,
    /// The `DebugDeclare`s of each part that the walk has passed. Empty without debug information.
    declarations: Vec<SmallVec<[Local; 1]>>,
}

impl Renamer<'_> {
    fn empty_phi(
        &self,
        ed: &mut Editor,
        block: Block,
        predecessors: &[Block],
        part: PartId,
    ) -> Local {
        let ty = self.parts.get(part).ty;
        let undefined = ed.undef(ty);
        let args: SmallVec<[Ref; 8]> =
            predecessors.iter().flat_map(|&from| [undefined, from.into()]).collect();
        let precision = self.precision(ed, part);
        ed.add_phi(block, Draft::new(Op::Phi, ty, &args).decorated(precision))
    }

    fn precision(&self, ed: &Editor, part: PartId) -> Decorations {
        if self.parts.is_relaxed(ed, part) { Decorations::RELAXED } else { Decorations::NONE }
    }

    fn initialize(&mut self, ed: &mut Editor) {
        let Some(anchor) = ed.insts(Block::ENTRY).next() else { return };
        for variable in 0..self.parts.variable_count as PartId {
            let part = self.parts.get(variable);
            let initializer = ed.arg(part.variable, 0);
            if !initializer.is_none() && !part.fate.is_pinned() {
                self.write(ed, variable, initializer, anchor);
            }
        }
    }

    /// Whether accesses to the part stay as they are, through the same or a rebased pointer.
    fn stays_in_memory(&self, part: PartId) -> Option<PartId> {
        match self.parts.get(part).fate {
            Fate::Pinned(_) => Some(part),
            Fate::Inside(pinned) => Some(pinned),
            Fate::Promoted | Fate::Split => None,
        }
    }

    #[inline]
    fn visit(&mut self, ed: &mut Editor, &Access { inst, target, kind, .. }: &Access) {
        match (kind, self.stays_in_memory(target.part)) {
            (Use::Chain, Some(pinned)) => self.rebase(ed, inst, pinned),
            (Use::Chain, None) | (_, Some(_)) => {}
            (Use::Load, None) => self.load(ed, inst, target),
            (Use::Store, None) => self.store(ed, inst, target),
            (Use::Declare, None) if target.lane.is_none() => self.declare(ed, inst, target.part),
            (Use::Declare, None) => {}
        }
    }

    fn home(&mut self, ed: &mut Editor, pinned: PartId) -> Ref {
        if self.homes[pinned as usize].is_none() {
            let part = self.parts.get(pinned);
            let home = ed.add_temporary(part.ty);
            let own = ed.inst(part.variable).decorations;
            let decorations = if own.is_empty() { self.precision(ed, pinned) } else { own };
            ed.set_decorations(home, decorations);
            self.homes[pinned as usize] = home.into();
        }
        self.homes[pinned as usize]
    }

    /// Lets a chain that enters a pinned part from above start at that part's own variable.
    fn rebase(&mut self, ed: &mut Editor, chain: Local, pinned: PartId) {
        let Some(base) = self.parts.target(ed.arg(chain, 0)) else { return };
        if self.stays_in_memory(base.part).is_some() {
            return;
        }
        let consumed = (self.parts.get(pinned).depth - self.parts.get(base.part).depth) as usize;
        let mut args = SmallVec::<[Ref; 8]>::from_elem(self.home(ed, pinned), 1);
        args.extend(ed.local(chain).resolved_args().skip(1 + consumed));
        match args[..] {
            [home] => ed.replace(chain, home),
            _ => ed.set_args(chain, &args),
        }
    }

    #[inline]
    fn load(&mut self, ed: &mut Editor, load: Local, Target { part, lane }: Target) {
        let (whole, lane) = (self.read(ed, part, load), ed.resolve(lane));
        if lane.is_none() && !ed.traits(load).contains(Traits::NON_UNIFORM) {
            return ed.replace(load, whole);
        }
        let it =
            Draft::new(Op::CopyObject, ed.type_of(load), &[]).decorated(ed.inst(load).decorations);
        if lane.is_none() {
            ed.rewrite(load, Draft { args: &[whole], ..it });
        } else if let Some(index) = self.literal_lane(ed, part, lane) {
            ed.rewrite(
                load,
                Draft { op: Op::CompositeExtract, args: &[whole], literals: &[index], ..it },
            );
        } else {
            ed.rewrite(load, Draft { op: Op::VectorExtractDynamic, args: &[whole, lane], ..it });
        }
    }

    #[inline]
    fn store(&mut self, ed: &mut Editor, store: Local, Target { part, lane }: Target) {
        let (mut value, lane) = (ed.arg(store, 1), ed.resolve(lane));
        if !lane.is_none() {
            let (old, ty) = (self.read(ed, part, store), self.parts.get(part).ty);
            let precision = self.precision(ed, part);
            value = match self.literal_lane(ed, part, lane) {
                Some(index) => ed.insert_before(
                    store,
                    Draft::new(Op::CompositeInsert, ty, &[value, old])
                        .literals(&[index])
                        .decorated(precision),
                ),
                None => ed.insert_before(
                    store,
                    Draft::new(Op::VectorInsertDynamic, ty, &[old, value, lane])
                        .decorated(precision),
                ),
            }
            .into();
        }
        self.write(ed, part, value, store);
        ed.remove(store);
    }

    /// Promotion may show an index to be a constant. Past the vector's end it must stay dynamic.
    fn literal_lane(&self, ed: &Editor, part: PartId, lane: Ref) -> Option<u32> {
        let count = ed.part_count(self.parts.get(part).ty);
        ed.index_value(lane).filter(|&index| count.is_none_or(|count| index < count))
    }

    fn read(&mut self, ed: &mut Editor, id: PartId, anchor: Local) -> Ref {
        let part = self.parts.get(id);
        match part.fate {
            Fate::Promoted => Some(self.values.get(id))
                .filter(|v| !v.is_none())
                .unwrap_or_else(|| ed.undef(part.ty)),
            Fate::Split => {
                let values: SmallVec<[Ref; 8]> =
                    part.children.iter().map(|&child| self.read(ed, child, anchor)).collect();
                ed.insert_before(anchor, Draft::new(Op::CompositeConstruct, part.ty, &values))
                    .into()
            }
            Fate::Pinned(_) | Fate::Inside(_) => {
                let home = self.home(ed, id);
                ed.insert_before(anchor, Draft::new(Op::Load, part.ty, &[home])).into()
            }
        }
    }

    fn write(&mut self, ed: &mut Editor, id: PartId, value: Ref, anchor: Local) {
        let part = self.parts.get(id);
        match part.fate {
            Fate::Promoted => {
                self.values.set(id, value);
                self.announce(ed, id, anchor);
            }
            Fate::Split => {
                for (index, &child) in (0..).zip(&part.children) {
                    let piece = self.piece(ed, value, index, self.parts.get(child).ty, anchor);
                    self.write(ed, child, piece, anchor);
                }
            }
            Fate::Pinned(_) | Fate::Inside(_) => {
                let home = self.home(ed, id);
                ed.insert_before(anchor, Draft::untyped(Op::Store, &[home, value]));
            }
        }
    }

    /// Aggregates are often copied from variable to variable, which this makes free.
    fn piece(&self, ed: &mut Editor, whole: Ref, index: u32, ty: Ref, anchor: Local) -> Ref {
        match ed.op(whole) {
            Op::CompositeConstruct | Op::ConstantComposite => ed.arg(whole, index as usize),
            Op::Undef => ed.undef(ty),
            _ => ed
                .insert_before(
                    anchor,
                    Draft::new(Op::CompositeExtract, ty, &[whole]).literals(&[index]),
                )
                .into(),
        }
    }

    fn declare(&mut self, ed: &mut Editor, declaration: Local, part: PartId) {
        // Each inlined call that takes the variable declares it, and each store emits a
        // `DebugValue` for every declaration. Past this limit the earliest call has most likely
        // returned, so its declaration is dropped.
        const MOST_DECLARATIONS: usize = 8;
        let declarations = &mut self.declarations[part as usize];
        declarations.push(declaration);
        if declarations.len() > MOST_DECLARATIONS {
            let earliest = declarations.remove(1);
            self.add_debug_inst(ed, earliest, part, part, (debug::VALUE, Ref::NONE), declaration);
        }
        for leaf in self.parts.leaves(part) {
            let (kind, value) = match self.parts.get(leaf).fate {
                Fate::Promoted => (debug::VALUE, self.values.get(leaf)),
                // Only this set lets a declaration have indexes.
                _ if ed.inst(declaration).set == ExtSet::ShaderDebugInfo => {
                    (debug::DECLARE, self.home(ed, leaf))
                }
                _ => continue,
            };
            if !value.is_none() {
                self.add_debug_inst(ed, declaration, part, leaf, (kind, value), declaration);
            }
        }
    }

    /// Tells the debugger a leaf's new value, for each source variable that holds it.
    #[inline]
    fn announce(&self, ed: &mut Editor, leaf: PartId, anchor: Local) {
        if self.declarations.is_empty() {
            return;
        }
        for holder in
            std::iter::successors(Some(leaf), |&part| Some(self.parts.get(part).parent?.0))
        {
            for &declaration in &self.declarations[holder as usize] {
                // On a path that goes around the declaration, there is no such variable.
                let blocks = ed.block_of(declaration).zip(ed.block_of(anchor));
                let is_declared =
                    blocks.is_some_and(|(at, here)| self.dominators.dominates(at, here));
                let value = if is_declared { self.values.get(leaf) } else { Ref::NONE };
                self.add_debug_inst(ed, declaration, holder, leaf, (debug::VALUE, value), anchor);
            }
        }
    }

    fn add_debug_inst(
        &self,
        ed: &mut Editor,
        declaration: Local,
        declared: PartId,
        mut leaf: PartId,
        (kind, value): (u32, Ref),
        anchor: Local,
    ) {
        let mut args = SmallVec::<[Ref; 8]>::from_slice(ed.args(declaration));
        args[2] = value;
        let indexes_start = args.len();
        while let Some((parent, index)) = self.parts.get(leaf).parent.filter(|_| leaf != declared) {
            args.insert(indexes_start, ed.uint(index));
            leaf = parent;
        }
        let (set, ty) = (ed.inst(declaration).set, ed.type_of(declaration));
        let debug_inst = ed.insert_before(anchor, Draft::extended(set, ty, &args, &[kind]));
        // The scope says which inlined copy of the variable this is.
        let location = Location { scope: ed.location(declaration).scope, ..ed.location(anchor) };
        ed.set_location(debug_inst, location);
    }

    fn remove_pointers(&self, ed: &mut Editor) {
        for access in &self.parts.accesses {
            if matches!(access.kind, Use::Chain | Use::Declare)
                && self.stays_in_memory(access.target.part).is_none()
            {
                ed.remove(access.inst);
            }
        }
        let variables = &self.parts.all[..self.parts.variable_count];
        variables
            .iter()
            .filter(|part| !part.fate.is_pinned())
            .for_each(|part| ed.remove(part.variable));
    }
}
