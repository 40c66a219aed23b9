//! Loads only the parts of a struct or array that are used.
//!
//! The parts are loaded where the whole was, so they see the same memory. Vectors and matrices stay
//! whole, and so does a load that is volatile, `NonUniform` or has memory operands.

use std::str::FromStr;

use smallvec::SmallVec;

use super::Context;
use crate::analysis::{Region, root_of};
use crate::grammar::Op;
use crate::ir::{Draft, Editor, Intern, Local, Ref, Traits, Type, View};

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
    let loads: Vec<Local> = ed.locals().filter(|&inst| can_split(ed, cx, inst)).collect();
    if loads.is_empty() {
        return;
    }
    let users = cx.users(ed).snapshot();
    for load in loads {
        let mut extracts = users.of_value(load).to_vec();
        if extracts.iter().all(|&user| ed.op(user) == Op::CompositeExtract) {
            extracts.sort_by_key(|&extract| ed.literals(extract));
            let (split, ty) = (Split { load, threshold }, ed.type_of(load));
            if split.is_worth_it(ed, ty, &extracts, 0) {
                split.load_parts(ed, ty, &extracts, 0);
                ed.remove(load);
            }
        }
    }
}

fn is_aggregate(ed: &Editor, ty: Type) -> bool {
    matches!(ed.op(ty), Op::TypeStruct | Op::TypeArray)
}

fn can_split(ed: &Editor, cx: &Context, inst: Local) -> bool {
    let it = ed.local(inst);
    let pointer = it.arg(0);
    it.op == Op::Load
        && is_aggregate(ed, ed.type_of(inst))
        && it.literals().is_empty()
        && ed.pointee(ed.type_of(pointer)) == ed.type_of(inst)
        && !(ed.traits(inst) | ed.traits(pointer)).contains(Traits::NON_UNIFORM)
        && Region::of(ed, cx.features, root_of(ed, pointer)) != Region::Unknown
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
        let used = extracts.chunk_by(|a, b| index(a) == index(b)).count();
        extracts.iter().all(|extract| index(extract).is_some_and(|index| index < count))
            && (used as f64) < self.threshold * f64::from(count)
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
        let path = SmallVec::<[u32; 4]>::from_slice(&ed.literals(extracts[0])[..level]);
        let indices = path.iter().map(|&index| ed.uint(index));
        let args: SmallVec<[Ref; 4]> = [base].into_iter().chain(indices).collect();
        let pointer_type = ed.pointer_type(class, ty);
        let pointer =
            [ed.insert_before(self.load, Draft::new(Op::AccessChain, pointer_type, &args)).into()];

        // The load takes on a mark, such as `RelaxedPrecision`, only if every extract has it.
        let first = ed.local(extracts[0]).decorations;
        let is_shared = extracts.iter().all(|&extract| ed.local(extract).decorations == first);
        let shared = if is_shared { first } else { ed.local(self.load).decorations };
        let part =
            ed.insert_before(self.load, Draft::new(Op::Load, ty, &pointer).decorated(shared));
        for &extract in extracts {
            let rest = SmallVec::<[u32; 4]>::from_slice(&ed.literals(extract)[level..]);
            let (ty, own) = (ed.type_of(extract), ed.local(extract).decorations);
            if rest.is_empty() && own == shared {
                ed.replace(extract, part);
            } else {
                let op = if rest.is_empty() { Op::CopyObject } else { Op::CompositeExtract };
                ed.rewrite(
                    extract,
                    Draft::new(op, ty, &[part.into()]).literals(&rest).decorated(own),
                );
            }
        }
    }
}
