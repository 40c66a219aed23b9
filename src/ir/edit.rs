//! Every way to change a function. Each advances the revisions if and only if it made a difference.
//!
//! Making an instruction places it, so none is ever without a block. There are no use lists: a
//! replaced value becomes an alias, and `resolve_uses` sweeps the operands once.

use super::arena::Arena;
use super::function::{BlockRecord, NO_LOCAL, Place};
use super::packed::Packed;
use super::{Block, Decorations, Draft, Function, Global, Head, Local};
use super::{Location, Merge, Origin, Ref, Resolved};
use crate::grammar::{Effect, Op};

/// An insertion point in a block, kept for later use.
#[derive(Clone, Copy)]
pub struct Gap {
    block: Block,
    previous: Local,
}

impl Function {
    pub fn new(declaration: Global, expected_insts: usize) -> Self {
        // Leave room for what passes add, so that the tables are seldom reallocated.
        let expected_insts = expected_insts + expected_insts / 4;
        Self {
            declaration,
            arena: Arena::with_capacity(expected_insts),
            blocks: Vec::with_capacity(expected_insts.div_ceil(8)),
            variables: Vec::with_capacity(expected_insts / 6),
            ..Self::default()
        }
    }

    /// Returns an empty body that is to replace this one. It counts as a later revision.
    pub fn successor(&self, expected_insts: usize) -> Self {
        let mut successor =
            Self { edits: self.edits, ..Self::new(self.declaration, expected_insts) };
        successor.aliases.checks = self.aliases.checks;
        successor.touch_cfg();
        successor
    }

    #[inline]
    fn touch(&mut self, effect: Effect) {
        self.edits[effect as usize] += 1;
    }

    /// Counts an edit that leaves the control flow as it is, if there was one.
    #[inline]
    pub(super) fn touch_if(&mut self, differs: bool) {
        self.edits[Effect::Pure as usize] += u64::from(differs);
    }

    /// Keeps debug instructions out of the code's revision, by which recipes decide.
    #[inline]
    fn touch_inst_if(&mut self, inst: Local, differs: bool) {
        let effect = self.local_head(inst).effect.min(Effect::Pure);
        self.edits[effect as usize] += u64::from(differs);
    }

    fn touch_cfg(&mut self) {
        self.touch(Effect::Terminator);
    }

    #[inline]
    fn record_mut(&mut self, block: Block) -> &mut BlockRecord {
        &mut self.blocks[block.0 as usize]
    }

    /// Makes an instruction that belongs to `block` but is not yet in its list.
    #[inline(always)]
    fn create(&mut self, block: Block, previous: Local, draft: &Draft, origin: Origin) -> Local {
        let local = Local(self.arena.add(draft, origin, Place { block, previous, next: NO_LOCAL }));
        self.count_new(self.local_head(local).effect);
        local
    }

    #[inline]
    fn count_new(&mut self, effect: Effect) {
        self.debug_inst_count += usize::from(effect == Effect::Debug);
        self.touch(effect);
    }

    #[inline]
    fn set_block(&mut self, inst: Local, block: Block) {
        self.arena.place_mut(inst.0 as usize).into_iter().for_each(|place| place.block = block);
    }

    /// Makes `next` follow `previous` in the block; `NO_LOCAL` stands for either end.
    #[inline]
    fn join(&mut self, block: Block, previous: Local, next: Local) {
        match self.arena.place_mut(previous.0 as usize) {
            Some(place) => place.next = next,
            None => self.record_mut(block).first = next,
        }
        match self.arena.place_mut(next.0 as usize) {
            Some(place) => place.previous = previous,
            None => self.record_mut(block).last = previous,
        }
    }

    #[inline]
    fn link(&mut self, inst: Local, block: Block, previous: Local, next: Local) {
        self.set_block(inst, block);
        self.join(block, previous, inst);
        self.join(block, inst, next);
    }

