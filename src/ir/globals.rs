//! Everything outside function bodies.

use super::arena::{Arena, GlobalKey};
use super::intern::{content_hash, has_identity};
use super::stamp::Owner;
use super::{
    Decoration, DecorationSets, Decorations, Draft, Global, Head, Inst, Intern, NameTarget,
};
use super::{Names, OperandTable, Origin, Ref, Stamp, Table, View};
use crate::grammar::spirv::Capability;
use crate::grammar::{Effect, Op, Version, debug, decode_string, encode_string};
use crate::hash::HandleTable;

/// The parts of a module, in binary order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    /// Strings and sources. A source's entry holds its continuations too.
    Sources,
    Processes,
    DecorationGroups,
    /// Types, constants, variables and debug information. The writer puts operands first.
    Declarations,
    /// Non-semantic instructions that follow the functions.
    Trailing,
    /// Functions, lines and scopes, which are written where they apply.
    Unlisted,
}

impl Section {
    #[inline]
    pub fn of(draft: &Draft) -> Self {
        match draft.op {
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::ModuleProcessed => Self::Processes,
            Op::DecorationGroup => Self::DecorationGroups,
            Op::Function | Op::Line => Self::Unlisted,
            _ if draft.set.is_debug_info()
                && matches!(draft.literals, [debug::SCOPE | debug::LINE, ..]) =>
            {
                Self::Unlisted
            }
            _ => Self::Declarations,
        }
    }
}

/// An arena whose identity-free entries can be found by content.
#[derive(Clone, Debug, Default)]
pub(super) struct InternedArena {
    pub arena: Arena<GlobalKey>,
    by_content: HandleTable<u32>,
}

impl InternedArena {
    pub fn with_capacity(insts: usize) -> Self {
        Self { arena: Arena::with_capacity(insts), by_content: HandleTable::with_capacity(insts) }
    }

    /// Looks up an entry by content. Candidates are compared with the arena, so one that was
    /// deleted or rewritten is never found under its old content.
    #[inline]
    pub fn find(&self, draft: &Draft, hash: u32) -> Option<u32> {
        self.by_content.find(hash, |&index| holds(&self.arena, index, draft)).copied()
    }

    /// Indexes the entry at `index` by its content, unless an equal one is indexed already. Returns
    /// whether there was such a duplicate.
    #[inline]
    pub fn remember(&mut self, index: u32, draft: &Draft) -> bool {
        let Self { arena, by_content } = self;
        let is_equal = |&other: &u32| holds(arena, other, draft);
        by_content.find_or_add(content_hash(draft), index, is_equal).is_some_and(|it| *it != index)
    }
}

#[inline(never)]
fn holds(arena: &Arena<GlobalKey>, index: u32, draft: &Draft) -> bool {
    arena.head(index as usize).ty == draft.ty && arena.get(index as usize).matches(draft)
}

#[derive(Clone, Debug)]
pub struct Globals {
    version: Version,
    pub(super) store: InternedArena,
    sections: [Vec<Global>; Section::Unlisted as usize + 1],
    decorations: DecorationSets,
    names: Names,
    /// A bit for each opcode that a global has had.
    opcodes: [u64; Op::ALL.len().div_ceil(64)],
    may_have_duplicates: bool,
    revision: u64,
    preamble_revision: u64,
    owner: Owner,
}

