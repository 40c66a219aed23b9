//! Every way to change a function. Each advances the revisions if and only if it made a difference.
//!
//! Making an instruction places it, so none is ever without a block. There are no use lists: a
//! replaced value is entered in a forwarding table, and `resolve_uses` sweeps the operands once.

use super::arena::Arena;
use super::function::{BlockRecord, NO_BLOCK, NO_LOCAL, Place};
use super::{Block, Decorations, Draft, Function, Global, Local, Location, Merge, Origin, Ref};
use crate::grammar::{Effect, Op};

impl Function {
    pub fn new(declaration: Global, expected_insts: usize) -> Self {
        // Room for what passes add, so that the tables seldom move.
        let expected_insts = expected_insts + expected_insts / 4;
        Self {
            declaration,
            arena: Arena::with_capacity(expected_insts),
            places: Vec::with_capacity(expected_insts),
            forwards: Vec::with_capacity(expected_insts),
            ..Self::default()
        }
    }

    /// An empty body to be built in this one's stead. It counts as a later revision.
    pub fn successor(&self, expected_insts: usize) -> Self {
        let (revision, cfg_revision) = (self.revision + 1, self.cfg_revision + 1);
        Self { revision, cfg_revision, ..Self::new(self.declaration, expected_insts) }
    }

    #[inline]
    fn touch(&mut self, effect: Effect) {
        self.revision += 1;
        self.note_edits += u64::from(effect == Effect::Note);
        self.cfg_revision += u64::from(effect == Effect::Terminator);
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
        let is_note = draft.set.is_debug_info();
        self.note_count += usize::from(is_note);
        self.places.push(Place { block, previous, next: NO_LOCAL, is_note });
        self.forwards.push(Ref::NONE);
        let local = Local(self.arena.add(draft, origin));
        self.touch(self.local_head(local).effect);
        local
    }

    /// Makes `next` follow `previous` in the block; `NO_LOCAL` stands for either end.
    #[inline]
    fn join(&mut self, block: Block, previous: Local, next: Local) {
        match self.places.get_mut(previous.0 as usize) {
            Some(place) => place.next = next,
            None => self.record_mut(block).first = next,
        }
        match self.places.get_mut(next.0 as usize) {
            Some(place) => place.previous = previous,
            None => self.record_mut(block).last = previous,
        }
    }

