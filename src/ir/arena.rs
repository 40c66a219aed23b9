//! Storage for instructions, shared by functions and globals.

use slotmap::{Key, SlotMap};

use super::aliases::AliasTable;
use super::inst::{Front, Overflows, Record};
use super::packed::Packed;
use super::renaming::place;
use super::{Decorations, Draft, Head, Inst, Local, Location, Origin, Ref, Type};
use crate::grammar::Op;

slotmap::new_key_type! {
    pub struct LocalKey;
    pub struct GlobalKey;
}

/// One instruction's entry. `P` is its place in a block, if it is in a function.
#[derive(Clone, Copy, Debug)]
struct Row<K, P> {
    key: K,
    front: Front,
    place: P,
}

#[derive(Clone, Debug, Default)]
pub struct Arena<K: Key, P = ()> {
    records: SlotMap<K, Record>,
    /// Append-only while a pass runs, so an index never comes to name another instruction.
    rows: Vec<Row<K, P>>,
    /// The list ends at the last instruction that has a location.
    locations: Vec<Location>,
    overflows: Overflows,
}

impl<K: Key, P> Arena<K, P> {
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            records: SlotMap::with_capacity_and_key(insts),
            rows: Vec::with_capacity(insts),
            locations: Vec::new(),
            overflows: Overflows::default(),
        }
    }

    /// One more than the highest index ever handed out.
    #[inline(always)]
    pub fn bound(&self) -> usize {
        self.rows.len()
    }

    /// Counts the words of the operand lists that are too long to fit in their rows.
    pub fn pooled_words(&self) -> usize {
        self.overflows.args.words.len() + self.overflows.literals.words.len()
    }

    pub fn live_count(&self) -> usize {
        self.records.len()
    }

    #[inline(always)]
    fn view<'a>(&'a self, row: &'a Row<K, P>) -> Inst<'a> {
        Inst::new(&row.front, self.records.get(row.key).unwrap_or(&Record::DEAD), &self.overflows)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Inst<'_> {
        match self.rows.get(index) {
            Some(row) => self.view(row),
            None => Inst::new(&Front::DEAD, &Record::DEAD, &self.overflows),
        }
    }

    #[inline(always)]
    pub fn head(&self, index: usize) -> Head {
        self.rows.get(index).map_or(Head::DEAD, |row| row.front.head)
    }

    #[inline(always)]
    pub fn place(&self, index: usize) -> Option<&P> {
        self.rows.get(index).map(|row| &row.place)
    }

    #[inline(always)]
    pub fn place_mut(&mut self, index: usize) -> Option<&mut P> {
        self.rows.get_mut(index).map(|row| &mut row.place)
    }

    /// Returns the opcode of a local, and `Nop` for any other operand. The lookup compiles to
    /// branchless code.
    #[inline(always)]
    pub fn op_of_local(&self, operand: Ref) -> Op {
        let nearest = self.head(place::<Local>(operand, self.rows.len())).op;
        std::hint::select_unpredictable(operand.local().is_some(), nearest, Head::DEAD.op)
    }

    /// Returns the place of a live instruction.
    #[inline(always)]
    pub fn place_if_live(&self, index: usize) -> Option<&P> {
        self.rows.get(index).filter(|row| row.front.head.is_live()).map(|row| &row.place)
    }

    /// Returns the first index whose head and key disagree on whether it is live.
    pub fn find_stale_head(&self) -> Option<usize> {
        self.rows
            .iter()
            .position(|row| row.front.head.is_live() != self.records.contains_key(row.key))
    }

    /// Returns the heads of all instructions in order of creation, deleted ones included.
    #[inline]
    pub fn heads(&self) -> impl DoubleEndedIterator<Item = &Head> + ExactSizeIterator {
        self.rows.iter().map(|row| &row.front.head)
    }

    /// Returns all instructions in order of creation, deleted ones included.
    #[inline]
    pub fn insts(&self) -> impl Iterator<Item = Inst<'_>> {
        self.rows.iter().map(|row| self.view(row))
    }

    /// Visits the arguments of all live instructions, four at a time. Among them is padding, which
    /// names nothing.
    #[inline(always)]
    pub fn for_all_args(&self, mut visit: impl FnMut([Ref; 4])) {
        self.rows.iter().for_each(|row| visit(row.front.args.words));
        let (quads, rest) = self.overflows.args.words.as_chunks();
        quads.iter().for_each(|&quad| visit(quad));
        visit(std::array::from_fn(|at| rest.get(at).copied().unwrap_or_default()));
    }

    /// Maps every argument. `map` also sees the padding, and must return it unchanged.
    #[inline(always)]
    pub fn map_all_args(&mut self, map: impl Fn(Ref) -> Ref) {
        for row in &mut self.rows {
            let [a, b, c, d] = row.front.args.words;
            row.front.args.words = [map(a), map(b), map(c), map(d)];
        }
        self.overflows.args.words.iter_mut().for_each(|arg| *arg = map(*arg));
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

    /// Sets the location, and returns whether that changed anything.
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

    /// Sets the id, and returns the old one.
    pub fn set_id(&mut self, index: usize, id: u32) -> u32 {
        self.records.get_mut(self.rows[index].key).map_or(0, |it| std::mem::replace(&mut it.id, id))
    }

    #[inline(always)]
    fn insert(&mut self, draft: &Draft, id: u32) -> (K, Front) {
        let &Draft { set, args, literals, decorations, .. } = draft;
        let record =
            Record { set, decorations, id, literals: self.overflows.literals.store(literals) };
        // Each closure has its own type, so this instantiates the insertion anew and lets it be
        // inlined.
        let key = self.records.insert_with_key(|_| record);
        (key, Front { head: Head::of(draft), args: self.overflows.args.store(args) })
    }

    #[inline(always)]
    fn push(&mut self, key: K, front: Front, place: P) -> u32 {
        let index = self.rows.len();
        self.rows.push(Row { key, front, place });
        index as u32
    }

    #[inline(always)]
    pub fn add(&mut self, draft: &Draft, origin: Origin, place: P) -> u32 {
        let (key, front) = self.insert(draft, origin.id);
        let index = self.push(key, front, place);
        self.set_location(index as usize, origin.location);
        index
    }

    #[inline(always)]
    pub fn add_packed(&mut self, packed: &Packed, place: P) -> u32 {
        let &Packed { head, set, decorations, id, args, literals } = packed;
        let record = Record { set, decorations, id, literals: literals.into() };
        let key = self.records.insert_with_key(|_| record);
        self.push(key, Front { head, args: args.into() }, place)
    }

    /// Reserves an index for an instruction that is named before it is defined.
    #[inline]
    pub fn reserve(&mut self) -> u32
    where
        P: Default,
    {
        self.push(K::null(), Front::DEAD, P::default())
    }

    #[inline(always)]
    pub fn define(&mut self, index: usize, draft: &Draft, origin: Origin) {
        assert!(self.rows[index].key.is_null(), "only a reserved index can be defined");
        let (key, front) = self.insert(draft, origin.id);
        (self.rows[index].key, self.rows[index].front) = (key, front);
        self.set_location(index, origin.location);
    }

    /// Deletes the instruction, and returns the head that it had if it was live.
    #[inline(always)]
    pub fn remove(&mut self, index: usize) -> Option<Head> {
        let Row { key, front: Front { head, args }, .. } = &mut self.rows[index];
        self.records.remove(*key)?;
        self.overflows.args.clear(args);
        Some(std::mem::replace(head, head.deleted()))
    }

    /// Drops the rows of deleted instructions, which renumbers the others. `rename` is as in
    /// `map_all_args`.
    pub(super) fn retain_live(&mut self, rename: impl Fn(Ref) -> Ref, relink: impl Fn(&mut P)) {
        let mut is_live = self.rows.iter().map(|row| row.front.head.is_live());
        self.locations.retain(|_| is_live.next() == Some(true));
        self.rows.retain_mut(|row| {
            row.front.head.is_live() && {
                row.front.args.words = row.front.args.words.map(&rename);
                relink(&mut row.place);
                true
            }
        });
        self.overflows.args.words.iter_mut().for_each(|arg| *arg = rename(*arg));
    }

    /// Sets the instruction, and returns whether that changed anything.
    pub fn rewrite(&mut self, index: usize, draft: &Draft) -> bool {
        if self.head(index).ty == draft.ty && self.get(index).matches(draft) {
            return false;
        }
        let Row { key, front, .. } = &mut self.rows[index];
        let record = &mut self.records[*key];
        (front.head, record.set, record.decorations) =
            (Head::of(draft), draft.set, draft.decorations);
        self.overflows.args.assign(&mut front.args, draft.args);
        self.overflows.literals.assign(&mut record.literals, draft.literals);
        true
    }

    /// Sets the type, and returns whether that changed anything.
    pub fn set_type(&mut self, index: usize, ty: Type) -> bool {
        std::mem::replace(&mut self.rows[index].front.head.ty, ty) != ty
    }

    /// Sets the arguments, and returns whether that changed anything.
    pub fn set_args(&mut self, index: usize, args: &[Ref]) -> bool {
        let differs = !self.get(index).args().iter().eq(args);
        if differs {
            let Row { key, front, .. } = &mut self.rows[index];
            assert!(self.records.contains_key(*key), "a deleted instruction has no arguments");
            self.overflows.args.assign(&mut front.args, args);
        }
        differs
    }

    pub fn extend_operands(&mut self, index: usize, args: &[Ref], literals: &[u32]) {
        let Row { key, front, .. } = &mut self.rows[index];
        self.overflows.literals.extend(&mut self.records[*key].literals, literals);
        self.overflows.args.extend(&mut front.args, args);
    }

    /// Sets the decorations, and returns whether that changed anything.
    pub fn set_decorations(&mut self, index: usize, decorations: Decorations) -> bool {
        let Row { key, front, .. } = &mut self.rows[index];
        let old = std::mem::replace(&mut self.records[*key].decorations, decorations);
        front.head = Head::new(front.head.ty, front.head.op, front.head.effect, decorations);
        old != decorations
    }

    #[inline(always)]
    pub fn args_mut(&mut self, index: usize) -> &mut [Ref] {
        self.rows
            .get_mut(index)
            .map_or(&mut [], |row| self.overflows.args.get_mut(&mut row.front.args))
    }

    #[inline(always)]
    pub(super) fn resolve_args(&mut self, index: usize, aliases: &AliasTable<Local>) {
        match self.rows.get_mut(index).map(|row| &mut row.front.args) {
            Some(args) if args.is_inline() => aliases.resolve_inline(&mut args.words),
            _ => aliases.resolve_each(self.args_mut(index)),
        }
    }

    /// As `map_all_args`, and maps the types too.
    #[inline]
    pub fn map_operands(&mut self, map: impl Fn(Ref) -> Ref) {
        self.map_all_args(&map);
        self.rows.iter_mut().for_each(|row| row.front.head.ty = map(row.front.head.ty));
    }

    pub fn map_locations(&mut self, map: impl Fn(Ref) -> Ref) {
        for location in self.locations.iter_mut().take(self.rows.len()) {
            let [line, debug_line, scope] = location.parts().map(&map);
            *location = Location { line, debug_line, scope };
        }
    }
}
