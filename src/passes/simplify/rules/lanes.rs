//! Rebuilds a vector that only rearranges lanes, from wherever each lane really comes from.
//!
//! Any nest of constructs, inserts, extracts and shuffles becomes the first of these that can hold
//! it: an existing vector, a constant, a shuffle, an insert, a construct. The choice depends only on
//! the lanes, so a second look changes nothing.

use smallvec::SmallVec;

use super::{Site, constant};
use crate::grammar::Op;
use crate::ir::{Ref, View};
use crate::passes::simplify::Term;

const MOST_STEPS: usize = 16;
const MOST_LANES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Scalar(Ref),
    Of(Ref, u32),
    /// Undefined, so any value will do.
    Any,
}

/// Where a lane of a construct, insert or shuffle comes from, one step back.
#[inline]
pub fn step(it: &Site, vector: Ref, mut lane: u32) -> Option<Lane> {
    let is_traceable = |op| {
        matches!(
            op,
            Op::CompositeInsert
                | Op::VectorShuffle
                | Op::CompositeConstruct
                | Op::ConstantComposite
                | Op::Undef
        )
    };
    let source = is_traceable(it.op(vector)).then(|| it.inst(vector))?;
    match (source.op, source.args()) {
        (Op::CompositeInsert, &[part, _]) if source.literals() == [lane] => {
            Some(Lane::Scalar(part))
        }
        (Op::CompositeInsert, &[_, rest]) if source.literals().len() == 1 => {
            Some(Lane::Of(rest, lane))
        }
        (Op::VectorShuffle, &[a, b]) => {
            Some(match (source.literal(lane as usize)?, it.lanes(it.type_of(a))?) {
                (u32::MAX, _) => Lane::Any,
                (chosen, count) if chosen < count => Lane::Of(a, chosen),
                (chosen, count) => Lane::Of(b, chosen - count),
            })
        }
        (Op::CompositeConstruct | Op::ConstantComposite, parts) => {
            for &part in parts {
                match it.lanes(it.type_of(part))? {
                    1 if lane == 0 && !it.is_vector(it.type_of(part)) => {
                        return Some(Lane::Scalar(part));
                    }
                    count if lane < count => return Some(Lane::Of(part, lane)),
                    count => lane -= count,
                }
            }
            None
        }
        (Op::Undef, _) => Some(Lane::Any),
        _ => None,
    }
}

/// A lane's ultimate source, and a scalar on the way there that holds it.
#[derive(Clone, Copy)]
struct Traced {
    source: Lane,
    scalar: Option<Ref>,
}

fn trace(it: &Site, lane: u32) -> Traced {
    let mut traced = Traced { source: Lane::Of(it.inst.into(), lane), scalar: None };
    for _ in 0..MOST_STEPS {
        traced.source = match traced.source {
            Lane::Of(vector, lane) => match step(it, vector, lane) {
                Some(source) => source,
                None => break,
            },
            Lane::Scalar(scalar) => {
                traced.scalar = Some(scalar);
                if !matches!(it.op(scalar), Op::CompositeExtract | Op::Undef) {
                    break;
                }
                let source = it.inst(scalar);
                match (source.op, source.args(), source.literals()) {
                    (Op::CompositeExtract, &[from], &[lane]) if it.is_vector(it.type_of(from)) => {
                        Lane::Of(from, lane)
                    }
                    (Op::Undef, ..) => Lane::Any,
                    _ => break,
                }
            }
            Lane::Any => break,
        };
    }
    traced
}

pub fn rebuild(it: &Site) -> Option<Term> {
    let is_rearranged = |&arg: &Ref| {
        matches!(
            it.op(arg),
            Op::CompositeExtract
                | Op::CompositeInsert
                | Op::CompositeConstruct
                | Op::VectorShuffle
                | Op::Undef
        ) || (it.op != Op::CompositeConstruct && it.is_constant(arg))
    };
    let may_be_identity =
        it.op == Op::VectorShuffle && it.args.iter().any(|&arg| it.type_of(arg) == it.ty);
    if !may_be_identity && !it.args.iter().any(is_rearranged) {
        return None;
    }
    let count = it.part_count(it.ty).filter(|&count| count <= MOST_LANES && it.is_vector(it.ty))?;
    let lanes: SmallVec<[Traced; 4]> = (0..count).map(|lane| trace(it, lane)).collect();
    let is_circular =
        |traced: &Traced| matches!(traced.source, Lane::Of(vector, _) if vector == it.inst);
    if lanes.iter().any(is_circular) || !it.cx.features.computes_with(it, it.ty) {
        return None;
    }
    let term = as_existing(it, &lanes)
        .or_else(|| as_shuffle(it, &lanes))
        .or_else(|| as_insert(it, &lanes))
        .or_else(|| as_construct(it, &lanes))?;
    (!is_unchanged(it, &term)).then_some(term)
}

fn is_unchanged(it: &Site, term: &Term) -> bool {
    let Term::Inst(new) = term else { return false };
    let is_same = |(new, &old): (&Term, &Ref)| match new {
        Term::Same(value) => *value == old,
        Term::Undef(_) => it.is_undef(old),
        _ => it.is_constant(old),
    };
    new.op == it.op
        && new.literals[..] == *it.literals
        && new.args.len() == it.args.len()
        && new.args.iter().zip(it.args).all(is_same)
}

