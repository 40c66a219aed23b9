//! Turns the same work on each lane into work on the whole vector.
//!
//! Unlike the rules of `simplify`, these rewrites pay only if the lane-by-lane instructions then die,
//! so they count users first. Each lane still gets exactly the operation that it had.

use smallvec::SmallVec;

use super::Context;
use crate::grammar::{Op, is_lanewise_glsl};
use crate::ir::{Block, Draft, Editor, Intern, Local, OperandTable, Ref, Type, View};

const MOST_DEPTH: u32 = 4;

type Scalars = SmallVec<[Ref; 4]>;

pub fn vectorize(ed: &mut Editor, cx: &Context) {
    let builds_vector = |&construct: &Local| ed.is_vector(ed.type_of(construct));
    let constructs: Vec<Local> =
        ed.locals_where(|head| head.op == Op::CompositeConstruct).filter(builds_vector).collect();
    if constructs.is_empty() {
        return;
    }
    let mut uses = ed.resolve_uses().use_counts();
    uses[Ref::NONE] = 0;
    for construct in constructs {
        ed.resolve_args(construct);
        if cx.features.computes_with(ed, ed.type_of(construct)) {
            gather_runs(ed, &uses, construct);
        }
    }
}

/// Replaces each run of a construct's scalars with one vector, where that is cheaper.
fn gather_runs(ed: &mut Editor, uses: &OperandTable<Local, u32>, construct: Local) {
    let scalars = Scalars::from_slice(ed.args(construct));
    let mut parts = Scalars::new();
    let mut rest = &scalars[..];
    while let Some(&first) = rest.first() {
        let is_alike = |&&other: &&Ref| {
            other.local().is_some()
                && ed.op(other) == ed.op(first)
                && ed.is_scalar(ed.type_of(other))
        };
        let longest = rest.iter().take(4).take_while(is_alike).count();
        let planner = Planner { ed, uses, block: ed.block_of(construct) };
        // A vector of all the lanes makes the construct itself unnecessary.
        let bonus = |count| i32::from(count == scalars.len());
        let mut plans =
            (2..=longest).rev().map(|count| (count, planner.plan(&rest[..count], MOST_DEPTH)));
        match plans.find(|(count, plan)| {
            plan.gain + bonus(*count) > 0 && !matches!(plan.how, How::Construct)
        }) {
            Some((count, plan)) => {
                parts.push(plan.build(ed, construct));
                rest = &rest[count..];
            }
            None => {
                parts.push(first);
                rest = &rest[1..];
            }
        }
    }
    match parts[..] {
        [whole] if parts.len() < scalars.len() => ed.replace(construct, whole),
        _ => ed.set_args(construct, &parts),
    }
}

/// A way to get some scalars as one vector.
struct Plan {
    scalars: Scalars,
    how: How,
    /// Instructions that die, less those that are made.
    gain: i32,
}

enum How {
    Constant,
    Construct,
    Shuffle(Ref, SmallVec<[u32; 4]>),
    /// The scalars' common operation, on these operands.
    Operation(Vec<Plan>),
}

struct Planner<'a> {
    ed: &'a Editor<'a>,
    uses: &'a OperandTable<Local, u32>,
    /// The construct's block. Work is taken from no other, so that none moves into a loop.
    block: Option<Block>,
}

