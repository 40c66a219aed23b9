//! Hands out ids on first mention.

use crate::binary::id_map::IdMap;
use crate::ir::{Block, Function, Global, Local, Module, Ref, Table};

pub(super) struct Ids<'m> {
    module: &'m Module,
    keeps_ids: bool,
    /// For each id of the input, the id written for the first thing that had it.
    heirs: IdMap<u32>,
    next: u32,
    highest: u32,
    globals: Table<Global, u32>,
    function: Option<&'m Function>,
    locals: Table<Local, u32>,
    blocks: Table<Block, u32>,
}

impl<'m> Ids<'m> {
    pub fn new(module: &'m Module, keeps_ids: bool) -> Self {
        Self {
            module,
            keeps_ids,
            heirs: IdMap::new(module.input_bound, module.code_size() * 8),
            next: if keeps_ids { module.input_bound.max(1) } else { 1 },
            highest: 0,
            globals: module.globals.table(0),
            function: None,
            locals: Table::default(),
            blocks: Table::default(),
        }
    }

    pub fn enter(&mut self, function: &'m Function) {
        self.function = Some(function);
        self.locals = function.local_table(0);
        self.blocks = function.block_table(0);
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
        if original == 0 || self.heirs.get(original) != 0 {
            return self.fresh();
        }
        let id = if self.keeps_ids { original } else { self.fresh() };
        self.highest = self.highest.max(id);
        *self.heirs.entry(original) = id;
        id
    }

    /// `None` for something deleted.
    #[inline(always)]
    pub fn of(&mut self, value: Ref) -> Option<u32> {
        let known = match (value.local(), value.global()) {
            (Some(local), _) => self.locals[local],
            (_, Some(global)) => self.globals[global],
            _ => self.blocks[value.block()?],
        };
        if known == 0 { self.assign(value) } else { Some(known) }
    }

    /// The id of an instruction that is being written.
    #[inline]
    pub fn of_result(&mut self, local: Local, original: u32) -> u32 {
        if self.locals[local] == 0 {
            self.locals[local] = self.claim(original);
        }
        self.locals[local]
    }

    #[inline(never)]
    fn assign(&mut self, value: Ref) -> Option<u32> {
        let globals = &self.module.globals;
        if let Some(global) = value.global() {
            self.globals[global] =
                globals.is_live(global).then(|| self.claim(globals.origin(global).id))?;
            return Some(self.globals[global]);
        }
        let function = self.function?;
        if let Some(local) = value.local() {
            return function
                .is_live(local)
                .then(|| self.of_result(local, function.origin(local).id));
        }
        let block = value.block().filter(|&block| function.is_live_block(block))?;
        self.blocks[block] = self.claim(function.label_id(block));
        Some(self.blocks[block])
    }

    /// The id of a global that has been written.
    pub fn written_global(&self, global: Global) -> Option<u32> {
        Some(self.globals[global]).filter(|&id| id != 0)
    }

    /// The id written for what had this one in the input.
    pub fn heir(&self, original: u32) -> Option<u32> {
        Some(self.heirs.get(original)).filter(|&id| id != 0)
    }
}
