//! Storage for instructions, shared by functions and globals.

use std::ops::{Deref, Range};

use slotmap::{Key, SlotMap};

use super::{Decorations, Ref, Type};
use crate::grammar::{Effect, ExtSet, Glsl, Op, effect};

slotmap::new_key_type! {
    pub struct LocalKey;
    pub struct GlobalKey;
}

/// Where an instruction is in the source. Each part is an interned global that is in no section, so
/// deleting that global takes the attribute off every instruction at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// An `OpLine`.
    pub line: Ref,
    /// A `DebugLine`.
    pub debug_line: Ref,
    /// A `DebugScope`.
    pub scope: Ref,
}

impl Location {
    pub fn parts(self) -> [Ref; 3] {
        [self.line, self.debug_line, self.scope]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// The id in the input, or zero. Copies share it, and the first one written gets it.
    pub id: u32,
    pub location: Location,
}

/// An instruction to be added. Ids and literals are kept apart, each in binary order.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub op: Op,
    pub set: ExtSet,
    pub ty: Type,
    pub args: &'a [Ref],
    pub literals: &'a [u32],
    pub decorations: Decorations,
}

impl<'a> Draft<'a> {
    pub fn new(op: Op, ty: Type, args: &'a [Ref]) -> Self {
        Self { op, set: ExtSet::Unknown, ty, args, literals: &[], decorations: Decorations::NONE }
    }

    /// An instruction without a result type.
    pub fn untyped(op: Op, args: &'a [Ref]) -> Self {
        Self::new(op, Ref::NONE, args)
    }

    /// An `OpExtInst`, whose first argument is the import and whose first literal is the number.
    pub fn extended(set: ExtSet, ty: Type, args: &'a [Ref], literals: &'a [u32]) -> Self {
        Self { set, literals, ..Self::new(Op::ExtInst, ty, args) }
    }

    pub fn literals(self, literals: &'a [u32]) -> Self {
        Self { literals, ..self }
    }

    pub fn glsl(&self) -> Option<Glsl> {
        if self.set == ExtSet::Glsl { Glsl::from_u32(*self.literals.first()?) } else { None }
    }

    pub fn decorated(self, decorations: Decorations) -> Self {
        Self { decorations, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let span = Self { start: pool.len() as u32, len: items.len() as u32 };
        // Short lists of known length are copied without a call.
        match *items {
            [] => {}
            [a] => pool.push(a),
            [a, b] => pool.extend_from_slice(&[a, b]),
            [a, b, c] => pool.extend_from_slice(&[a, b, c]),
            _ => pool.extend_from_slice(items),
        }
        span
    }

    /// Reuses the old place when the new items fit.
    fn assign<T: Copy>(&mut self, pool: &mut Vec<T>, items: &[T]) {
        if items.len() <= self.len as usize {
            self.len = items.len() as u32;
            pool[self.range()].copy_from_slice(items);
        } else {
            *self = Self::append(pool, items);
        }
    }

    /// Costs only the new items while the span is the last in its pool.
    fn extend<T: Copy>(&mut self, pool: &mut Vec<T>, items: &[T]) {
        if self.range().end != pool.len() && !items.is_empty() {
            let start = pool.len() as u32;
            pool.extend_from_within(self.range());
            self.start = start;
        }
        pool.extend_from_slice(items);
        self.len += items.len() as u32;
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub op: Op,
    /// `Unknown` unless this is an extended instruction.
    pub set: ExtSet,
    pub effect: Effect,
    pub decorations: Decorations,
    args: Span,
    literals: Span,
}

#[derive(Clone, Debug, Default)]
struct Operands {
    args: Vec<Ref>,
    literals: Vec<u32>,
}

/// A read-only look at one instruction.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    record: &'a Record,
    operands: &'a Operands,
}

static NO_OPERANDS: Operands = Operands { args: Vec::new(), literals: Vec::new() };
static DEAD: Record = Record {
    op: Op::Nop,
    set: ExtSet::Unknown,
    effect: Effect::Pure,
    decorations: Decorations::NONE,
    args: Span::EMPTY,
    literals: Span::EMPTY,
};

impl Deref for Inst<'_> {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        self.record
    }
}

