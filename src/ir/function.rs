//! A function's instructions and blocks, and the ways to look at them. `edit` changes them.
//!
//! Blocks have no stored order; see `order`. Within a block, instructions form a linked list.
//! Parameters and variables belong to the entry block but are in lists of their own.
//!
//! Debug instructions sit in the same lists as code, but only the methods that say so show them.
//! That is why no pass can decide anything on them.

use super::aliases::{Aliases, Checks};
use super::arena::{Arena, LocalKey};
use super::home::Home;
use super::stamp::Owner;
use super::{Block, Global, Head, Inst, Local, Location, Origin, Ref, Stamp};
use crate::grammar::{Effect, Op};

pub(super) const NO_LOCAL: Local = Local(u32::MAX);

/// What makes a block the header of a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merge {
    pub block: Block,
    /// `Some` for a loop.
    pub continue_target: Option<Block>,
    /// The selection or loop control mask.
    pub control: u32,
    /// Where the function keeps the mask's parameters, if it has any.
    pub(super) parameters: Option<u32>,
}

impl Merge {
    pub fn selection(block: Block) -> Self {
        Self { block, continue_target: None, control: 0, parameters: None }
    }

    pub fn of_loop(block: Block, continue_target: Block) -> Self {
        Self { continue_target: Some(continue_target), ..Self::selection(block) }
    }

    pub fn is_loop(self) -> bool {
        self.continue_target.is_some()
    }

    /// The same construct with other blocks.
    #[inline]
    pub fn map_blocks(mut self, mut map: impl FnMut(Block) -> Block) -> Self {
        self.block = map(self.block);
        self.continue_target = self.continue_target.map(map);
        self
    }
}

/// A deleted instruction keeps its place, so that a cursor can step off it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub block: Block,
    pub previous: Local,
    pub next: Local,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockRecord {
    pub first: Local,
    pub last: Local,
    pub merge: Option<Merge>,
    /// The label's id in the input, or zero.
    pub id: u32,
    pub is_live: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The `OpFunction`.
    pub(super) declaration: Global,
    pub(super) arena: Arena<LocalKey, Place>,
    pub(super) aliases: Aliases,
    pub(super) owner: Owner,
    pub(super) home: Home,
    pub(super) blocks: Vec<BlockRecord>,
    pub(super) parameters: Vec<Local>,
    pub(super) variables: Vec<Local>,
    pub(super) merge_parameters: Vec<Box<[u32]>>,
    /// The blocks as the input had them, and the CFG revision at which that order held.
    pub(super) input_order: (Vec<Block>, u64),
    pub(super) debug_inst_count: usize,
    /// How often the locals have been renumbered, which is no edit.
    pub(super) compactions: u64,
    /// Counts the edits, by the effect of the edited instruction. An edit to a block or a merge
    /// counts as an edit to a terminator.
    pub(super) edits: [u64; Effect::Terminator as usize + 1],
}

impl Function {
    pub fn declaration(&self) -> Global {
        self.declaration
    }

    /// Advances with every edit.
    pub fn revision(&self) -> u64 {
        self.edits.iter().sum()
    }

    /// As `revision`, but it does not count the edits of debug instructions and locations.
    pub fn code_revision(&self) -> u64 {
        self.revision() - self.edits[Effect::Debug as usize]
    }

    /// Advances with every edit to blocks, terminators or merges.
    #[inline]
    pub fn cfg_revision(&self) -> u64 {
        self.edits[Effect::Terminator as usize]
    }

    /// The state that an analysis of the instructions holds for.
    pub fn stamp(&self) -> Stamp {
        self.owner.stamp(self.revision() + self.compactions)
    }

    /// The state that an analysis of the control flow holds for.
    #[inline]
    pub fn cfg_stamp(&self) -> Stamp {
        self.owner.stamp(self.cfg_revision())
    }

    pub fn set_checks(&mut self, checks: Checks) {
        self.aliases.checks = checks;
    }

    /// Advances with every edit to an instruction that may write memory.
    #[inline]
    pub fn write_revision(&self) -> u64 {
        self.edits[Effect::Writes as usize] + self.edits[Effect::Anything as usize]
    }

