//! Storage for instructions, shared by functions and globals.

use slotmap::{Key, SlotMap};

use super::inst::{DEAD, Operands, Record};
use super::operands::{Pool, Span};
use super::renaming::{Forwarding, place};
use super::{Brief, Decorations, Draft, Head, Inst, Local, Location, Origin, Ref, Type};
use crate::grammar::Op;

slotmap::new_key_type! {
    pub struct LocalKey;
    pub struct GlobalKey;
}

#[derive(Clone, Debug, Default)]
pub struct Arena<K: Key> {
    records: SlotMap<K, Record>,
    /// Append-only, so an index never comes to name another instruction.
    rows: Vec<(K, Head)>,
    /// Only as far as the last instruction that has one.
    locations: Vec<Location>,
    operands: Operands,
}

impl<K: Key> Arena<K> {
    pub fn with_capacity(insts: usize) -> Self {
        let (args, literals) = (Pool::with_capacity(insts * 2), Pool::with_capacity(insts / 2));
        Self {
            records: SlotMap::with_capacity_and_key(insts),
            rows: Vec::with_capacity(insts),
            locations: Vec::new(),
            operands: Operands { args, literals },
        }
    }

    /// One more than the highest index ever handed out.
    #[inline(always)]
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
    pub fn get(&self, index: usize) -> Inst<'_> {
        Inst { record: self.record(index).unwrap_or(&DEAD), operands: &self.operands }
    }

    #[inline(always)]
    pub fn head(&self, index: usize) -> Head {
        self.rows.get(index).map_or(Head::DEAD, |&(_, head)| head)
    }

    /// The opcode of a local without a branch, and of anything else a meaningless one.
    #[inline(always)]
    pub fn op_if_local(&self, operand: Ref) -> Op {
        self.head(place::<Local>(operand, self.rows.len())).op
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

    /// The arguments of all live instructions, among any number of [`Ref::NONE`].
    #[inline]
    pub fn all_args(&self) -> &[Ref] {
        self.operands.args.all()
    }

    #[inline]
    pub fn all_args_mut(&mut self) -> &mut [Ref] {
        self.operands.args.all_mut()
    }

    /// False only if no instruction has a location.
    #[inline]
    pub fn has_locations(&self) -> bool {
        !self.locations.is_empty()
    }

    #[inline(always)]
    pub fn location(&self, index: usize) -> Location {
        self.locations.get(index).copied().unwrap_or(Location::NONE)
    }

    #[inline]
    pub fn origin(&self, index: usize) -> Origin {
        Origin { id: self.get(index).id, location: self.location(index) }
    }

    /// Whether that made a difference.
    #[inline(always)]
    pub fn set_location(&mut self, index: usize, location: Location) -> bool {
        let differs = location != self.location(index);
        if differs {
            if index >= self.locations.len() {
                self.locations.resize(self.rows.capacity(), Location::NONE);
            }
            self.locations[index] = location;
        }
        differs
    }

    /// Gives the old id.
    pub fn set_id(&mut self, index: usize, id: u32) -> u32 {
        self.records.get_mut(self.rows[index].0).map_or(0, |it| std::mem::replace(&mut it.id, id))
    }

    #[inline(always)]
    fn insert(&mut self, draft: &Draft, id: u32) -> (K, Head) {
        let (&Draft { op, set, args, literals, decorations, .. }, head) = (draft, Head::of(draft));
        let (args, literals) =
            (self.operands.args.append(args), self.operands.literals.append(literals));
        let record = Record { op, set, effect: head.effect, decorations, id, args, literals };
        (self.records.insert(record), head)
    }

    #[inline(always)]
    fn push(&mut self, row: (K, Head)) -> u32 {
        let index = self.rows.len();
        self.rows.push(row);
        index as u32
    }

    #[inline(always)]
    pub fn add(&mut self, draft: &Draft, origin: Origin) -> u32 {
        let row = self.insert(draft, origin.id);
        let index = self.push(row);
        self.set_location(index as usize, origin.location);
        index
    }

    #[inline(always)]
    pub fn add_brief(&mut self, brief: &Brief) -> u32 {
        let &Brief { head, set, decorations, id, args, literals } = brief;
        let (args, literals) =
            (self.operands.args.append_few(args), self.operands.literals.append_few(literals));
        let Head { op, effect, .. } = head;
        let record = Record { op, set, effect, decorations, id, args, literals };
        // A closure of its own gives this call its own copy of the insertion, which is inlined.
        let key = self.records.insert_with_key(|_| record);
        self.push((key, head))
    }

    /// An index for an instruction that is named before it is defined.
    #[inline]
    pub fn reserve(&mut self) -> u32 {
        self.push((K::null(), Head::DEAD))
    }

    #[inline(always)]
    pub fn define(&mut self, index: usize, draft: &Draft, origin: Origin) {
        assert!(self.rows[index].0.is_null(), "only a reserved index can be defined");
        self.rows[index] = self.insert(draft, origin.id);
        self.set_location(index, origin.location);
    }

    /// Gives the head that it had, if it was live.
    #[inline(always)]
    pub fn remove(&mut self, index: usize) -> Option<Head> {
        let (key, head) = &mut self.rows[index];
        self.operands.args.release(self.records.remove(*key)?.args);
        Some(std::mem::replace(head, Head { ty: head.ty, ..Head::DEAD }))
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
        self.operands.args.assign(&mut record.args, draft.args);
        self.operands.literals.assign(&mut record.literals, draft.literals);
        true
    }

    /// Whether that made a difference.
    pub fn set_type(&mut self, index: usize, ty: Type) -> bool {
        std::mem::replace(&mut self.rows[index].1.ty, ty) != ty
    }

    /// Whether that made a difference.
    pub fn set_args(&mut self, index: usize, args: &[Ref]) -> bool {
        let differs = !self.get(index).args().iter().eq(args);
        if differs {
            self.operands.args.assign(&mut self.records[self.rows[index].0].args, args);
        }
        differs
    }

    pub fn extend_operands(&mut self, index: usize, args: &[Ref], literals: &[u32]) {
        let record = &mut self.records[self.rows[index].0];
        self.operands.args.extend(&mut record.args, args);
        self.operands.literals.extend(&mut record.literals, literals);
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
        self.operands.args.get_mut(span)
    }

    /// May resolve arguments of other instructions too, which does no harm.
    #[inline(always)]
    pub(super) fn resolve_args(&mut self, index: usize, forwarding: &Forwarding<Local>) {
        let span = self.record(index).map_or(Span::EMPTY, |record| record.args);
        if !span.is_few() {
            let args = self.operands.args.get_mut(span);
            args.iter_mut().for_each(|arg| *arg = forwarding.resolve(*arg));
        } else if let Some(window) = self.operands.args.window_mut(span) {
            forwarding.resolve_few(window);
        }
    }

    /// Maps every argument and type. `map` must leave [`Ref::NONE`] as it is.
    #[inline]
    pub fn map_operands(&mut self, map: impl Fn(Ref) -> Ref) {
        self.all_args_mut().iter_mut().for_each(|arg| *arg = map(*arg));
        self.rows.iter_mut().for_each(|(_, head)| head.ty = map(head.ty));
    }

    pub fn map_locations(&mut self, map: impl Fn(Ref) -> Ref) {
        for location in self.locations.iter_mut().take(self.rows.len()) {
            let [line, debug_line, scope] = location.parts().map(&map);
            *location = Location { line, debug_line, scope };
        }
    }
}
