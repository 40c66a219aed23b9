//! A function together with the globals that it names.
//!
//! While functions are edited, perhaps in parallel, the globals are frozen. New types and constants
//! go to the editor's own `NewGlobals`, and only those that the function still uses at the end join
//! the module. So a fold that gives up leaves nothing behind, and threads never compete.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::arena::{Arena, GlobalKey};
use super::globals::InternedArena;
use super::intern::{content_hash, has_identity};
use super::{DecorationSets, Draft, Function, Global, Globals, Inst, Intern, Local, Origin, Ref};
use super::{Head, Resolved, Type, View};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op};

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

impl FunctionView<'_> {
    #[inline]
    fn is_local(&self, value: Ref) -> bool {
        value.offset_from(Local(0)) < self.function.arena.bound()
    }
}

impl View for FunctionView<'_> {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let value = value.into();
        if self.is_local(value) {
            self.function.local(Local(value.bits()))
        } else {
            self.globals.inst(value)
        }
    }

    #[inline]
    fn head(&self, value: impl Into<Ref>) -> Head {
        let value = value.into();
        if self.is_local(value) {
            self.function.local_head(Local(value.bits()))
        } else {
            self.globals.head(value)
        }
    }

    fn decoration_sets(&self) -> &DecorationSets {
        self.globals.decoration_sets()
    }
}

/// Globals that one function has asked for, numbered on from the module's.
#[derive(Debug)]
pub struct NewGlobals {
    first: u32,
    store: InternedArena,
    /// Which of them the function still uses, once it is finished.
    is_used: Vec<bool>,
}

pub struct Editor<'m> {
    function: &'m mut Function,
    globals: &'m Globals,
    added: NewGlobals,
}

impl<'m> Editor<'m> {
    pub fn new(function: &'m mut Function, globals: &'m Globals) -> Self {
        let first = globals.store.arena.bound() as u32;
        Self {
            function,
            globals,
            added: NewGlobals { first, store: InternedArena::default(), is_used: Vec::new() },
        }
    }

    /// The module's globals, without the new ones.
    pub fn globals(&self) -> &'m Globals {
        self.globals
    }

    /// Ends the editing, and returns the new globals. The caller must pass them to
    /// [`Globals::adopt`].
    pub fn finish(mut self) -> NewGlobals {
        let resolved = self.function.resolve_uses();
        if self.added.store.arena.bound() > 0 {
            self.added.is_used = self.added.used_by(resolved);
        }
        self.added
    }

    /// A new uninitialized variable that holds a `ty`.
    pub fn add_temporary(&mut self, ty: Type) -> Local {
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let draft = Draft::new(Op::Variable, pointer, &[]);
        self.add_variable(draft.literals(&[StorageClass::Function as u32]), Origin::default())
    }

    /// Deletes an instruction and makes it an alias of `value`.
    #[inline]
    pub fn replace(&mut self, inst: Local, value: impl Into<Ref>) {
        let value = self.resolve(value);
        debug_assert!(
            !self.aliases.checks.types || self.are_interchangeable(inst.into(), value),
            "`{}` is replaced by `{}`, which has another type",
            self.text_of(inst),
            self.text_of(value)
        );
        if value != inst {
            self.remove(inst);
            let bound = self.arena.bound();
            self.aliases.values.add(inst, value, bound);
        }
    }

    /// A module may declare one pointer type twice.
    fn are_interchangeable(&self, a: Ref, b: Ref) -> bool {
        let (a, b) = (self.type_of(a), self.type_of(b));
        let target = |ty| Some((self.storage_class(ty)?, self.pointee(ty)));
        a == b || (target(a).is_some() && target(a) == target(b))
    }

    /// Hands `use_copy` a draft of the instruction that does not borrow the function.
    pub fn with_copy<R>(&mut self, inst: Local, use_copy: impl FnOnce(&mut Self, Draft) -> R) -> R {
        self.resolve_args(inst);
        let Draft { op, set, ty, args, literals, decorations } = self.draft(inst);
        let args = SmallVec::<[Ref; 8]>::from_slice(args);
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

impl NewGlobals {
    pub fn is_empty(&self) -> bool {
        self.store.arena.bound() == 0
    }

    #[inline]
    fn index(&self, value: Ref) -> Option<usize> {
        Some(value.global()?.0.checked_sub(self.first)? as usize)
    }

    fn has_scopes(&self) -> bool {
        self.store.arena.heads().any(|head| head.effect == Effect::Debug)
    }

    fn used_by(&self, resolved: Resolved) -> Vec<bool> {
        let (function, arena) = (resolved.0, &self.store.arena);
        let mut is_used = vec![false; arena.bound()];
        resolved.find_uses(Global(self.first), arena.bound(), |index| is_used[index] = true);
        let mut mark = |value: Ref| {
            _ = is_used.get_mut(value.offset_from(Global(self.first))).map(|used| *used = true)
        };
        let is_pooled = |ty: Ref| ty.offset_from(Global(self.first)) < arena.bound();
        let heads = function.arena.heads().filter(|head| is_pooled(head.ty) && head.is_live());
        heads.for_each(|head| mark(head.ty));
        if self.has_scopes() {
            function
                .locals()
                .chain(function.debug_insts())
                .for_each(|local| mark(function.location(local).scope));
        }
        // An entry names only earlier ones.
        for index in (0..arena.bound()).rev() {
            if is_used[index] {
                let operands =
                    arena.get(index).args().iter().copied().chain([arena.head(index).ty]);
                operands.filter_map(|arg| self.index(arg)).for_each(|used| is_used[used] = true);
            }
        }
        is_used
    }
}

impl Editor<'_> {
    /// Returns the arena that holds a value that is not local, and the value's index there.
    #[inline]
    fn outside(&self, value: Ref) -> (&Arena<GlobalKey>, usize) {
        match value.offset_from(Global(0)) {
            index if index < self.added.first as usize => (&self.globals.store.arena, index),
            index => (&self.added.store.arena, index - self.added.first as usize),
        }
    }
}