    #[inline]
    fn unlink(&mut self, inst: Local) {
        let Place { block, previous, next, .. } = *self.place(inst);
        // Parameters and variables are in no list.
        if previous != NO_LOCAL
            || self.blocks.get(block.0 as usize).is_some_and(|b| b.first == inst)
        {
            self.join(block, previous, next);
        }
    }

    #[inline]
    pub fn append(&mut self, block: Block, draft: Draft, origin: Origin) -> Local {
        let previous = self.record(block).last;
        let inst = self.create(block, previous, &draft, origin);
        self.link_last(inst, block, previous)
    }

    /// Appends an instruction to the block, or adds a variable to the function. It has no location.
    #[inline(always)]
    pub(super) fn add_packed(&mut self, block: Block, packed: &Packed) -> Local {
        let is_variable = packed.head.op == Op::Variable;
        let (block, previous) =
            if is_variable { (Block::ENTRY, NO_LOCAL) } else { (block, self.record(block).last) };
        let inst = Local(self.arena.add_packed(packed, Place { block, previous, next: NO_LOCAL }));
        self.count_new(packed.head.effect);
        if is_variable {
            self.variables.push(inst);
            return inst;
        }
        self.link_last(inst, block, previous)
    }

    #[inline]
    fn link_last(&mut self, inst: Local, block: Block, previous: Local) -> Local {
        self.record_mut(block).last = inst;
        match self.arena.place_mut(previous.0 as usize) {
            Some(place) => place.next = inst,
            None => self.record_mut(block).first = inst,
        }
        inst
    }

    /// The new instruction takes its source location from `anchor`.
    pub fn insert_before(&mut self, anchor: Local, draft: Draft) -> Local {
        let Place { block, previous, .. } = *self.place(anchor);
        let inst =
            self.create(block, previous, &draft, Origin { id: 0, location: self.location(anchor) });
        self.link(inst, block, previous, anchor);
        inst
    }

    /// Returns the insertion point after all that the block holds so far.
    #[inline]
    pub fn end_of(&self, block: Block) -> Gap {
        Gap { block, previous: self.record(block).last }
    }

    /// The instruction before the gap must not have been moved or deleted since.
    #[inline]
    pub fn insert_into(&mut self, Gap { block, previous }: Gap, draft: Draft, origin: Origin) {
        let next = self.arena.place(previous.0 as usize);
        let next = next.map_or(self.record(block).first, |place| place.next);
        let inst = self.create(block, previous, &draft, origin);
        self.link(inst, block, previous, next);
    }

    /// Adds a phi, whose arguments are pairs of a value and a predecessor, at the top of a block.
    pub fn add_phi(&mut self, block: Block, draft: Draft) -> Local {
        self.insert_before(self.record(block).first, draft)
    }

    pub fn add_parameter(&mut self, draft: Draft, origin: Origin) -> Local {
        let parameter = self.create(Block::ENTRY, NO_LOCAL, &draft, origin);
        self.parameters.push(parameter);
        parameter
    }

    pub fn add_variable(&mut self, draft: Draft, origin: Origin) -> Local {
        let variable = self.create(Block::ENTRY, NO_LOCAL, &draft, origin);
        self.variables.push(variable);
        variable
    }

    /// `order` must hold every variable once.
    pub fn reorder_variables(&mut self, order: impl Iterator<Item = Local>) {
        let old = std::mem::replace(&mut self.variables, order.collect());
        self.touch_if(old != self.variables);
    }

    /// Deletes an instruction that no code uses any more. Debug instructions may still name it.
    #[inline]
    pub fn remove(&mut self, inst: Local) {
        if let Some(head) = self.arena.remove(inst.0 as usize) {
            self.unlink(inst);
            self.debug_inst_count -= usize::from(head.effect == Effect::Debug);
            if head.op == Op::FunctionParameter {
                self.parameters.retain(|&parameter| parameter != inst);
            }
            self.touch(head.effect);
        }
    }

