//! Extracts, inserts and constructs. `lanes` has the rules that build whole vectors.

use smallvec::SmallVec;

use super::{Prefilter, Rule, Site, constant, lanes};
use crate::grammar::Op::*;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

/// How many inserts an extract looks through.
const MOST_INSERTS: usize = 64;

const ASSEMBLY: Prefilter = Prefilter::BARE.or(Prefilter::from(&[
    CompositeInsert,
    CompositeConstruct,
    VectorShuffle,
    CompositeExtract,
    CopyLogical,
]));
const PART: Prefilter = Prefilter::from(&[CompositeExtract]);

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    Rule::new("extract-from-source", extract_from_source, ASSEMBLY, &[CompositeExtract]),
    Rule::new("insert-changes-nothing", insert_changes_nothing, Prefilter::ALWAYS, &[CompositeInsert]),
    Rule::new("rebuild-vector", lanes::rebuild, Prefilter::ALWAYS,
        &[CompositeInsert, CompositeConstruct, VectorShuffle]),
    Rule::new("inserts-fill-whole", inserts_fill_whole, Prefilter::ALWAYS, &[CompositeInsert]),
    Rule::new("construct-restores-whole", construct_restores_whole, PART, &[CompositeConstruct]),
    Rule::new("shuffle-of-one-source", lanes::shuffle_of_one_source, Prefilter::ALWAYS, &[VectorShuffle]),
    Rule::new("constant-lane", constant_lane, Prefilter::GLOBAL,
        &[VectorExtractDynamic, VectorInsertDynamic]),
    Rule::new("copy-object", copy, Prefilter::ALWAYS, &[CopyObject]),
    Rule::new("copy-of-copy", copy_of_copy, Prefilter::ALWAYS, &[CopyLogical]),
    Rule::new("double-transpose", double_transpose, Prefilter::ALWAYS, &[Transpose]),
];

fn copy(it: &Site) -> Option<Term> {
    it.operands().map(|[value]| value.into())
}

fn copy_of_copy(it: &Site) -> Option<Term> {
    let [copy] = it.operands()?;
    let [original] = it.defined_by(copy, CopyLogical)?;
    Some(if it.type_of(original) == it.ty {
        original.into()
    } else {
        it.make(CopyLogical, [original])
    })
}

fn double_transpose(it: &Site) -> Option<Term> {
    let [transposed] = it.operands()?;
    it.defined_by(transposed, Transpose).map(|[matrix]| matrix.into())
}

/// An extract takes its part from wherever that was put in.
fn extract_from_source(it: &Site) -> Option<Term> {
    let [start] = it.operands()?;
    let (mut whole, mut path) = (start, SmallVec::<[u32; 4]>::from_slice(it.literals));
    for _ in 0..MOST_INSERTS {
        let source = it.inst(whole);
        let Some(&index) = path.first() else { break };
        match (source.op, source.args()) {
            (CompositeInsert, &[part, rest]) => {
                let at = source.literals();
                let shared = at.iter().zip(&path).take_while(|(a, b)| a == b).count();
                if shared == at.len() {
                    (whole, path) = (part, path[shared..].into());
                } else if shared < path.len() {
                    whole = rest;
                } else {
                    break;
                }
            }
            (CompositeConstruct | VectorShuffle, _) if it.is_vector(it.type_of(whole)) => {
                match lanes::step(it, whole, index) {
                    Some(lanes::Lane::Scalar(scalar)) => return Some(scalar.into()),
                    Some(lanes::Lane::Of(vector, lane)) => (whole, path[0]) = (vector, lane),
                    Some(lanes::Lane::Any) => return Some(Term::Undef(it.ty)),
                    None => break,
                }
            }
            (CompositeConstruct, parts) if it.part_count(it.type_of(whole)).is_some() => {
                (whole, path) = (*parts.get(index as usize)?, path[1..].into());
            }
            // A column that is also used whole may as well be extracted from.
            (CompositeExtract, &[outer]) if path.len() < 8 && source.literals().len() < 8 => {
                path.insert_from_slice(0, source.literals());
                whole = outer;
            }
            (CopyLogical, &[original]) if it.is_scalar(it.scalar_type(it.ty)) => whole = original,
            _ => break,
        }
    }
    if whole.global().is_some() && it.cx.features.computes_with(it, it.ty) {
        let folded = constant::extract(it, whole, &path, it.ty);
        if folded.is_some() {
            return folded;
        }
    }
    (whole != start || path.is_empty()).then(|| Term::extract(it.ty, whole, &path))
}