impl Planner<'_> {
    fn plan(&self, scalars: &[Ref], depth: u32) -> Plan {
        let is_constant = scalars.iter().all(|&scalar| self.ed.is_constant(scalar));
        let (how, gain) = (is_constant.then_some((How::Constant, 0)))
            .or_else(|| self.shuffle(scalars))
            .or_else(|| self.operation(scalars, depth.checked_sub(1)?))
            .filter(|&(_, gain)| gain >= -1)
            .unwrap_or((How::Construct, -1));
        Plan { scalars: scalars.into(), how, gain }
    }

    /// Whether the scalar's only uses are among these.
    fn dies(&self, scalar: Ref, among: &[Ref]) -> bool {
        self.uses[scalar] as usize == among.iter().filter(|&&other| other == scalar).count()
    }

    fn shuffle(&self, scalars: &[Ref]) -> Option<(How, i32)> {
        let ed = self.ed;
        let source = |scalar| ed.defined_by(scalar, Op::CompositeExtract).map(|[vector]| vector);
        let vector = source(scalars[0]).filter(|&vector| ed.is_vector(ed.type_of(vector)))?;
        let lane =
            |&scalar: &Ref| (source(scalar)? == vector).then(|| ed.inst(scalar).literal(0))?;
        let lanes: SmallVec<[u32; 4]> = scalars.iter().map(lane).collect::<Option<_>>()?;
        let is_first = |&(at, scalar): &(usize, &Ref)| !scalars[..at].contains(scalar);
        let dying = scalars
            .iter()
            .enumerate()
            .filter(is_first)
            .filter(|&(_, &scalar)| self.dies(scalar, scalars));
        let gain = dying.count() as i32 - i32::from(!is_whole(ed, vector, &lanes));
        Some((How::Shuffle(vector, lanes), gain))
    }

    fn operation(&self, scalars: &[Ref], depth: u32) -> Option<(How, i32)> {
        let ed = self.ed;
        let model = ed.draft(scalars[0]);
        let is_lanewise = model.op.is_lanewise() || model.glsl().is_some_and(is_lanewise_glsl);
        let is_alike = |&scalar: &Ref| {
            let args = ed.args(scalar);
            self.dies(scalar, &[scalar])
                && ed.block_of(scalar) == self.block
                && ed.inst(scalar).matches(&Draft { args, ..model })
                && args.len() == model.args.len()
                && args.iter().zip(model.args).all(|(&a, &b)| ed.type_of(a) == ed.type_of(b))
        };
        (is_lanewise && model.decorations.is_empty() && scalars.iter().all(is_alike))
            .then_some(())?;
        let column =
            |index| scalars.iter().map(|&scalar| ed.arg(scalar, index)).collect::<Scalars>();
        let first = usize::from(model.op == Op::ExtInst);
        let is_plain = |&arg: &Ref| {
            ed.width(ed.type_of(arg)).is_none_or(|width| width >= 32)
                && ed.is_scalar(ed.type_of(arg))
        };
        model.args.get(first..)?.iter().all(is_plain).then_some(())?;
        let operands: Vec<Plan> =
            (first..model.args.len()).map(|index| self.plan(&column(index), depth)).collect();
        let gain =
            scalars.len() as i32 - 1 + operands.iter().map(|operand| operand.gain).sum::<i32>();
        Some((How::Operation(operands), gain))
    }
}

fn is_whole(ed: &Editor, vector: Ref, lanes: &[u32]) -> bool {
    ed.lanes(ed.type_of(vector)).is_some_and(|count| lanes.iter().copied().eq(0..count))
}

impl Plan {
    fn build(&self, ed: &mut Editor, anchor: Local) -> Ref {
        let ty: Type = ed.vector_type(ed.type_of(self.scalars[0]), self.scalars.len() as u32);
        match (&self.how, self.scalars[0].local()) {
            (How::Constant, _) => ed.composite(ty, &self.scalars),
            (How::Shuffle(vector, lanes), _) if is_whole(ed, *vector, lanes) => *vector,
            (How::Shuffle(vector, lanes), _) => ed
                .insert_before(
                    anchor,
                    Draft::new(Op::VectorShuffle, ty, &[*vector; 2]).literals(lanes),
                )
                .into(),
            (How::Operation(operands), Some(model)) => {
                let mut args = Scalars::from_slice(
                    &ed.args(model)[..usize::from(ed.op(model) == Op::ExtInst)],
                );
                operands.iter().for_each(|operand| args.push(operand.build(ed, anchor)));
                ed.with_copy(model, |ed, draft| {
                    ed.insert_before(anchor, Draft { ty, args: &args, ..draft })
                })
                .into()
            }
            _ => ed
                .insert_before(anchor, Draft::new(Op::CompositeConstruct, ty, &self.scalars))
                .into(),
        }
    }
}