    /// Changes how an instruction computes its value. Debug instructions keep naming it, so the
    /// value itself must stay the same.
    pub fn rewrite(&mut self, inst: Local, draft: Draft) {
        if self.arena.rewrite(inst.0 as usize, &draft) {
            self.touch(self.local(inst).effect);
        }
    }

    pub fn set_args(&mut self, inst: Local, args: &[Ref]) {
        if self.arena.set_args(inst.0 as usize, args) {
            self.touch(self.local(inst).effect);
        }
    }

    /// Gives a phi the value for a new predecessor.
    pub fn add_incoming(&mut self, phi: Local, value: Ref, from: Block) {
        self.arena.extend_operands(phi.0 as usize, &[value, from.into()], &[]);
        self.touch_if(true);
    }

    #[inline]
    pub fn set_arg(&mut self, inst: Local, index: usize, value: impl Into<Ref>) {
        let value = value.into();
        let old = std::mem::replace(&mut self.arena.args_mut(inst.0 as usize)[index], value);
        if old != value && value.block().is_some() && self.local_head(inst).op != Op::Phi {
            self.touch_cfg();
        } else {
            self.touch_inst_if(inst, old != value);
        }
    }

    pub fn map_args(&mut self, inst: Local, mut map: impl FnMut(Ref) -> Ref) {
        for index in 0..self.local(inst).arg_count() {
            let arg = self.local(inst).arg(index);
            let mapped = map(arg);
            if mapped != arg {
                self.set_arg(inst, index, mapped);
            }
        }
    }

    pub fn set_type(&mut self, inst: Local, ty: Ref) {
        let differs = self.arena.set_type(inst.0 as usize, ty);
        self.touch_if(differs);
    }

    pub fn set_decorations(&mut self, inst: Local, decorations: Decorations) {
        let differs = self.arena.set_decorations(inst.0 as usize, decorations);
        self.touch_if(differs);
    }

    #[inline]
    pub fn set_location(&mut self, inst: Local, location: Location) {
        let differs = self.arena.set_location(inst.0 as usize, location);
        self.edits[Effect::Debug as usize] += u64::from(differs);
    }

    pub fn move_before(&mut self, inst: Local, anchor: Local) {
        if self.place(inst).next != anchor {
            self.unlink(inst);
            let Place { block, previous, .. } = *self.place(anchor);
            self.link(inst, block, previous, anchor);
            self.touch_inst_if(inst, true);
        }
    }

    /// Brings one instruction's arguments up to date with the replacements so far.
    #[inline(always)]
    pub fn resolve_args(&mut self, inst: Local) {
        if self.aliases.values.is_pending() {
            self.arena.resolve_args(inst.0 as usize, &self.aliases.values);
        }
        if self.aliases.blocks.is_pending() {
            self.aliases.blocks.resolve_each(self.arena.args_mut(inst.0 as usize));
        }
    }

    /// Does the same as `resolve_uses`, but faster. The caller must already have resolved the
    /// arguments of every instruction but `users`, each after its operands were last replaced.
    pub fn resolve_remaining_uses(&mut self, users: &[Local]) {
        if let Some(replacement) = self.aliases.values.flush() {
            for user in users {
                self.arena
                    .args_mut(user.0 as usize)
                    .iter_mut()
                    .for_each(|arg| *arg = replacement(*arg));
            }
        }
        self.resolve_uses();
    }