/// Inserting what is there already, or nothing in particular, or everything.
fn insert_changes_nothing(it: &Site) -> Option<Term> {
    let [part, whole] = it.operands()?;
    if it.literals.is_empty() {
        return Some(part.into());
    }
    let is_own_part =
        it.defined_by(part, CompositeExtract) == Some([whole]) && it.literals(part) == it.literals;
    if is_own_part || it.is_undef(part) {
        return Some(whole.into());
    }
    let [_, older] = it.defined_by(whole, CompositeInsert)?;
    let overwrites = it.literals(whole).starts_with(it.literals);
    overwrites.then(|| Term::with_literals(CompositeInsert, it.ty, [part, older], it.literals))
}

/// Inserts that leave nothing of an aggregate, or that go into a construct, are a construct.
fn inserts_fill_whole(it: &Site) -> Option<Term> {
    let count = it.part_count(it.ty).filter(|&count| count <= 16 && !it.is_vector(it.ty))?;
    let mut parts = SmallVec::<[Ref; 16]>::from_elem(Ref::NONE, count as usize);
    let mut whole = Ref::from(it.inst);
    for _ in 0..MOST_INSERTS {
        let source = it.inst(whole);
        let mut fill = |index: usize, part| {
            parts.get_mut(index).filter(|slot| slot.is_none()).map(|slot| *slot = part)
        };
        match (source.op, source.args(), source.literals()) {
            (CompositeInsert, &[part, rest], &[index]) => {
                fill(index as usize, part);
                whole = rest;
            }
            (CompositeConstruct | ConstantComposite, old, _) => {
                old.iter().enumerate().for_each(|(index, &part)| _ = fill(index, part));
                break;
            }
            _ => break,
        }
    }
    (!parts.contains(&Ref::NONE)).then(|| it.make(CompositeConstruct, parts))
}

/// A construct of all the parts of one aggregate, in order, is that aggregate.
fn construct_restores_whole(it: &Site) -> Option<Term> {
    let &first = it.args.first().filter(|_| it.part_count(it.ty) == Some(it.args.len() as u32))?;
    let [source] = it.defined_by(first, CompositeExtract)?;
    let (_, prefix) = it.literals(first).split_last()?;
    let is_in_place = |(&part, index): (&Ref, u32)| {
        it.defined_by(part, CompositeExtract) == Some([source])
            && it.literals(part).split_last() == Some((&index, prefix))
    };
    let source_type = prefix.iter().fold(it.type_of(source), |ty, &index| it.part_type(ty, index));
    (source_type == it.ty && it.args.iter().zip(0..).all(is_in_place))
        .then(|| Term::extract(it.ty, source, prefix))
}

/// A constant index past the end stays dynamic, since such a literal would be invalid.
fn constant_lane(it: &Site) -> Option<Term> {
    let (&index, rest) = it.args.split_last()?;
    let lane =
        it.index_value(index).filter(|&lane| Some(lane) < it.part_count(it.type_of(rest[0])))?;
    match *rest {
        [vector] => Some(Term::extract(it.ty, vector, &[lane])),
        [vector, part] => {
            Some(Term::with_literals(CompositeInsert, it.ty, [part, vector], &[lane]))
        }
        _ => None,
    }
}
