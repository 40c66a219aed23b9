//! Aliases, as in Cranelift: a replaced value or block goes on standing for its replacement, so that
//! no list of its uses is needed.
//!
//! Reading one operand follows aliases. Reading a slice of operands cannot, so while aliases are
//! pending a pass must resolve the instruction's arguments first. Checked runs assert this.

use super::refs::Handle;
use super::{Block, Local, Ref, Renaming};

/// What is asserted of a function while a pass edits it. Only debug builds look at this.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checks {
    /// Whether to assert that no pass reads a value that has been replaced.
    pub reads: bool,
    /// Whether to assert that a replacement has the type of what it replaces. That need not hold
    /// for input that awaits legalizing.
    pub types: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Aliases {
    pub values: AliasTable<Local>,
    pub blocks: AliasTable<Block>,
    pub checks: Checks,
}

/// Globals have no aliases, since they are replaced everywhere at once.
pub(super) static NO_ALIASES: Aliases = Aliases {
    values: AliasTable::NONE,
    blocks: AliasTable::NONE,
    checks: Checks { reads: false, types: false },
};

impl Aliases {
    /// Whether some instruction may still name an alias.
    #[inline]
    pub fn are_pending(&self) -> bool {
        self.values.is_pending() | self.blocks.is_pending()
    }

    #[inline(always)]
    pub fn resolve(&self, operand: Ref) -> Ref {
        match operand.block() {
            Some(_) => self.blocks.resolve(operand),
            None => self.values.resolve(operand),
        }
    }

    #[inline]
    #[track_caller]
    pub fn assert_resolved(&self, operands: &[Ref]) {
        debug_assert!(
            !self.checks.reads || operands.iter().all(|&operand| self.resolve(operand) == operand),
            "a pass read a value or block that has been replaced, and must resolve it first"
        );
    }
}

/// A replacement may be replaced in its turn.
#[derive(Clone, Debug, Default)]
pub(super) struct AliasTable<K> {
    replacements: Renaming<K>,
    /// The aliases that may still have uses.
    pending: Vec<K>,
}

impl<K: Handle> AliasTable<K> {
    const NONE: Self = Self { replacements: Renaming::NONE, pending: Vec::new() };

    #[inline]
    pub fn is_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Makes `alias` stand for `replacement`. `handles` is the number of handles of this kind so
    /// far.
    #[inline]
    pub fn add(&mut self, alias: K, replacement: Ref, handles: usize) {
        debug_assert!(replacement != alias.into(), "aliases must form no cycle");
        debug_assert_eq!(self.resolve(replacement), replacement, "aliases must form no cycle");
        if self.pending.capacity() == 0 {
            self.pending.reserve(handles / 2);
        }
        self.replacements.reserve(alias, handles);
        self.replacements.set(alias, replacement);
        self.pending.push(alias);
    }

    #[inline(always)]
    pub fn resolve(&self, operand: Ref) -> Ref {
        // Most chains have one link or none, and the first is taken without a branch.
        let mut resolved = self.replacements.of(operand);
        while self.replacements.difference(resolved) != 0 {
            resolved = self.replacements.of(resolved);
        }
        resolved
    }

    pub fn resolve_each(&self, operands: &mut [Ref]) {
        operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
    }

    #[inline(always)]
    pub fn resolve_inline(&self, operands: &mut [Ref; 4]) {
        let Some(step) = self.replacements.as_map() else { return };
        loop {
            let [a, b, c, d] = *operands;
            let next = [step(a), step(b), step(c), step(d)];
            let change = |place: usize| next[place].bits() ^ operands[place].bits();
            if change(0) | change(1) | change(2) | change(3) == 0 {
                return;
            }
            *operands = next;
        }
    }

    /// Returns a map that the caller must apply to all uses, or `None` if no alias is pending.
    #[inline]
    pub fn flush(&mut self) -> Option<impl Fn(Ref) -> Ref> {
        self.is_pending().then_some(())?;
        // The latest aliases go first. A replacement can only have been replaced later than its
        // aliases were made, so one step takes each alias to the end of its chain.
        while let Some(alias) = self.pending.pop() {
            self.replacements.set(alias, self.replacements.of(self.replacements.of(alias)));
        }
        self.replacements.as_map()
    }
}