impl<'a> Inst<'a> {
    /// What a deleted instruction, a block or [`Ref::NONE`] reads as.
    #[inline]
    pub fn dead() -> Self {
        Self { record: &DEAD, operands: &NO_OPERANDS }
    }

    #[inline(always)]
    pub fn args(self) -> &'a [Ref] {
        &self.operands.args[self.record.args.range()]
    }

    #[inline(always)]
    pub fn literals(self) -> &'a [u32] {
        &self.operands.literals[self.record.literals.range()]
    }

    /// [`Ref::NONE`] past the end.
    #[inline]
    pub fn arg(self, index: usize) -> Ref {
        self.args().get(index).copied().unwrap_or(Ref::NONE)
    }

    #[inline]
    pub fn literal(self, index: usize) -> Option<u32> {
        self.literals().get(index).copied()
    }

    #[inline]
    pub fn glsl(self) -> Option<Glsl> {
        if self.set == ExtSet::Glsl { Glsl::from_u32(self.literal(0)?) } else { None }
    }

    /// The instruction's number, if it belongs to a debug information set.
    #[inline]
    pub fn debug_kind(self) -> Option<u32> {
        if self.effect == Effect::Note { self.literal(0) } else { None }
    }

    /// The arguments without the import of an extended instruction.
    pub fn operands(self) -> &'a [Ref] {
        self.args().get(usize::from(self.op == Op::ExtInst)..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn draft(self, ty: Type) -> Draft<'a> {
        let Record { op, set, decorations, .. } = *self.record;
        Draft { op, set, ty, args: self.args(), literals: self.literals(), decorations }
    }

    /// Whether the draft has this instruction's opcode, operands and decorations.
    #[inline]
    pub fn matches(self, draft: &Draft) -> bool {
        self.op == draft.op
            && self.decorations == draft.decorations
            && self.args().iter().eq(draft.args)
            && self.literals().iter().eq(draft.literals)
    }
}

/// What is asked most often of an instruction, kept where one index finds it.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// It outlives the instruction, so that a note can still tell what it has lost.
    pub ty: Type,
    pub op: Op,
    pub effect: Effect,
    pub is_decorated: bool,
}

impl Head {
    pub const DEAD: Self =
        Self { ty: Ref::NONE, op: Op::Nop, effect: Effect::Pure, is_decorated: false };

    #[inline(always)]
    fn of(draft: &Draft) -> Self {
        let &Draft { op, set, ty, literals, decorations, .. } = draft;
        Self { ty, op, effect: effect(op, set, literals), is_decorated: !decorations.is_empty() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Arena<K: Key> {
    records: SlotMap<K, Record>,
    /// Append-only, so an index never comes to name another instruction.
    rows: Vec<(K, Head)>,
    pub origins: Vec<Origin>,
    operands: Operands,
}

impl<K: Key> Arena<K> {
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            records: SlotMap::with_capacity_and_key(insts),
            rows: Vec::with_capacity(insts),
            origins: Vec::with_capacity(insts),
            operands: Operands {
                args: Vec::with_capacity(insts * 2),
                literals: Vec::with_capacity(insts / 2),
            },
        }
    }

    /// One more than the highest index ever handed out.
    #[inline]
    pub fn bound(&self) -> usize {
        self.rows.len()
    }

    pub fn live_count(&self) -> usize {
        self.records.len()
    }

    #[inline(always)]
    fn record(&self, index: usize) -> Option<&Record> {
        self.records.get(self.rows.get(index)?.0)
    }

    #[inline(always)]
    pub fn head(&self, index: usize) -> Head {
        self.rows.get(index).map_or(Head::DEAD, |&(_, head)| head)
    }

    /// In order of creation, those of deleted instructions too.
    #[inline]
    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.rows.iter().map(|(_, head)| head)
    }