impl View for Editor<'_> {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        let value = value.into();
        self.assert_resolved(value);
        if value.offset_from(Local(0)) < self.function.arena.bound() {
            return self.function.local(Local(value.bits()));
        }
        let (arena, index) = self.outside(value);
        arena.get(index)
    }

    #[inline]
    fn head(&self, value: impl Into<Ref>) -> Head {
        let value = value.into();
        if value.offset_from(Local(0)) < self.function.arena.bound() {
            return self.function.local_head(Local(value.bits()));
        }
        let (arena, index) = self.outside(value);
        arena.head(index)
    }

    #[inline]
    fn decoration_sets(&self) -> &DecorationSets {
        self.globals.decoration_sets()
    }

    #[inline]
    fn assert_resolved(&self, value: Ref) {
        self.aliases.assert_resolved(&[value]);
    }
}

impl Intern for Editor<'_> {
    fn intern(&mut self, draft: Draft) -> Ref {
        let hash = content_hash(&draft);
        if let Some(index) = self.globals.store.find(&draft, hash) {
            return Global(index).into();
        }
        let NewGlobals { first, store, .. } = &mut self.added;
        let index = store.find(&draft, hash).unwrap_or_else(|| {
            if store.arena.bound() == 0 {
                // These arenas last until the phase ends, so small functions must have small ones.
                *store = InternedArena::with_capacity((self.function.size() / 16).clamp(2, 28));
            }
            let index = store.arena.add(&draft, Origin::default(), ());
            if !has_identity(&draft) {
                store.remember(index, &draft);
            }
            index
        });
        Global(*first + index).into()
    }
}

impl Globals {
    /// Takes in the new globals that the function uses, and renames those uses.
    pub fn adopt(&mut self, added: NewGlobals, function: &mut Function) {
        let (arena, is_used) = (&added.store.arena, &added.is_used);
        if arena.bound() == 0 {
            return;
        }
        let mut adopted = vec![Ref::NONE; arena.bound()];
        let rename = |adopted: &[Ref], value: Ref| {
            *adopted.get(value.offset_from(Global(added.first))).unwrap_or(&value)
        };
        // While the new globals land at the numbers that the editor gave them, no use needs
        // renaming. Unused ones are left as gaps to keep it so.
        let mut is_in_place = self.bound() == added.first as usize;
        for (index, number) in (0..arena.bound()).zip(added.first..) {
            if is_used[index] {
                let draft = arena.get(index).draft(rename(&adopted, arena.head(index).ty));
                let args: SmallVec<[Ref; 8]> =
                    draft.args.iter().map(|&arg| rename(&adopted, arg)).collect();
                adopted[index] = self.intern(Draft { args: &args, ..draft });
                is_in_place &= adopted[index] == Global(number);
            } else if is_in_place {
                self.reserve();
            }
        }
        if is_in_place {
            return;
        }
        function.arena.map_operands(|value| rename(&adopted, value));
        if added.has_scopes() {
            function.arena.map_locations(|value| rename(&adopted, value));
        }
    }
}
