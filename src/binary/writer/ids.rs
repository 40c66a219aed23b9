//! Hands out ids on first mention.

use crate::binary::id_map::IdMap;
use crate::ir::{Function, Global, Module, Ref, View};

/// Past the end of any table, even with an index added.
const NOWHERE: usize = usize::MAX / 2;

pub(super) struct Ids<'m> {
    module: &'m Module,
    keeps_ids: bool,
    /// For each id of the input, the id written for the first thing that had it.
    replacements: IdMap<u32>,
    next: u32,
    highest: u32,
    /// The ids so far of the globals, the function's locals and its blocks, and a spare zero.
    known: Vec<u32>,
    /// Where each kind of reference starts in `known`.
    starts: [usize; 4],
    function: Option<&'m Function>,
}

impl<'m> Ids<'m> {
    pub fn new(module: &'m Module, keeps_ids: bool) -> Self {
        Self {
            module,
            keeps_ids,
            replacements: IdMap::new(module.input_bound(), module.code_size() * 8),
            next: if keeps_ids { module.input_bound().max(1) } else { 1 },
            highest: 0,
            known: vec![0; module.globals.bound() + 1],
            starts: Ref::by_kind(NOWHERE, 0, NOWHERE, NOWHERE),
            function: None,
        }
    }

    pub fn enter(&mut self, function: &'m Function) {
        let locals = self.module.globals.bound();
        let blocks = locals + function.local_bound();
        self.known.truncate(locals);
        self.known.resize(blocks + function.block_bound() + 1, 0);
        (self.function, self.starts) = (Some(function), Ref::by_kind(locals, 0, blocks, NOWHERE));
    }

    #[inline]
    fn place(&self, value: impl Into<Ref>) -> usize {
        let (kind, index) = value.into().kind_and_index();
        (self.starts[kind] + index).min(self.known.len() - 1)
    }

    /// Zero if it has not been mentioned yet.
    #[inline]
    pub fn known(&self, value: Ref) -> u32 {
        self.known[self.place(value)]
    }

    pub fn bound(&self) -> u32 {
        self.highest.saturating_add(1)
    }

    #[inline]
    pub fn fresh(&mut self) -> u32 {
        self.highest = self.next;
        self.next = self.next.saturating_add(1);
        self.highest
    }

    #[inline]
    fn claim(&mut self, original: u32) -> u32 {
        if original == 0 || self.replacements.get(original) != 0 {
            return self.fresh();
        }
        let id = if self.keeps_ids { original } else { self.fresh() };
        self.highest = self.highest.max(id);
        *self.replacements.entry(original) = id;
        id
    }

    /// `None` for something deleted.
    #[inline]
    pub fn of(&mut self, value: Ref) -> Option<u32> {
        let known = self.known(value);
        if known == 0 { self.assign(value) } else { Some(known) }
    }

    /// The id of something live, which had the `original` one in the input.
    #[inline(always)]
    pub fn of_result(&mut self, value: impl Into<Ref>, original: u32) -> u32 {
        let place = self.place(value);
        if self.known[place] == 0 {
            self.known[place] = self.claim(original);
        }
        self.known[place]
    }

    #[inline(never)]
    fn assign(&mut self, value: Ref) -> Option<u32> {
        let original = match (value.local(), value.block()) {
            (_, Some(block)) => {
                self.function.filter(|function| function.is_live_block(block))?.label_id(block)
            }
            (Some(local), _) => self.function.filter(|f| f.is_live(local))?.local(local).id,
            _ => Some(&self.module.globals).filter(|it| it.is_live(value))?.inst(value).id,
        };
        Some(self.of_result(value, original))
    }

    /// The id of a global that has been written.
    #[inline]
    pub fn written_global(&self, global: Global) -> Option<u32> {
        Some(self.known(global.into())).filter(|&id| id != 0)
    }

    /// The id written for what had this one in the input.
    pub fn replacement(&self, original: u32) -> Option<u32> {
        Some(self.replacements.get(original)).filter(|&id| id != 0)
    }
}
