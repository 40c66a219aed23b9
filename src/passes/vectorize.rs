//! Turns the same work on each lane into work on the whole vector.
//!
//! Unlike the rules of `simplify`, these rewrites pay only if the lane-by-lane instructions then die,
//! so they count users first. Each lane still gets exactly the operation that it had.

use smallvec::SmallVec;

use super::Context;
use crate::grammar::{Op, is_lanewise_glsl};
use crate::ir::{Block, Draft, Editor, Intern, Local, OperandTable, Ref, Type, View};

const MOST_DEPTH: u32 = 4;
const MOST_LANES: u32 = 4;

/// Scalars or short vectors, whose lanes in order are to make one vector.
type Pieces = SmallVec<[Ref; 4]>;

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
            gather_runs(ed, cx, &uses, construct);
        }
    }
}

/// Replaces each run of a construct's pieces with one vector, where that is cheaper.
fn gather_runs(ed: &mut Editor, cx: &Context, uses: &OperandTable<Local, u32>, construct: Local) {
    let pieces = Pieces::from_slice(ed.args(construct));
    let mut parts = Pieces::new();
    let mut rest = &pieces[..];
    while let Some(&first) = rest.first() {
        let mut room = Some(MOST_LANES);
        let is_alike = |&&other: &&Ref| {
            room = room.and_then(|room| room.checked_sub(ed.lanes(ed.type_of(other))?));
            other.local().is_some() && ed.op(other) == ed.op(first) && room.is_some()
        };
        let longest = rest.iter().take_while(is_alike).count();
        let planner = Planner { ed, uses, block: ed.block_of(construct) };
        // A vector of all the lanes makes the construct itself unnecessary.
        let bonus = |count| i32::from(count == pieces.len());
        let mut plans =
            (2..=longest).rev().map(|count| (count, planner.plan(&rest[..count], MOST_DEPTH)));
        match plans.find(|(count, plan)| {
            plan.gain + bonus(*count) > 0 && !matches!(plan.how, How::Construct)
        }) {
            Some((count, plan)) if cx.may_rewrite() => {
                parts.push(plan.build(ed, construct));
                rest = &rest[count..];
            }
            _ => {
                parts.push(first);
                rest = &rest[1..];
            }
        }
    }
    match parts[..] {
        [whole] if parts.len() < pieces.len() => ed.replace(construct, whole),
        _ => ed.set_args(construct, &parts),
    }
}

/// A way to get some pieces as one vector.
struct Plan {
    pieces: Pieces,
    how: How,
    /// Instructions that die, less those that are made.
    gain: i32,
}

enum How {
    Constant,
    Construct,
    Shuffle([Ref; 2], SmallVec<[u32; 4]>),
    /// The pieces' common operation, on these operands.
    Operation(Vec<Plan>),
}

struct Planner<'a> {
    ed: &'a Editor<'a>,
    uses: &'a OperandTable<Local, u32>,
    /// The construct's block. Work is taken from no other, so that none moves into a loop.
    block: Option<Block>,
}