    #[inline]
    fn link(&mut self, inst: Local, block: Block, previous: Local, next: Local) {
        self.places[inst.0 as usize].block = block;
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

    #[inline(always)]
    pub fn append(&mut self, block: Block, draft: Draft, origin: Origin) -> Local {
        let previous = self.record(block).last;
        let inst = self.create(block, previous, &draft, origin);
        self.record_mut(block).last = inst;
        match self.places.get_mut(previous.0 as usize) {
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

    /// Deletes an instruction that no code uses any more. Notes may still name it.
    #[inline]
    pub fn remove(&mut self, inst: Local) {
        let record = self.local_head(inst);
        if self.arena.remove(inst.0 as usize) {
            self.unlink(inst);
            self.places[inst.0 as usize].block = NO_BLOCK;
            self.note_count -= usize::from(record.effect == Effect::Note);
            if record.op == Op::FunctionParameter {
                self.parameters.retain(|&parameter| parameter != inst);
            }
            self.touch(record.effect);
        }
    }

    /// Deletes an instruction and lets `value` stand for it.
    #[inline]
    pub fn replace(&mut self, inst: Local, value: impl Into<Ref>) {
        let value = self.resolve(value.into());
        if value != inst {
            self.remove(inst);
            self.forwards[inst.0 as usize] = value;
            self.has_unresolved_uses = true;
        }
    }

    /// Changes how an instruction computes its value. Notes keep naming it, so the value itself
    /// must stay the same.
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
        self.revision += 1;
    }

    #[inline]
    pub fn set_arg(&mut self, inst: Local, index: usize, value: impl Into<Ref>) {
        let value = value.into();
        let old = std::mem::replace(&mut self.arena.args_mut(inst.0 as usize)[index], value);
        if old != value {
            self.revision += 1;
            self.cfg_revision +=
                u64::from(value.block().is_some() && self.local(inst).op != Op::Phi);
        }
    }

    pub fn map_args(&mut self, inst: Local, mut map: impl FnMut(Ref) -> Ref) {
        for index in 0..self.local(inst).args().len() {
            let arg = self.resolve(self.local(inst).args()[index]);
            let mapped = map(arg);
            if mapped != arg {
                self.set_arg(inst, index, mapped);
            }
        }
    }

    pub fn set_type(&mut self, inst: Local, ty: Ref) {
        self.revision += u64::from(self.arena.set_type(inst.0 as usize, ty));
    }

    pub fn set_decorations(&mut self, inst: Local, decorations: Decorations) {
        self.revision += u64::from(self.arena.set_decorations(inst.0 as usize, decorations));
    }

    pub fn set_location(&mut self, inst: Local, location: Location) {
        let old = std::mem::replace(&mut self.arena.origins[inst.0 as usize].location, location);
        self.revision += u64::from(old != location);
    }

    pub fn move_before(&mut self, inst: Local, anchor: Local) {
        if self.place(inst).next != anchor {
            self.unlink(inst);
            let Place { block, previous, .. } = *self.place(anchor);
            self.link(inst, block, previous, anchor);
            self.revision += 1;
        }
    }

    /// Brings one instruction's arguments up to date with the replacements so far.
    #[inline]
    pub fn resolve_args(&mut self, inst: Local) {
        if self.has_unresolved_uses {
            for arg in self.arena.args_mut(inst.0 as usize) {
                forward(&self.forwards, &self.blocks, arg);
            }
        }
    }

    /// Brings all arguments up to date. The driver does this after every pass.
    pub fn resolve_uses(&mut self) {
        if std::mem::take(&mut self.has_unresolved_uses) {
            for arg in self.arena.all_args_mut() {
                forward(&self.forwards, &self.blocks, arg);
            }
        }
    }

    /// A block that still needs its terminator. `id` is its label's id in the input, or zero.
    pub fn add_block(&mut self, id: u32) -> Block {
        let (first, last) = (NO_LOCAL, NO_LOCAL);
        self.blocks.push(BlockRecord {
            first,
            last,
            merge: None,
            id,
            is_live: true,
            forward: None,
        });
        self.touch_cfg();
        Block(self.blocks.len() as u32 - 1)
    }

    /// Deletes a block with all that is in it.
    pub fn remove_block(&mut self, block: Block) {
        let mut cursor = self.cursor_with_notes(block);
        while let Some(inst) = cursor.next(self) {
            self.remove(inst);
        }
        let record = self.record_mut(block);
        (record.is_live, record.merge) = (false, None);
        self.touch_cfg();
    }

    /// Deletes a block and lets `heir` stand for it in branches, phis and merges.
    pub fn replace_block(&mut self, block: Block, heir: Block) {
        self.remove_block(block);
        self.record_mut(block).forward = Some(heir);
        self.has_unresolved_uses = true;
    }

    /// Moves `first` and all that follows it in its block to the end of `destination`.
    pub fn move_tail(&mut self, first: Local, destination: Block) {
        let mut inst = first;
        while inst != NO_LOCAL {
            let next = self.place(inst).next;
            self.unlink(inst);
            self.link(inst, destination, self.record(destination).last, NO_LOCAL);
            inst = next;
        }
        self.touch_cfg();
    }

    pub fn set_merge(&mut self, header: Block, merge: Option<Merge>) {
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

    /// Points a block's edges to `old` at `new`. Phis are the caller's business.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        self.map_args(self.terminator(block), |arg| if arg == old { new.into() } else { arg });
    }

    /// Says that the blocks are now as the input had them, in this order.
    pub fn set_input_order(&mut self, order: Vec<Block>) {
        self.input_order = (order, self.cfg_revision);
    }
}

#[inline]
fn forward(forwards: &[Ref], blocks: &[BlockRecord], arg: &mut Ref) {
    // A local's bits are its index, and the bits of anything else are past the table's end.
    while let Some(&next) = forwards.get(arg.bits() as usize) {
        if next.is_none() {
            return;
        }
        *arg = next;
    }
    while let Some(heir) = arg.block().and_then(|block| blocks[block.0 as usize].forward) {
        *arg = heir.into();
    }
}