    /// The live instructions in no particular order, which is quickest.
    #[inline]
    pub fn live(&self) -> impl Iterator<Item = Inst<'_>> {
        self.records.values().map(|record| Inst { record, operands: &self.operands })
    }

    /// Whether that made a difference.
    pub fn set_type(&mut self, index: usize, ty: Type) -> bool {
        std::mem::replace(&mut self.rows[index].1.ty, ty) != ty
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Inst<'_> {
        Inst { record: self.record(index).unwrap_or(&DEAD), operands: &self.operands }
    }

    #[inline(always)]
    fn insert(&mut self, draft: &Draft) -> (K, Head) {
        let (&Draft { op, set, args, literals, decorations, .. }, head) = (draft, Head::of(draft));
        let args = Span::append(&mut self.operands.args, args);
        let literals = Span::append(&mut self.operands.literals, literals);
        (
            self.records.insert(Record {
                op,
                set,
                effect: head.effect,
                decorations,
                args,
                literals,
            }),
            head,
        )
    }

    #[inline(always)]
    fn push(&mut self, row: (K, Head), origin: Origin) -> u32 {
        self.rows.push(row);
        self.origins.push(origin);
        self.rows.len() as u32 - 1
    }

    #[inline(always)]
    pub fn add(&mut self, draft: &Draft, origin: Origin) -> u32 {
        let row = self.insert(draft);
        self.push(row, origin)
    }

    /// An index for an instruction that is named before it is defined.
    pub fn reserve(&mut self) -> u32 {
        self.push((K::null(), Head::DEAD), Origin::default())
    }

    pub fn define(&mut self, index: usize, draft: &Draft, origin: Origin) {
        assert!(self.rows[index].0.is_null(), "only a reserved index can be defined");
        self.rows[index] = self.insert(draft);
        self.origins[index] = origin;
    }

    /// Whether it was live.
    #[inline]
    pub fn remove(&mut self, index: usize) -> bool {
        let (key, head) = &mut self.rows[index];
        *head = Head { ty: head.ty, ..Head::DEAD };
        self.records.remove(*key).is_some()
    }

    /// Whether that made a difference.
    pub fn rewrite(&mut self, index: usize, draft: &Draft) -> bool {
        if self.head(index).ty == draft.ty && self.get(index).matches(draft) {
            return false;
        }
        let (key, head) = &mut self.rows[index];
        *head = Head::of(draft);
        let record = &mut self.records[*key];
        record.op = draft.op;
        record.set = draft.set;
        record.effect = head.effect;
        record.decorations = draft.decorations;
        record.args.assign(&mut self.operands.args, draft.args);
        record.literals.assign(&mut self.operands.literals, draft.literals);
        true
    }

    /// Whether that made a difference.
    pub fn set_args(&mut self, index: usize, args: &[Ref]) -> bool {
        let differs = self.get(index).args() != args;
        self.records[self.rows[index].0].args.assign(&mut self.operands.args, args);
        differs
    }

    pub fn extend_operands(&mut self, index: usize, args: &[Ref], literals: &[u32]) {
        let record = &mut self.records[self.rows[index].0];
        record.args.extend(&mut self.operands.args, args);
        record.literals.extend(&mut self.operands.literals, literals);
    }

    /// Whether that made a difference.
    pub fn set_decorations(&mut self, index: usize, decorations: Decorations) -> bool {
        self.rows[index].1.is_decorated = !decorations.is_empty();
        std::mem::replace(&mut self.records[self.rows[index].0].decorations, decorations)
            != decorations
    }

    #[inline]
    pub fn args_mut(&mut self, index: usize) -> &mut [Ref] {
        let span = self.record(index).map_or(Span::EMPTY, |record| record.args);
        &mut self.operands.args[span.range()]
    }

    /// Every argument ever stored, those of deleted instructions too: the quickest way over all.
    pub fn all_args_mut(&mut self) -> &mut [Ref] {
        &mut self.operands.args
    }

    /// Maps every argument and type.
    pub fn map_operands(&mut self, map: impl Fn(Ref) -> Ref) {
        self.operands.args.iter_mut().for_each(|arg| *arg = map(*arg));
        self.rows.iter_mut().for_each(|(_, head)| head.ty = map(head.ty));
    }

    pub fn map_locations(&mut self, map: impl Fn(Ref) -> Ref) {
        for Origin { location, .. } in &mut self.origins {
            let [line, debug_line, scope] = location.parts().map(&map);
            *location = Location { line, debug_line, scope };
        }
    }
}