    /// Brings all arguments up to date, after which uses can be counted. It is done after every pass.
    #[inline]
    pub fn resolve_uses(&mut self) -> Resolved<'_> {
        if self.aliases.are_pending() {
            self.sweep_aliases();
        }
        Resolved(self)
    }

    #[inline(never)]
    fn sweep_aliases(&mut self) {
        if let Some(replacement) = self.aliases.values.flush() {
            self.arena.map_all_args(replacement);
        }
        let Some(replacement) = self.aliases.blocks.flush() else { return };
        let replace = |block: Block| replacement(block.into()).block().unwrap_or(block);
        // Only merges, phis and terminators name blocks.
        for record in self.blocks.iter_mut().filter(|record| record.is_live) {
            record.merge = record.merge.map(|merge| merge.map_blocks(replace));
            let resolve = |arena: &mut Arena<_, _>, inst: Local| {
                arena.args_mut(inst.0 as usize).iter_mut().for_each(|arg| *arg = replacement(*arg))
            };
            let mut inst = record.first;
            while let Some(&Place { next, .. }) = self.arena.place(inst.0 as usize)
                && let Head { op: Op::Phi, .. } | Head { effect: Effect::Debug, .. } =
                    self.arena.head(inst.0 as usize)
            {
                resolve(&mut self.arena, inst);
                inst = next;
            }
            resolve(&mut self.arena, record.last);
        }
    }

    /// A block that still needs its terminator. `id` is its label's id in the input, or zero.
    pub fn add_block(&mut self, id: u32) -> Block {
        let (first, last) = (NO_LOCAL, NO_LOCAL);
        self.blocks.push(BlockRecord { first, last, merge: None, id, is_live: true });
        self.touch_cfg();
        Block(self.blocks.len() as u32 - 1)
    }

    /// Deletes a block with all that is in it.
    pub fn remove_block(&mut self, block: Block) {
        let mut cursor = self.cursor_with_debug(block);
        while let Some(inst) = cursor.next(self) {
            self.remove(inst);
        }
        let record = self.record_mut(block);
        (record.is_live, record.merge) = (false, None);
        self.touch_cfg();
    }

    /// Deletes a block and lets `replacement` stand for it in branches, phis and merges.
    pub fn replace_block(&mut self, block: Block, replacement: Block) {
        self.remove_block(block);
        self.aliases.blocks.add(block, self.resolve(replacement), self.blocks.len());
    }

    /// Moves `first` and all that follows it in its block to the end of `destination`.
    pub fn move_tail(&mut self, first: Local, destination: Block) {
        let Place { block: source, previous, .. } = *self.place(first);
        let last = self.record(source).last;
        self.join(source, previous, NO_LOCAL);
        self.join(destination, self.record(destination).last, first);
        self.record_mut(destination).last = last;
        let mut inst = first;
        while let Some(place) = self.arena.place_mut(inst.0 as usize) {
            (place.block, inst) = (destination, place.next);
        }
        self.touch_cfg();
    }

    pub fn set_merge(&mut self, header: Block, merge: Option<Merge>) {
        let merge = merge.map(|merge| merge.map_blocks(|block| self.follow_block(block)));
        if self.merge(header) != merge {
            self.record_mut(header).merge = merge;
            self.touch_cfg();
        }
    }

    /// Gives a merge, which may be another function's, the parameters of its control mask.
    pub fn with_parameters(&mut self, merge: Merge, parameters: &[u32]) -> Merge {
        let index = self.merge_parameters.len() as u32;
        self.merge_parameters.extend((!parameters.is_empty()).then(|| parameters.into()));
        Merge { parameters: (!parameters.is_empty()).then_some(index), ..merge }
    }

    /// Makes an existing block end in an unconditional branch.
    pub fn set_branch(&mut self, block: Block, target: Block) {
        self.rewrite(self.terminator(block), Draft::untyped(Op::Branch, &[target.into()]));
    }

    /// Ends a new block with an unconditional branch.
    #[inline(never)]
    pub fn append_branch(&mut self, block: Block, target: Block, location: Location) {
        self.append(
            block,
            Draft::untyped(Op::Branch, &[target.into()]),
            Origin { id: 0, location },
        );
    }

    /// Points a block's edges to `old` at `new`. The caller must update the phis.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        self.map_args(self.terminator(block), |arg| if arg == old { new.into() } else { arg });
    }

    /// Says that the blocks are now as the input had them, in this order.
    pub fn set_input_order(&mut self, order: Vec<Block>) {
        self.input_order = (order, self.cfg_revision());
    }
}