impl Planner<'_> {
    fn plan(&self, pieces: &[Ref], depth: u32) -> Plan {
        let is_constant = pieces.iter().all(|&piece| constant_lanes(self.ed, &piece).is_some());
        let (how, gain) = (is_constant.then_some((How::Constant, 0)))
            .or_else(|| self.shuffle(pieces))
            .or_else(|| self.operation(pieces, depth.checked_sub(1)?))
            .filter(|&(_, gain)| gain >= -1)
            .unwrap_or((How::Construct, -1));
        Plan { pieces: pieces.into(), how, gain }
    }

    /// Whether the piece's only uses are among these.
    fn dies(&self, piece: Ref, among: &[Ref]) -> bool {
        self.uses[piece] as usize == among.iter().filter(|&&other| other == piece).count()
    }

    fn shuffle(&self, pieces: &[Ref]) -> Option<(How, i32)> {
        let ed = self.ed;
        let first = source_of(ed, pieces[0])?;
        let (mut second, mut lanes) = (first, SmallVec::<[u32; 4]>::new());
        for &piece in pieces {
            let source = source_of(ed, piece)?;
            let mut skipped = 0;
            if source != first {
                (second == first || second == source).then_some(())?;
                (second, skipped) = (source, ed.lanes(ed.type_of(first))?);
            }
            lanes.extend(ed.literals(piece).iter().map(|lane| skipped + lane));
        }
        let is_first = |&(at, piece): &(usize, &Ref)| !pieces[..at].contains(piece);
        let dying = pieces
            .iter()
            .enumerate()
            .filter(is_first)
            .filter(|&(_, &piece)| self.dies(piece, pieces));
        let gain = dying.count() as i32 - i32::from(!is_whole(ed, first, &lanes));
        Some((How::Shuffle([first, second], lanes), gain))
    }

    fn operation(&self, pieces: &[Ref], depth: u32) -> Option<(How, i32)> {
        let ed = self.ed;
        let model = ed.draft(pieces[0]);
        let is_lanewise = model.op.is_lanewise() || model.glsl().is_some_and(is_lanewise_glsl);
        let lanes = |value: Ref| ed.lanes(ed.type_of(value));
        let is_alike = |&piece: &Ref| {
            let args = ed.args(piece);
            self.dies(piece, &[piece])
                && ed.block_of(piece) == self.block
                && ed.inst(piece).matches(&Draft { args, ..model })
                && args.len() == model.args.len()
                && args
                    .iter()
                    .zip(model.args)
                    .all(|(&a, &b)| ed.scalar_type(ed.type_of(a)) == ed.scalar_type(ed.type_of(b)))
                && ed.inst(piece).operands().iter().all(|&it| lanes(it) == lanes(piece))
        };
        (is_lanewise && model.decorations.is_empty() && pieces.iter().all(is_alike))
            .then_some(())?;
        let column = |index| pieces.iter().map(|&piece| ed.arg(piece, index)).collect::<Pieces>();
        let first = usize::from(model.op == Op::ExtInst);
        let is_plain = |&arg: &Ref| ed.width(ed.type_of(arg)).is_none_or(|width| width >= 32);
        model.args.get(first..)?.iter().all(is_plain).then_some(())?;
        let operands: Vec<Plan> =
            (first..model.args.len()).map(|index| self.plan(&column(index), depth)).collect();
        let gain =
            pieces.len() as i32 - 1 + operands.iter().map(|operand| operand.gain).sum::<i32>();
        Some((How::Operation(operands), gain))
    }
}

/// The lanes of a constant, if it lists them.
fn constant_lanes<'a>(ed: &'a Editor, piece: &'a Ref) -> Option<&'a [Ref]> {
    match ed.op(*piece) {
        _ if !ed.is_constant(*piece) => None,
        Op::ConstantComposite => Some(ed.args(*piece)),
        _ => ed.is_scalar(ed.type_of(*piece)).then_some(std::slice::from_ref(piece)),
    }
}

/// The one vector that all of a piece's lanes are taken from.
fn source_of(ed: &Editor, piece: Ref) -> Option<Ref> {
    let it = ed.inst(piece);
    let count = ed.is_vector(ed.type_of(it.arg(0))).then(|| ed.lanes(ed.type_of(it.arg(0))))??;
    let picks_lanes = matches!(it.op, Op::CompositeExtract | Op::VectorShuffle)
        && !it.literals().is_empty()
        && it.literals().iter().all(|&lane| lane < count);
    picks_lanes.then(|| it.arg(0))
}

fn is_whole(ed: &Editor, vector: Ref, lanes: &[u32]) -> bool {
    ed.lanes(ed.type_of(vector)).is_some_and(|count| lanes.iter().copied().eq(0..count))
}

impl Plan {
    fn build(&self, ed: &mut Editor, anchor: Local) -> Ref {
        let count = self.pieces.iter().filter_map(|&piece| ed.lanes(ed.type_of(piece))).sum();
        let ty: Type = ed.vector_type(ed.scalar_type(ed.type_of(self.pieces[0])), count);
        match (&self.how, self.pieces[0].local()) {
            (How::Constant, _) => {
                let lanes = self.pieces.iter().filter_map(|piece| constant_lanes(ed, piece));
                let lanes: Pieces = lanes.flatten().copied().collect();
                ed.composite(ty, &lanes)
            }
            (&How::Shuffle([vector, _], ref lanes), _) if is_whole(ed, vector, lanes) => vector,
            (How::Shuffle(vectors, lanes), _) => ed
                .insert_before(anchor, Draft::new(Op::VectorShuffle, ty, vectors).literals(lanes))
                .into(),
            (How::Operation(operands), Some(model)) => {
                let mut args =
                    Pieces::from_slice(&ed.args(model)[..usize::from(ed.op(model) == Op::ExtInst)]);
                operands.iter().for_each(|operand| args.push(operand.build(ed, anchor)));
                ed.with_copy(model, |ed, draft| {
                    ed.insert_before(anchor, Draft { ty, args: &args, ..draft })
                })
                .into()
            }
            _ => ed
                .insert_before(anchor, Draft::new(Op::CompositeConstruct, ty, &self.pieces))
                .into(),
        }
    }
}