    /// False only if no instruction has this effect.
    #[inline]
    pub fn has_had(&self, effect: Effect) -> bool {
        self.edits[effect as usize] > 0
    }

    /// False for a function that is imported.
    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Whether there is no control flow to look at.
    pub fn is_one_block(&self) -> bool {
        self.blocks().nth(1).is_none()
    }

    pub fn has_debug_insts(&self) -> bool {
        self.debug_inst_count > 0
    }

    /// The number of instructions, without debug instructions.
    pub fn size(&self) -> usize {
        self.arena.live_count() - self.debug_inst_count
    }

    /// Estimates the function's memory, in plain instructions. Unlike `size`, it counts debug
    /// instructions and long operand lists.
    pub fn bulk(&self) -> usize {
        self.arena.live_count() + self.arena.pooled_words() / 8
    }

    /// Returns the opcode of a local, and `Nop` for any other operand. The lookup compiles to
    /// branchless code.
    #[inline]
    pub fn op_of_local(&self, operand: Ref) -> Op {
        self.arena.op_of_local(operand)
    }

    #[inline]
    pub fn local(&self, local: Local) -> Inst<'_> {
        self.arena.get(local.0 as usize).with_aliases(&self.aliases)
    }

    #[inline]
    pub fn local_head(&self, local: Local) -> Head {
        self.arena.head(local.0 as usize)
    }

    #[inline]
    pub fn local_type(&self, local: Local) -> Ref {
        self.local_head(local).ty
    }

    #[inline]
    pub fn origin(&self, local: Local) -> Origin {
        self.arena.origin(local.0 as usize)
    }

    /// False only if no instruction has a location.
    #[inline]
    pub fn has_locations(&self) -> bool {
        self.arena.has_locations()
    }

    #[inline]
    pub fn location(&self, local: Local) -> Location {
        self.arena.location(local.0 as usize)
    }

    #[inline]
    pub(super) fn place(&self, local: Local) -> &Place {
        self.arena.place(local.0 as usize).expect("it is an instruction of this function")
    }

    #[inline]
    fn is_debug_inst(&self, local: Local) -> bool {
        self.local_head(local).effect == Effect::Debug
    }

    #[inline]
    pub(super) fn record(&self, block: Block) -> &BlockRecord {
        &self.blocks[block.0 as usize]
    }

    #[inline]
    pub fn is_live(&self, local: Local) -> bool {
        self.local_head(local).is_live()
    }

    /// Returns an instruction whose head and key disagree on whether it is live.
    pub fn find_stale_head(&self) -> Option<Local> {
        self.arena.find_stale_head().map(|index| Local(index as u32))
    }

    /// `None` for a deleted instruction or anything that is not local.
    #[inline]
    pub fn block_of(&self, value: impl Into<Ref>) -> Option<Block> {
        Some(self.arena.place_if_live(value.into().offset_from(Local(0)))?.block)
    }

    pub fn parameters(&self) -> &[Local] {
        &self.parameters
    }

    pub fn variables(&self) -> impl Iterator<Item = Local> {
        self.variables.iter().copied().filter(|&variable| self.is_live(variable))
    }

    /// Every block, in order of creation.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..).zip(&self.blocks).filter(|(_, record)| record.is_live).map(|(i, _)| Block(i))
    }

    #[inline]
    pub fn is_live_block(&self, block: Block) -> bool {
        self.record(block).is_live
    }

    pub fn label_id(&self, block: Block) -> u32 {
        self.record(block).id
    }

    #[inline]
    pub fn merge(&self, block: Block) -> Option<Merge> {
        self.record(block).merge.map(|merge| merge.map_blocks(|target| self.resolve_block(target)))
    }

    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.record(block).merge.is_some_and(Merge::is_loop)
    }

    pub fn merge_parameters(&self, merge: Merge) -> &[u32] {
        merge.parameters.map_or(&[], |index| &self.merge_parameters[index as usize])
    }

    /// A walk over a block's code that borrows nothing, so that the block can be edited meanwhile.
    #[inline]
    pub fn cursor(&self, block: Block) -> Cursor {
        Cursor { next: self.record(block).first, shows_debug_insts: false }
    }

    #[inline]
    pub fn cursor_with_debug(&self, block: Block) -> Cursor {
        Cursor { shows_debug_insts: true, ..self.cursor(block) }
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Local> {
        let mut cursor = self.cursor(block);
        std::iter::from_fn(move || cursor.next(self))
    }

    #[inline]
    pub fn insts_with_debug(&self, block: Block) -> impl Iterator<Item = Local> {
        let mut cursor = self.cursor_with_debug(block);
        std::iter::from_fn(move || cursor.next(self))
    }

    /// A block's code from its terminator up.
    #[inline]
    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Local> {
        let some = |local| Some(local).filter(|&local| local != NO_LOCAL);
        std::iter::successors(some(self.record(block).last), move |&at| {
            some(self.place(at).previous)
        })
        .filter(|&local| !self.is_debug_inst(local))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Local> {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    #[inline]
    fn is_phi(&self, inst: Local) -> bool {
        self.local_head(inst).op == Op::Phi
    }

    pub fn has_phis(&self, block: Block) -> bool {
        self.phis(block).next().is_some()
    }

    /// Each value of a phi with the predecessor that it comes from.
    #[inline]
    pub fn incoming(&self, phi: Local) -> impl Iterator<Item = (Ref, Block)> {
        let pairs = self.local(phi).stored_args().as_chunks().0.iter();
        pairs.filter_map(|&[value, from]| Some((self.resolve(value), self.resolve(from).block()?)))
    }

    /// The value that a phi takes when it is entered from `predecessor`.
    pub fn incoming_from(&self, phi: Local, predecessor: Block) -> Option<Ref> {
        self.incoming(phi).find(|&(_, from)| from == predecessor).map(|(value, _)| value)
    }

    /// The first instruction or debug instruction that is no phi.
    pub fn after_phis(&self, block: Block) -> Local {
        let mut insts = self.insts_with_debug(block);
        insts.find(|&inst| !self.is_phi(inst)).expect("a block has a terminator")
    }

    /// The instruction or debug instruction that follows one that is not a terminator.
    pub fn next(&self, inst: Local) -> Local {
        self.place(inst).next
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Local {
        self.record(block).last
    }

    /// Whether the block holds nothing but its terminator.
    #[inline]
    pub fn is_empty_block(&self, block: Block) -> bool {
        self.insts(block).next() == Some(self.terminator(block))
    }

    /// The targets of the block's terminator, repeats included.
    #[inline]
    pub fn targets(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        let targets = self.local(self.terminator(block)).stored_args().iter();
        targets.filter_map(|target| Some(self.resolve_block(target.block()?)))
    }

    /// The target of a block that ends in `OpBranch`.
    #[inline]
    pub fn sole_target(&self, block: Block) -> Option<Block> {
        (self.local_head(self.terminator(block)).op == Op::Branch)
            .then(|| self.targets(block).next())?
    }

    #[inline]
    fn resolve_block(&self, block: Block) -> Block {
        if self.aliases.blocks.is_pending() { self.follow_block(block) } else { block }
    }

    pub(super) fn follow_block(&self, block: Block) -> Block {
        Block(self.aliases.blocks.resolve(block.into()).offset_from(Block::ENTRY) as u32)
    }

    /// Follows the aliases of a value or block that may have been replaced since it was read.
    #[inline]
    pub fn resolve(&self, value: impl Into<Ref>) -> Ref {
        self.aliases.resolve(value.into())
    }
}

/// Walks a block's instructions while the block is edited. Instructions may be deleted on the way;
/// one that is inserted before the next to be visited is not seen.
#[derive(Clone, Copy)]
pub struct Cursor {
    next: Local,
    shows_debug_insts: bool,
}

impl Cursor {
    #[inline]
    pub fn next(&mut self, function: &Function) -> Option<Local> {
        loop {
            let current = self.next;
            let place = function.arena.place(current.0 as usize)?;
            self.next = place.next;
            if function.is_live(current)
                && (self.shows_debug_insts || !function.is_debug_inst(current))
            {
                return Some(current);
            }
        }
    }
}