impl Globals {
    pub fn new(version: Version, expected: usize) -> Self {
        let mut sections: [Vec<Global>; _] = Default::default();
        sections[Section::Declarations as usize].reserve(expected);
        Self {
            version,
            store: InternedArena::with_capacity(expected),
            sections,
            decorations: DecorationSets::default(),
            names: Names::default(),
            opcodes: [0; _],
            may_have_duplicates: false,
            revision: 0,
            preamble_revision: 0,
            owner: Owner::default(),
        }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn set_version(&mut self, version: Version) {
        let old = std::mem::replace(&mut self.version, version);
        self.touch(old != version);
    }

    /// Advances with every edit.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The state that the module's features hold for. Every edit changes it, but for additions to
    /// the declarations and changes to names.
    pub fn preamble_stamp(&self) -> Stamp {
        self.owner.stamp(self.preamble_revision + u64::from(self.decorations.all_traits().bits()))
    }

    fn touch(&mut self, differs: bool) {
        self.revision += u64::from(differs);
        self.preamble_revision += u64::from(differs);
    }

    /// How many globals there have ever been.
    pub fn bound(&self) -> usize {
        self.store.arena.bound()
    }

    pub fn table<V: Clone>(&self, value: V) -> Table<Global, V> {
        Table::filled(self.store.arena.bound(), value)
    }

    pub fn operand_table<V: Clone>(&self, value: V) -> OperandTable<Global, V> {
        OperandTable::filled(self.store.arena.bound(), value)
    }

    /// Returns the heads of all globals in order of creation, deleted ones included.
    #[inline]
    pub fn heads(&self) -> impl DoubleEndedIterator<Item = (Global, &Head)> {
        self.store.arena.heads().enumerate().map(|(index, head)| (Global(index as u32), head))
    }

    /// The globals whose head passes the test, in order of creation.
    #[inline]
    pub fn globals_where(&self, test: impl Fn(&Head) -> bool) -> impl Iterator<Item = Global> {
        self.heads().filter(move |(_, head)| test(head) && head.is_live()).map(|(global, _)| global)
    }

    /// The debug information.
    pub fn debug_insts(&self) -> impl Iterator<Item = Global> {
        let extended = self.with_op(Op::ExtInst).chain(self.with_op(Op::ExtInstWithForwardRefsKHR));
        extended.filter(|&global| self.head(global).effect == Effect::Debug)
    }

    /// As `globals_where` for one opcode, but at no cost if no global has ever had it.
    pub fn with_op(&self, op: Op) -> impl Iterator<Item = Global> {
        let has_had = self.opcodes[op as usize / 64] >> (op as usize % 64) & 1 == 1;
        has_had.then(|| self.globals_where(move |head| head.op == op)).into_iter().flatten()
    }

    /// False only if no global has a location.
    pub fn has_locations(&self) -> bool {
        self.store.arena.has_locations()
    }

    /// Returns a global whose head and key disagree on whether it is live.
    pub fn find_stale_head(&self) -> Option<Global> {
        self.store.arena.find_stale_head().map(|index| Global(index as u32))
    }

    pub fn origin(&self, global: Global) -> Origin {
        self.store.arena.origin(global.0 as usize)
    }

    pub fn section(&self, section: Section) -> impl DoubleEndedIterator<Item = Global> {
        self.sections[section as usize].iter().copied().filter(|&global| self.is_live(global))
    }

    /// Every live global, section by section.
    pub fn all(&self) -> impl Iterator<Item = Global> {
        self.sections.iter().flatten().copied().filter(|&global| self.is_live(global))
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// False only if no two identity-free globals are equal.
    pub fn may_have_duplicates(&self) -> bool {
        self.may_have_duplicates
    }

    /// The identity-free global that equals the draft.
    pub fn find(&self, draft: &Draft) -> Option<Global> {
        self.store.find(draft, content_hash(draft)).map(Global)
    }

    /// A handle for a global that is named before it is defined.
    #[inline]
    pub fn reserve(&mut self) -> Global {
        Global(self.store.arena.reserve())
    }

    #[inline]
    pub fn define(&mut self, global: Global, section: Section, draft: Draft, origin: Origin) {
        self.store.arena.define(global.0 as usize, &draft, origin);
        self.enter(global, section, &draft);
    }

    #[inline]
    fn enter(&mut self, global: Global, section: Section, draft: &Draft) {
        self.sections[section as usize].push(global);
        self.index(global, draft);
        self.revision += 1;
        self.preamble_revision += u64::from(section < Section::Sources);
    }

    /// Adds a type, constant or variable, even if an equal one exists.
    #[inline]
    pub fn declare(&mut self, draft: Draft, origin: Origin) -> Global {
        let global = Global(self.store.arena.add(&draft, origin, ()));
        self.enter(global, Section::Declarations, &draft);
        global
    }

    /// Adds a global even if an equal one exists.
    pub fn add(&mut self, draft: Draft) -> Global {
        let global = self.reserve();
        self.define(global, Section::of(&draft), draft, Origin::default());
        global
    }

    /// Adds an `OpCapability`, unless the module has it already.
    pub fn declare_capability(&mut self, capability: Capability) {
        let literals = [capability as u32];
        if !self.section(Section::Capabilities).any(|global| self.literals(global) == literals) {
            self.add(Draft::untyped(Op::Capability, &[]).literals(&literals));
        }
    }

    /// Adds an `OpExtension`, unless the module has it already.
    pub fn declare_extension(&mut self, name: &str) {
        self.declare_named(Op::Extension, name);
    }

    /// The import of an extended instruction set, which is added if the module lacks it.
    pub fn import(&mut self, name: &str) -> Global {
        self.declare_named(Op::ExtInstImport, name)
    }

    fn declare_named(&mut self, op: Op, name: &str) -> Global {
        let words: Vec<u32> = encode_string(name.as_bytes()).collect();
        let found = self.with_op(op).find(|&global| self.literals(global) == words);
        found.unwrap_or_else(|| self.add(Draft::untyped(op, &[]).literals(&words)))
    }

    pub fn remove_extension(&mut self, name: &str) {
        let is_named = |&global: &Global| decode_string(self.literals(global)) == name.as_bytes();
        let named: Vec<Global> = self.section(Section::Extensions).filter(is_named).collect();
        named.into_iter().for_each(|extension| self.remove(extension));
    }

    #[inline(always)]
    fn index(&mut self, global: Global, draft: &Draft) {
        self.opcodes[draft.op as usize / 64] |= 1 << (draft.op as usize % 64);
        if !has_identity(draft) {
            self.may_have_duplicates |= self.store.remember(global.0, draft);
        }
    }

    /// Changes a global in place; its users see the new one.
    pub fn rewrite(&mut self, global: Global, draft: Draft) {
        if self.store.arena.rewrite(global.0 as usize, &draft) {
            self.index(global, &draft);
            self.touch(true);
        }
    }

    pub fn set_args(&mut self, global: Global, args: &[Ref]) {
        let literals = self.literals(global).to_vec();
        let Draft { op, set, ty, decorations, .. } = self.draft(global);
        self.rewrite(global, Draft { op, set, ty, args, literals: &literals, decorations });
    }

    /// Appends operands to a global that has an identity.
    pub fn extend_operands(&mut self, global: Global, args: &[Ref], literals: &[u32]) {
        self.store.arena.extend_operands(global.0 as usize, args, literals);
        self.touch(true);
    }

    pub fn remove(&mut self, global: Global) {
        let was_live = self.store.arena.remove(global.0 as usize).is_some();
        self.touch(was_live);
    }

    pub fn intern_decorations(
        &mut self,
        list: impl IntoIterator<Item = Decoration>,
    ) -> Decorations {
        self.decorations.intern(list)
    }

    pub fn set_decorations(&mut self, global: Global, decorations: Decorations) {
        let differs = self.store.arena.set_decorations(global.0 as usize, decorations);
        self.touch(differs);
    }

    pub fn set_names(&mut self, names: Names) {
        self.names = names;
        self.revision += 1;
    }

    pub fn add_name(&mut self, target: NameTarget, text: &[u32]) {
        self.names.add(target, text);
        self.revision += 1;
    }

    /// Moves each name to the target that `map` gives, or drops it.
    pub fn retarget_names(&mut self, map: impl FnMut(NameTarget) -> Option<NameTarget>) {
        self.revision += u64::from(self.names.retarget(map));
    }

    pub(super) fn map_refs(&mut self, map: impl Fn(Ref) -> Ref) {
        self.store.arena.map_operands(&map);
        self.store.arena.map_locations(&map);
        self.decorations.map_refs(&map);
        let mut by_content = HandleTable::with_capacity(self.bound());
        let mut has_duplicates = false;
        for (global, draft) in self.all().map(|global| (global, self.draft(global))) {
            let is_equal = |&other: &u32| holds(&self.store.arena, other, &draft);
            has_duplicates |= !has_identity(&draft)
                && by_content.find_or_add(content_hash(&draft), global.0, is_equal).is_some();
        }
        (self.store.by_content, self.may_have_duplicates) = (by_content, has_duplicates);
    }
}

impl View for Globals {
    #[inline]
    fn inst(&self, value: impl Into<Ref>) -> Inst<'_> {
        self.store.arena.get(value.into().offset_from(Global(0)))
    }

    #[inline]
    fn head(&self, value: impl Into<Ref>) -> Head {
        self.store.arena.head(value.into().offset_from(Global(0)))
    }

    #[inline]
    fn decoration_sets(&self) -> &DecorationSets {
        &self.decorations
    }
}

impl Intern for Globals {
    fn intern(&mut self, draft: Draft) -> Ref {
        self.find(&draft).unwrap_or_else(|| self.add(draft)).into()
    }
}
