//! A whole module.

use super::{Decoration, Decorations};
use super::{Editor, Function, FunctionView, Global, Globals, Ref, Section, Table, View};
use crate::grammar::Version;
use crate::hash::HashMap;

#[derive(Clone, Debug)]
pub struct Module {
    pub version: Version,
    pub generator: u32,
    /// The input's id bound. New ids are handed out from here when writing.
    pub input_bound: u32,
    pub globals: Globals,
    /// In binary order. A function leaves through `retain_functions`.
    pub functions: Vec<Function>,
    /// Revisions that the sum over the parts no longer shows.
    pub(super) retired_revisions: u64,
    pub(super) keeps_ids: bool,
}

impl Module {
    pub fn new(version: Version, generator: u32, input_bound: u32, globals: Globals) -> Self {
        let functions = Vec::new();
        let (retired_revisions, keeps_ids) = (0, true);
        Self { version, generator, input_bound, globals, functions, retired_revisions, keeps_ids }
    }

    /// Advances with every edit.
    pub fn revision(&self) -> u64 {
        let in_functions: u64 = self.functions.iter().map(Function::revision).sum();
        self.globals.revision() + in_functions + self.retired_revisions
    }

    /// Whether what survives is written under the id that it had.
    pub fn keeps_ids(&self) -> bool {
        self.keeps_ids
    }

    /// Has the writer number everything afresh, without gaps.
    pub fn forget_ids(&mut self) {
        self.retired_revisions += u64::from(std::mem::take(&mut self.keeps_ids));
    }

    /// The number of instructions in functions, without notes.
    pub fn code_size(&self) -> usize {
        self.functions.iter().map(Function::size).sum()
    }

    pub fn view(&self, index: usize) -> FunctionView<'_> {
        FunctionView { function: &self.functions[index], globals: &self.globals }
    }

    pub fn edit<R>(&mut self, index: usize, edit: impl FnOnce(&mut Editor) -> R) -> R {
        let mut editor = Editor::new(&mut self.functions[index], &self.globals);
        let result = edit(&mut editor);
        let pool = editor.finish();
        self.globals.adopt(pool, &mut self.functions[index]);
        result
    }

    /// Edits every function that has a body, one after another.
    pub fn edit_each(&mut self, mut edit: impl FnMut(&mut Editor)) {
        for index in 0..self.functions.len() {
            if self.functions[index].has_body() {
                self.edit(index, &mut edit);
            }
        }
    }

    /// For each `OpFunction`, its place in `functions`.
    pub fn function_indices(&self) -> Table<Global, Option<u32>> {
        let mut indices = self.globals.table(None);
        for (index, function) in (0..).zip(&self.functions) {
            indices[function.declaration()] = Some(index);
        }
        indices
    }

    /// The function of each entry point.
    pub fn entry_functions(&self) -> impl Iterator<Item = Global> {
        let entry_points = self.globals.section(Section::EntryPoints);
        entry_points.filter_map(|entry| self.globals.arg(entry, 0).global())
    }

    pub fn retain_functions(&mut self, mut keep: impl FnMut(&Function) -> bool) {
        self.functions.retain(|function| {
            let stays = keep(function);
            if !stays {
                self.retired_revisions += function.revision();
                self.globals.remove(function.declaration());
            }
            stays
        });
    }

    /// Takes the decorations that fail the test off every global, member and instruction.
    pub fn retain_decorations(&mut self, keep: impl Fn(&Decoration) -> bool) {
        let mut heirs = HashMap::default();
        let mut heir = |globals: &mut Globals, set: Decorations| {
            *heirs.entry(set).or_insert_with(|| {
                let mut list = globals.decoration_sets().get(set).to_vec();
                list.retain(&keep);
                globals.intern_decorations(list)
            })
        };
        let Self { globals, functions, .. } = self;
        for global in globals.all().collect::<Vec<_>>() {
            let set = globals.inst(global).decorations;
            let kept = heir(globals, set);
            globals.set_decorations(global, kept);
        }
        for function in functions {
            for local in function.locals().collect::<Vec<_>>() {
                function.set_decorations(local, heir(globals, function.local(local).decorations));
            }
        }
    }

    /// Deletes each first global, and lets the second stand for it everywhere.
    pub fn replace_globals(&mut self, replacements: &[(Global, Ref)]) {
        if replacements.is_empty() {
            return;
        }
        let mut heirs = self.globals.table(Ref::NONE);
        for &(global, heir) in replacements {
            heirs[global] = heir;
            self.globals.remove(global);
        }
        let heir = |value: Ref| Some(heirs[value.global()?]).filter(|heir| !heir.is_none());
        let resolve =
            |value| std::iter::successors(Some(value), |&v| heir(v)).last().unwrap_or(value);
        self.globals.map_refs(resolve);
        for function in &mut self.functions {
            function.arena.map_operands(resolve);
            function.arena.map_locations(resolve);
            function.touch_if(true);
        }
    }
}
