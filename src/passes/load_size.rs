//! Loads only the parts of a struct or array that are used.
//!
//! The parts are loaded where the whole was, so they see the same memory. Vectors and matrices stay
//! whole, and so does a load that is volatile or ordered with those of other invocations.

use std::str::FromStr;

use smallvec::SmallVec;

use super::Context;
use crate::analysis::{Address, Region, Users, root_of};
use crate::grammar::spirv::{Decoration, MemoryAccess};
use crate::grammar::{Op, is_plain_access};
use crate::ir::{Decorations, Draft, Editor, Head, Intern, Local, Ref, Traits, Type, View};
use crate::sort::Sort;

/// A load is split if less than this share of its parts is used.
pub struct Threshold(f64);

impl Default for Threshold {
    fn default() -> Self {
        Self(0.9)
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let share = text.parse().ok().filter(|&share| share >= 0.0);
        share.map(Self).ok_or("it takes a number that is not negative, such as 0.5")
    }
}

/// How many levels of aggregates are split.
const MOST_LEVELS: usize = 16;

pub fn reduce_load_size(ed: &mut Editor, cx: &Context, &Threshold(threshold): &Threshold) {
    let is_wide = |head: &Head| head.op == Op::Load && is_aggregate(ed, head.ty);
    let is_tracked =
        |load| Region::of(ed, cx.features, root_of(ed, ed.arg(load, 0))) != Region::Unknown;
    let loads: Vec<Local> =
        ed.locals_where(is_wide).filter(|&it| is_divisible(ed, it) && is_tracked(it)).collect();
    if loads.is_empty() {
        return;
    }
    let users = cx.users(ed).snapshot();
    for load in loads {
        let (copies, mut extracts): (Vec<Local>, _) = readers(ed, &users, load);
        if extracts.iter().all(|&user| ed.op(user) == Op::CompositeExtract) {
            extracts.stable_sort_by_key(|&extract| ed.literals(extract));
            let (split, ty) = (Split { load, threshold }, ed.type_of(load));
            if split.is_worth_it(ed, ty, &extracts, 0)
                && split.knows_alignments(ed, &extracts)
                && cx.may_rewrite()
            {
                split.load_parts(ed, ty, &extracts, 0);
                copies.into_iter().chain([load]).for_each(|inst| ed.remove(inst));
            }
        }
    }
}

/// The copies of a value, which may have another layout, and the other users of it and of them.
fn readers(ed: &Editor, users: &Users, value: Local) -> (Vec<Local>, Vec<Local>) {
    let (mut copies, mut others, mut pending) = (Vec::new(), Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        for &user in users.of_value(value) {
            // Only input that breaks the rules can have a cycle of copies.
            if matches!(ed.op(user), Op::CopyObject | Op::CopyLogical) && copies.len() < ed.size() {
                copies.push(user);
                pending.push(user);
            } else {
                others.push(user);
            }
        }
    }
    (copies, others)
}

fn is_aggregate(ed: &Editor, ty: Type) -> bool {
    matches!(ed.op(ty), Op::TypeStruct | Op::TypeArray)
}

/// Whether it is a load whose parts could be read through access chains instead.
pub fn is_divisible(ed: &Editor, inst: Local) -> bool {
    let it = ed.local(inst);
    it.op == Op::Load
        && it.literal(0).is_none_or(is_plain_access)
        && ed.pointee(ed.type_of(it.arg(0))) == ed.type_of(inst)
}

/// Whether anything on the way to a load says that its descriptor differs between invocations.
pub fn is_non_uniform(ed: &Editor, load: Local) -> bool {
    if !ed.decoration_sets().all_traits().contains(Traits::NON_UNIFORM) {
        return false;
    }
    let address = Address::of(ed, ed.arg(load, 0));
    let links = std::iter::successors(Some(load.into()), |&it: &Ref| {
        (it != address.root).then(|| ed.arg(it, 0))
    });
    let indices = address.uniform_indices(ed).iter().copied();
    links.chain(indices).any(|value| ed.traits(value).contains(Traits::NON_UNIFORM))
}

pub type MemoryOperands = SmallVec<[u32; 2]>;

/// The memory operands for a part of what a load reads. `None` if the load has an alignment and the
/// layout does not tell that of the part.
pub fn operands_of_part(ed: &Editor, load: Local, indices: &[Ref]) -> Option<MemoryOperands> {
    let mut operands = MemoryOperands::from_slice(ed.literals(load));
    if let [mask, alignment, ..] = &mut operands[..]
        && *mask & MemoryAccess::ALIGNED.bits() != 0
    {
        let mut ty = ed.type_of(load);
        for &index in indices {
            let literal = ed.index_value(index);
            *alignment = aligned_after(*alignment, step_in_bytes(ed, ty, literal)?);
            ty = ed.part_type(ty, literal.unwrap_or(0));
        }
    }
    Some(operands)
}

fn aligned_after(alignment: u32, offset: u32) -> u32 {
    1 << (alignment | offset).trailing_zeros().min(31)
}