fn constant_lane(it: &Site, lane: Lane) -> Option<Term> {
    let scalar = it.part_type(it.ty, 0);
    match lane {
        Lane::Scalar(value) => it.is_constant(value).then_some(value.into()),
        Lane::Of(vector, lane) if it.is_constant(vector) => {
            constant::extract(it, vector, &[lane], scalar)
        }
        Lane::Of(..) => None,
        Lane::Any => Some(Term::Null(scalar)),
    }
}

/// The one vector that has these lanes in their own places.
fn in_place(it: &Site, lanes: impl Iterator<Item = (u32, Lane)>) -> Option<Ref> {
    let mut found = None;
    for (place, lane) in lanes {
        match lane {
            Lane::Of(vector, lane) if lane == place && *found.get_or_insert(vector) == vector => {}
            Lane::Any => {}
            _ => return None,
        }
    }
    found.filter(|&vector| it.type_of(vector) == it.ty)
}

fn as_existing(it: &Site, lanes: &[Traced]) -> Option<Term> {
    if lanes.iter().all(|lane| lane.source == Lane::Any) {
        return Some(Term::Undef(it.ty));
    }
    if let Some(vector) = in_place(it, (0..).zip(lanes.iter().map(|lane| lane.source))) {
        return Some(vector.into());
    }
    let is_global = |lane: &Traced| !matches!(lane.source, Lane::Scalar(v) | Lane::Of(v, _) if v.local().is_some());
    lanes.iter().all(is_global).then_some(())?;
    Some(Term::Composite(
        it.ty,
        lanes.iter().map(|lane| constant_lane(it, lane.source)).collect::<Option<_>>()?,
    ))
}

/// The constant lanes together count as one source.
fn as_shuffle(it: &Site, lanes: &[Traced]) -> Option<Term> {
    let mut sources = SmallVec::<[Ref; 2]>::new();
    let mut has_constants = false;
    for lane in lanes {
        match lane.source {
            Lane::Any => {}
            Lane::Scalar(value) | Lane::Of(value, _) if it.is_constant(value) => {
                has_constants = true
            }
            Lane::Of(vector, _) if sources.contains(&vector) => {}
            Lane::Of(vector, _) if sources.len() < 2 => sources.push(vector),
            _ => return None,
        }
    }
    let (&first, &last) = (sources.first()?, sources.last()?);
    if has_constants && first != last {
        return None;
    }
    let offset = it.lanes(it.type_of(first))?;
    let chosen = |(place, lane): (u32, &Traced)| match lane.source {
        Lane::Of(vector, lane) if vector == first => Some(lane),
        Lane::Of(vector, lane) if vector == last => offset.checked_add(lane),
        Lane::Any => Some(0),
        _ => offset.checked_add(place),
    };
    let literals: SmallVec<[u32; 4]> = (0..).zip(lanes).map(chosen).collect::<Option<_>>()?;
    let zero = || Term::Null(it.part_type(it.ty, 0));
    let constants = lanes.iter().map(|lane| constant_lane(it, lane.source).unwrap_or_else(zero));
    let second =
        if has_constants { Term::Composite(it.ty, constants.collect()) } else { last.into() };
    Some(Term::with_literals(Op::VectorShuffle, it.ty, [first.into(), second], &literals))
}

/// From scalars that exist, and from narrower vectors that appear whole.
fn as_construct(it: &Site, mut lanes: &[Traced]) -> Option<Term> {
    let mut parts = SmallVec::<[Term; 4]>::new();
    while let Some(first) = lanes.first() {
        let whole = match first.source {
            Lane::Of(vector, 0) => {
                lanes.get(..it.lanes(it.type_of(vector))? as usize).and_then(|run| {
                    let is_whole = (0..)
                        .zip(run)
                        .all(|(lane, traced)| traced.source == Lane::Of(vector, lane));
                    is_whole.then_some((vector, run.len()))
                })
            }
            _ => None,
        };
        parts.push(match (whole, first.scalar, first.source) {
            (Some((vector, _)), ..) => vector.into(),
            (_, Some(scalar), _) => scalar.into(),
            (_, _, Lane::Any) => Term::Undef(it.part_type(it.ty, 0)),
            (_, _, source) => constant_lane(it, source)?,
        });
        lanes = &lanes[whole.map_or(1, |(_, count)| count.max(1))..];
    }
    Some(it.make(Op::CompositeConstruct, parts))
}

/// One scalar, with all the other lanes in place in one vector.
fn as_insert(it: &Site, lanes: &[Traced]) -> Option<Term> {
    let (place, scalar) = (0..).zip(lanes).find_map(|(place, lane)| match lane.source {
        Lane::Scalar(scalar) => Some((place, scalar)),
        _ => None,
    })?;
    let others =
        (0..).zip(lanes.iter().map(|lane| lane.source)).filter(|&(other, _)| other != place);
    let vector = in_place(it, others)?;
    Some(Term::with_literals(Op::CompositeInsert, it.ty, [scalar, vector], &[place]))
}

/// A shuffle that takes nothing from one operand need not keep it alive.
pub fn shuffle_of_one_source(it: &Site) -> Option<Term> {
    let [a, b] = it.operands().filter(|[a, b]| a != b)?;
    let count = it.lanes(it.type_of(a))?;
    if it.literals.iter().all(|&lane| lane < count) {
        return Some(Term::with_literals(Op::VectorShuffle, it.ty, [a, a], it.literals));
    }
    let from_second =
        it.literals.iter().map(|&lane| lane.checked_sub(count).filter(|_| lane != u32::MAX));
    let literals: SmallVec<[u32; 4]> = from_second.collect::<Option<_>>()?;
    Some(Term::with_literals(Op::VectorShuffle, it.ty, [b, b], &literals))
}
