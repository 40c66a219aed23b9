//! A function together with the globals that it names.
//!
//! While functions are edited, perhaps in parallel, the globals are frozen. New types and constants
//! go to the editor's own pool, and only those that the function still uses at the end join the
//! module. So a fold that gives up leaves nothing behind, and threads never compete.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::globals::InternedArena;
use super::intern::{content_hash, has_identity};
use super::{DecorationSets, Draft, Function, Global, Globals, Inst, Intern, Local, Origin, Ref};
use super::{Type, View};
use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;

/// A read-only look at a function.
#[derive(Clone, Copy)]
pub struct FunctionView<'m> {
    pub function: &'m Function,
    pub globals: &'m Globals,
}

impl Deref for FunctionView<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl View for FunctionView<'_> {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let value = value.into();
        value.local().map_or_else(|| self.globals.inst(value), |local| self.function.local(local))
    }

    #[inline]
    fn type_of(&self, value: impl Into<Ref>) -> Type {
        let value = value.into();
        value.local().map_or_else(|| self.globals.type_of(value), |local| self.local_type(local))
    }

    fn decoration_sets(&self) -> &DecorationSets {
        self.globals.decoration_sets()
    }
}

/// Globals that one function has asked for, numbered on from the module's.
#[derive(Debug)]
pub struct Pool {
    first: u32,
    store: InternedArena,
}

pub struct Editor<'m> {
    function: &'m mut Function,
    globals: &'m Globals,
    pool: Pool,
}

impl<'m> Editor<'m> {
    pub fn new(function: &'m mut Function, globals: &'m Globals) -> Self {
        let first = globals.store.arena.bound() as u32;
        Self { function, globals, pool: Pool { first, store: InternedArena::default() } }
    }

    /// The module's globals, without the pool.
    pub fn globals(&self) -> &'m Globals {
        self.globals
    }

    /// The pool must then go to [`Globals::adopt`].
    pub fn finish(self) -> Pool {
        self.function.resolve_uses();
        self.pool
    }

    /// A new uninitialized variable that holds a `ty`.
    pub fn add_temporary(&mut self, ty: Type) -> Local {
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let draft = Draft::new(Op::Variable, pointer, &[]);
        self.add_variable(draft.literals(&[StorageClass::Function as u32]), Origin::default())
    }

    /// Hands `use_copy` a draft of the instruction that does not borrow the function.
    pub fn with_copy<R>(&mut self, inst: Local, use_copy: impl FnOnce(&mut Self, Draft) -> R) -> R {
        let Draft { op, set, ty, args, literals, decorations } = self.draft(inst);
        let args: SmallVec<[Ref; 8]> = args.iter().map(|&arg| self.resolve(arg)).collect();
        let literals = SmallVec::<[u32; 8]>::from_slice(literals);
        use_copy(self, Draft { op, set, ty, args: &args, literals: &literals, decorations })
    }
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl Pool {
    #[inline]
    fn index(&self, value: Ref) -> Option<usize> {
        Some(value.global()?.0.checked_sub(self.first)? as usize)
    }
}

impl View for Editor<'_> {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let value = value.into();
        match (value.local(), self.pool.index(value)) {
            (Some(local), _) => self.function.local(local),
            (_, Some(index)) => self.pool.store.arena.get(index),
            _ => self.globals.inst(value),
        }
    }

    #[inline]
    fn type_of(&self, value: impl Into<Ref>) -> Type {
        let value = value.into();
        match (value.local(), self.pool.index(value)) {
            (Some(local), _) => self.function.local_type(local),
            (_, Some(index)) => self.pool.store.arena.types[index],
            _ => self.globals.type_of(value),
        }
    }

    #[inline]
    fn decoration_sets(&self) -> &DecorationSets {
        self.globals.decoration_sets()
    }
}

impl Intern for Editor<'_> {
    fn intern(&mut self, draft: Draft) -> Ref {
        let hash = content_hash(&draft);
        if let Some(index) = self.globals.store.find(&draft, hash) {
            return Global(index).into();
        }
        let Pool { first, store } = &mut self.pool;
        let index = store.find(&draft, hash).unwrap_or_else(|| {
            let index = store.arena.add(&draft, Origin::default());
            if !has_identity(&draft) {
                store.remember(index, hash);
            }
            index
        });
        Global(*first + index).into()
    }
}

impl Globals {
    /// Takes in what the function uses of its pool, and renames those uses.
    pub fn adopt(&mut self, pool: Pool, function: &mut Function) {
        let arena = &pool.store.arena;
        if arena.bound() == 0 {
            return;
        }
        let mut is_used = vec![false; arena.bound()];
        let mut mark = |value: Ref| pool.index(value).map(|index| is_used[index] = true);
        for local in function.locals().chain(function.notes()) {
            for &arg in function.local(local).args() {
                mark(arg);
            }
            mark(function.local_type(local));
            mark(function.location(local).scope);
        }
        // An entry names only earlier ones.
        for index in (0..arena.bound()).rev() {
            if is_used[index] {
                let operands = arena.get(index).args().iter().chain([&arena.types[index]]);
                operands.filter_map(|&arg| pool.index(arg)).for_each(|used| is_used[used] = true);
            }
        }
        let mut adopted = vec![Ref::NONE; arena.bound()];
        let rename = |adopted: &[Ref], value| pool.index(value).map_or(value, |i| adopted[i]);
        for index in (0..arena.bound()).filter(|&index| is_used[index]) {
            let draft = arena.get(index).draft(rename(&adopted, arena.types[index]));
            let args: SmallVec<[Ref; 8]> =
                draft.args.iter().map(|&a| rename(&adopted, a)).collect();
            adopted[index] = self.intern(Draft { args: &args, ..draft });
        }
        function.arena.map_refs(|value| rename(&adopted, value));
        function.forwards.iter_mut().for_each(|value| *value = rename(&adopted, *value));
    }
}