/// A number that the offset of a part is a multiple of. The index is `None` if it varies.
fn step_in_bytes(ed: &Editor, ty: Type, index: Option<u32>) -> Option<u32> {
    match ed.op(ty) {
        Op::TypeStruct => {
            let mut decorations = ed.decorations(ty).iter();
            let offset = decorations.find(|it| it.member == index && it.is(Decoration::Offset))?;
            offset.parameters.first().copied()
        }
        Op::TypeArray => {
            let stride = ed.decoration(ty, Decoration::ArrayStride)?.first()?;
            Some(stride.wrapping_mul(index.unwrap_or(1)))
        }
        _ => Some(ed.width(ty)? / 8),
    }
}

/// In each method, `extracts` are sorted by path, and their first `level` indices lead to a `ty`.
struct Split {
    load: Local,
    threshold: f64,
}

impl Split {
    fn is_worth_it(&self, ed: &Editor, ty: Type, extracts: &[Local], level: usize) -> bool {
        let count = ed.part_count(ty).filter(|_| is_aggregate(ed, ty) && level < MOST_LEVELS);
        let Some(count) = count.filter(|_| !extracts.is_empty()) else { return false };
        let index = |extract: &Local| ed.local(*extract).literal(level);
        let used = || extracts.chunk_by(|a, b| index(a) == index(b));
        let has_sparse_part = |of_part: &[Local]| {
            let part = ed.part_type(ty, index(&of_part[0]).unwrap_or(0));
            self.is_worth_it(ed, part, of_part, level + 1)
        };
        extracts.iter().all(|extract| index(extract).is_some_and(|index| index < count))
            && ((used().count() as f64) < self.threshold * f64::from(count)
                || used().any(has_sparse_part))
    }

    fn knows_alignments(&self, ed: &mut Editor, extracts: &[Local]) -> bool {
        ed.literals(self.load).len() < 2
            || extracts.iter().all(|&extract| {
                let indices = indices_of(ed, extract, ed.literals(extract).len());
                operands_of_part(ed, self.load, &indices).is_some()
            })
    }

    fn load_parts(&self, ed: &mut Editor, ty: Type, mut extracts: &[Local], level: usize) {
        while let Some(&first) = extracts.first() {
            let index = ed.literals(first)[level];
            let same = extracts.partition_point(|&extract| ed.literals(extract)[level] == index);
            let ((of_part, rest), part) = (extracts.split_at(same), ed.part_type(ty, index));
            if self.is_worth_it(ed, part, of_part, level + 1) {
                self.load_parts(ed, part, of_part, level + 1);
            } else {
                self.load_whole(ed, part, of_part, level + 1);
            }
            extracts = rest;
        }
    }

    fn load_whole(&self, ed: &mut Editor, ty: Type, extracts: &[Local], level: usize) {
        let base = ed.arg(self.load, 0);
        let class = ed.storage_class(ed.type_of(base)).expect("its region is known");
        let indices = indices_of(ed, extracts[0], level);
        let operands = operands_of_part(ed, self.load, &indices).expect("the alignments are known");
        let args: SmallVec<[Ref; 4]> = [base].into_iter().chain(indices).collect();
        let mark =
            if is_non_uniform(ed, self.load) { Traits::NON_UNIFORM } else { Traits::empty() };
        let chain = Draft::new(Op::AccessChain, ed.pointer_type(class, ty), &args);
        let pointer =
            [ed.insert_before(self.load, chain.decorated(Decorations::marks(mark))).into()];

        // The load takes on a mark, such as `RelaxedPrecision`, only if every extract has it.
        let first = ed.local(extracts[0]).decorations;
        let is_shared = extracts.iter().all(|&extract| ed.local(extract).decorations == first)
            && !ed.traits(self.load).contains(Traits::NON_UNIFORM);
        let shared = if is_shared { first } else { ed.local(self.load).decorations };
        let load = Draft::new(Op::Load, ty, &pointer).literals(&operands).decorated(shared);
        let part = ed.insert_before(self.load, load);
        extracts.iter().for_each(|&extract| take_from(ed, extract, part, level));
    }
}

/// The first indices of an extract, as constants.
fn indices_of(ed: &mut Editor, extract: Local, count: usize) -> SmallVec<[Ref; 4]> {
    let path = SmallVec::<[u32; 4]>::from_slice(&ed.literals(extract)[..count]);
    path.iter().map(|&index| ed.uint(index)).collect()
}

/// Lets an extract start from `part`, to which its first `level` indices lead.
fn take_from(ed: &mut Editor, extract: Local, part: Local, level: usize) {
    let rest = SmallVec::<[u32; 4]>::from_slice(&ed.literals(extract)[level..]);
    let (ty, own) = (ed.type_of(extract), ed.local(extract).decorations);
    let stored_type = rest.iter().fold(ed.type_of(part), |ty, &index| ed.part_type(ty, index));
    let op = if rest.is_empty() { Op::CopyObject } else { Op::CompositeExtract };
    let args = [part.into()];
    let draft = Draft::new(op, stored_type, &args).literals(&rest);
    if stored_type != ty {
        let stored = if rest.is_empty() { part } else { ed.insert_before(extract, draft) };
        ed.rewrite(extract, Draft::new(Op::CopyLogical, ty, &[stored.into()]).decorated(own));
    } else if rest.is_empty() && own == ed.local(part).decorations {
        ed.replace(extract, part);
    } else {
        ed.rewrite(extract, draft.decorated(own));
    }
}
