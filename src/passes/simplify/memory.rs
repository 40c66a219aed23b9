//! Load forwarding, on a form of memory SSA.
//!
//! Each region of memory has a version, which a write to it advances. Two loads through one pointer
//! at one version give one value, so the walk numbers a load like arithmetic. A load first steps
//! back over the latest stores: past those that miss it, and to the value of one that covers it.
//!
//! Dominance is not enough, since one arm of an `if` may store. So a version also advances at every
//! join of its writes, exactly where a variable would get a phi. Barriers, atomics, calls and all
//! else that is not modelled advance every version at once.

use smallvec::SmallVec;

use super::term::Term;
use crate::analysis::{Footprint, Frontiers, Lists, Overlap, Region, Scoped, root_of};
use crate::grammar::{Effect, Op, is_plain_access};
use crate::hash::HashMap;
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::Context;

/// How many stores a load looks past.
const MOST_STEPS: usize = 32;

/// A part of memory with a version of its own.
type Class = u32;
const EVERYTHING: Class = 0;
const BUFFERS: Class = 1;
const ARGUMENTS: Class = 2;
const READ_ONLY: Class = 3;

/// Its index is its version. Version zero is the function's entry.
#[derive(Clone, Copy, Default)]
struct Write {
    /// `None` when anything in the class may have changed.
    store: Option<Local>,
    previous: u32,
    /// The store's place in `footprints`.
    footprint: u32,
}

pub enum Content {
    Known(Term),
    /// Whatever every load at this version gets.
    Version(u32),
    Unstable,
}

/// The class of each root that has been asked about.
struct Classes {
    of_roots: HashMap<Ref, Class>,
    last: Class,
}

impl Classes {
    #[inline(always)]
    fn of(&mut self, ed: &Editor, cx: &Context, access: Local) -> Class {
        let access = ed.local(access);
        if access.literal(0).is_some_and(|mask| !is_plain_access(mask)) {
            return EVERYTHING;
        }
        let root = root_of(ed, access.arg(0));
        self.of_roots.get(&root).copied().unwrap_or_else(|| self.of_new_root(ed, cx, root))
    }

    #[inline(never)]
    fn of_new_root(&mut self, ed: &Editor, cx: &Context, root: Ref) -> Class {
        let class = match Region::of(ed, cx.features, root) {
            Region::ReadOnly => READ_ONLY,
            Region::Variable => {
                self.last += 1;
                self.last
            }
            Region::Buffers => BUFFERS,
            Region::Arguments => ARGUMENTS,
            Region::Unknown => EVERYTHING,
        };
        self.of_roots.insert(root, class);
        class
    }
}

pub struct Memory {
    classes: Classes,
    writes: Vec<Write>,
    footprints: Vec<Footprint>,
    versions: Scoped<u32>,
    /// For each block, the classes whose writes meet there.
    joins: Lists<Class>,
}

impl Memory {
    pub fn new(ed: &Editor, cx: &Context) -> Self {
        let of_roots = HashMap::with_capacity_and_hasher(28, Default::default());
        let mut classes = Classes { of_roots, last: READ_ONLY };
        let mut writers = Vec::new();
        for inst in ed.locals_where(|head| matches!(head.effect, Effect::Writes | Effect::Anything))
        {
            let is_store = ed.local_head(inst).effect == Effect::Writes;
            let class = if is_store { classes.of(ed, cx, inst) } else { EVERYTHING };
            writers.extend(ed.block_of(inst).map(|block| (class, block)));
        }
        writers.dedup();
        let mut meetings = Vec::new();
        if !writers.is_empty() && cx.cfg(ed).order().len() > 1 {
            let mut joins = Frontiers::new(ed, &cx.cfg(ed), &cx.dominators(ed));
            let writers = Lists::group(&writers);
            for class in 0..=classes.last {
                joins.of(writers.get(class), |join| {
                    meetings.push((join.number(), class));
                    true
                });
            }
        }
        let (writes, joins) = (vec![Write::default()], Lists::group(&meetings));
        Self { classes, writes, footprints: Vec::new(), versions: Scoped::new(0), joins }
    }

    pub fn enter(&mut self, block: Block, depth: u32) {
        self.versions.enter(depth);
        for index in 0..self.joins.get(block.number()).len() {
            self.advance(self.joins.get(block.number())[index], None);
        }
    }

    fn advance(&mut self, class: Class, store: Option<Local>) {
        let (previous, footprint) = (self.versions.get(class), self.footprints.len() as u32);
        self.writes.push(Write { store, previous, footprint });
        self.versions.set(class, self.writes.len() as u32 - 1);
    }

    pub fn clobber(&mut self) {
        self.advance(EVERYTHING, None);
    }

    /// Records a store or a copy.
    pub fn write(&mut self, ed: &Editor, cx: &Context, inst: Local) {
        let class = self.classes.of(ed, cx, inst);
        let store = Some(inst).filter(|_| class != EVERYTHING && ed.op(inst) == Op::Store);
        self.advance(class, store);
        self.footprints.extend(store.map(|store| Footprint::of(ed, ed.arg(store, 0))));
    }

    /// What is now at the address of a load or store, whose value is a `ty`.
    #[inline]
    pub fn content(&mut self, ed: &Editor, cx: &Context, access: Local, ty: Ref) -> Content {
        match self.classes.of(ed, cx, access) {
            READ_ONLY => Content::Version(0),
            EVERYTHING => Content::Unstable,
            class => self.look_back(ed, cx, class, &Footprint::of(ed, ed.arg(access, 0)), ty),
        }
    }

    fn look_back(
        &self,
        ed: &Editor,
        cx: &Context,
        class: Class,
        read: &Footprint,
        ty: Ref,
    ) -> Content {
        let (address, floor) = (&read.address, self.versions.get(EVERYTHING));
        let mut version = self.versions.get(class);
        for _ in 0..MOST_STEPS {
            let Write { store: Some(store), previous, footprint } = self.writes[version as usize]
            else {
                break;
            };
            if version < floor {
                break;
            }
            let written = &self.footprints[footprint as usize];
            match written.overlap(read) {
                Overlap::None => version = previous,
                Overlap::Possible => break,
                Overlap::Same | Overlap::Contains => {
                    let known = part_at(
                        ed,
                        cx,
                        ed.arg(store, 1),
                        &address.path[written.address.path.len()..],
                        ty,
                    );
                    return known.map_or(Content::Version(version), Content::Known);
                }
            }
        }
        let version = version.max(floor);
        let is_fresh_variable =
            version == 0 && address.root.local().is_some() && ed.op(address.root) == Op::Variable;
        let initial =
            is_fresh_variable.then(|| part_at(ed, cx, ed.arg(address.root, 0), &address.path, ty));
        initial.flatten().map_or(Content::Version(version), Content::Known)
    }
}

/// The part of a value at constant indices that are all in range.
fn part_at(ed: &Editor, cx: &Context, whole: Ref, indices: &[Ref], ty: Ref) -> Option<Term> {
    let mut inner = ed.type_of(whole);
    let literal = |&index: &Ref| {
        let index = ed.index_value(index).filter(|&index| Some(index) < ed.part_count(inner))?;
        inner = ed.part_type(inner, index);
        Some(index)
    };
    let path: SmallVec<[u32; 4]> = indices.iter().map(literal).collect::<Option<_>>()?;
    // No part can be taken from a value that the module may only load and store.
    let can_extract = path.is_empty() || cx.features.computes_with(ed, ed.type_of(whole));
    let can_use = can_extract && !ed.is_special_conversion(whole);
    (inner == ty && can_use).then(|| Term::extract(ty, whole, &path))
}
