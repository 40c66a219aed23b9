//! A whole module.

use std::ops::Deref;

use super::{Decoration, Decorations};
use super::{Editor, Function, FunctionView, Global, Globals, Ref, Section, Table, View};
use crate::hash::HashMap;

/// The globals and the functions count their own edits, so a pass may borrow them apart.
#[derive(Clone, Debug)]
pub struct Module {
    pub globals: Globals,
    pub functions: Functions,
    generator: u32,
    pub(super) input_bound: u32,
    pub(super) keeps_ids: bool,
    /// How often the ids have been changed.
    pub(super) renumberings: u64,
}

/// A module's functions, in binary order.
#[derive(Clone, Debug, Default)]
pub struct Functions {
    list: Vec<Function>,
    /// Changes to the list, and the revisions of the functions that have left it.
    revision: u64,
}

impl Functions {
    fn revision(&self) -> u64 {
        self.revision + self.list.iter().map(Function::revision).sum::<u64>()
    }

    pub fn reserve(&mut self, more: usize) {
        self.list.reserve(more);
    }

    pub fn push(&mut self, function: Function) {
        self.list.push(function);
        self.revision += 1;
    }

    /// Gives a function another body, and returns the old one.
    pub fn replace(&mut self, index: usize, function: Function) -> Function {
        assert_eq!(self.list[index].declaration(), function.declaration());
        self.revision += 1 + self.list[index].revision();
        std::mem::replace(&mut self.list[index], function)
    }

    /// For the edits that need no globals. The others go through [`Module::edit`].
    pub fn get_mut(&mut self, index: usize) -> &mut Function {
        &mut self.list[index]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.list.iter_mut()
    }

    pub fn par_iter_mut(&mut self) -> rayon::slice::IterMut<'_, Function> {
        rayon::iter::IntoParallelRefMutIterator::par_iter_mut(&mut self.list)
    }
}

impl Deref for Functions {
    type Target = [Function];

    #[inline]
    fn deref(&self) -> &[Function] {
        &self.list
    }
}

impl Module {
    pub fn new(generator: u32, input_bound: u32, globals: Globals) -> Self {
        let functions = Functions::default();
        Self { globals, functions, generator, input_bound, keeps_ids: true, renumberings: 0 }
    }

    /// Advances with every edit.
    pub fn revision(&self) -> u64 {
        self.globals.revision() + self.functions.revision() + self.renumberings
    }

    pub fn generator(&self) -> u32 {
        self.generator
    }

    /// The input's id bound. New ids are handed out from here when writing.
    #[inline]
    pub fn input_bound(&self) -> u32 {
        self.input_bound
    }

    /// Whether what survives is written under the id that it had.
    pub fn keeps_ids(&self) -> bool {
        self.keeps_ids
    }

    /// Has the writer number everything afresh, without gaps.
    pub fn forget_ids(&mut self) {
        self.renumberings += u64::from(std::mem::take(&mut self.keeps_ids));
    }

    /// The number of instructions in functions, without debug instructions.
    pub fn code_size(&self) -> usize {
        self.functions.iter().map(Function::size).sum()
    }

    pub fn view(&self, index: usize) -> FunctionView<'_> {
        FunctionView { function: &self.functions[index], globals: &self.globals }
    }

    pub fn edit<R>(&mut self, index: usize, edit: impl FnOnce(&mut Editor) -> R) -> R {
        let mut editor = Editor::new(self.functions.get_mut(index), &self.globals);
        let result = edit(&mut editor);
        let added = editor.finish();
        self.globals.adopt(added, self.functions.get_mut(index));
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
        for (index, function) in (0..).zip(self.functions.iter()) {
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
        self.functions.list.retain(|function| {
            let stays = keep(function);
            if !stays {
                self.functions.revision += function.revision();
                self.globals.remove(function.declaration());
            }
            stays
        });
    }

    /// Takes the decorations that fail the test off every global, member and instruction.
    pub fn retain_decorations(&mut self, keep: impl Fn(&Decoration) -> bool) {
        let mut replacements = HashMap::default();
        let mut replacement = |globals: &mut Globals, set: Decorations| {
            *replacements.entry(set).or_insert_with(|| {
                let mut list = globals.decoration_sets().get(set).to_vec();
                list.retain(&keep);
                globals.intern_decorations(list)
            })
        };
        let Self { globals, functions, .. } = self;
        for global in globals.all().collect::<Vec<_>>() {
            let set = globals.inst(global).decorations;
            let kept = replacement(globals, set);
            globals.set_decorations(global, kept);
        }
        for function in functions.iter_mut() {
            for local in function.locals().collect::<Vec<_>>() {
                function.set_decorations(
                    local,
                    replacement(globals, function.local(local).decorations),
                );
            }
        }
    }

    /// Deletes each first global, and lets the second stand for it everywhere.
    pub fn replace_globals(&mut self, pairs: &[(Global, Ref)]) {
        if pairs.is_empty() {
            return;
        }
        let mut replacements = self.globals.table(Ref::NONE);
        for &(global, replacement) in pairs {
            replacements[global] = replacement;
            self.globals.remove(global);
        }
        let replacement = |value: Ref| {
            Some(replacements[value.global()?]).filter(|replacement| !replacement.is_none())
        };
        let resolve =
            |value| std::iter::successors(Some(value), |&v| replacement(v)).last().unwrap_or(value);
        self.globals.map_refs(resolve);
        for function in self.functions.iter_mut() {
            function.arena.map_operands(resolve);
            function.arena.map_locations(resolve);
            function.touch_if(true);
        }
    }
}
