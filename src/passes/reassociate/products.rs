//! Regroups products, and takes common factors out of sums, wherever that lowers the price.
//!
//! One walk meets each sum and product after its operands. It reads the tree of instructions that
//! have no other use, tries other orders, and builds the cheapest. Each new instruction stands where
//! the old tree first had all of its operands, so that no value lives much longer than it did.

use smallvec::SmallVec;

use super::expression::{Expressions, Kind, Leaf, Node, NodeId, Rank};
use super::factors::Order;
use super::position::PositionSlice;
use super::{DISTRIBUTE, is_alike, may_reorder};
use crate::analysis::{Constructs, Float, Snapshot};
use crate::eval;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Glsl, Op};
use crate::ir::{Block, Draft, Editor, Local, Ref, Table, Type, View};
use crate::passes::simplify::{Term, fold};
use crate::passes::{Context, PassId};

/// Equal values are looked for again after one edit for this many instructions.
const WORTHWHILE_SHARE: u64 = 10;

/// How many instructions one tree may have.
const MOST_OPERATIONS: usize = 12;
/// The constants of a tree may scale by this many powers of two in all. A shader that scales by more
/// does so to stay in range, and the order matters to it.
const MOST_SCALING: f64 = 64.0;
/// Through how many products a factor is followed, to see whether it is an exponential.
const MOST_DEPTH: u32 = 3;

pub fn regroup_products(ed: &mut Editor, cx: &Context) {
    if !ed.all_heads().any(|head| is_product(head.op)) {
        return;
    }
    let uses = ed.resolve_uses().use_counts();
    let (cfg, constructs) = (cx.cfg(ed).snapshot(), cx.constructs(ed).snapshot());
    let slice = PositionSlice::of(ed, cx);
    let mut walk =
        Walk { cx, constructs, facts: ed.local_table(Facts::UNSEEN), made_invariants: false };
    let (mut place, revision) = (0, ed.code_revision());
    for &block in cfg.order() {
        let (mut cursor, varying) = (ed.cursor(block), walk.rank_in(ed, block));
        while let Some(inst) = cursor.next(ed) {
            place += 1;
            let rank = walk.rank_of(ed, inst).unwrap_or(varying);
            walk.facts[inst] = Facts { rank, uses: uses[inst], place };
            if walk.has_inner_product(ed, inst) && !slice.contains(inst) {
                walk.regroup(ed, inst);
            }
        }
    }
    // Products that have scalar factors in common each make that part anew.
    if (ed.code_revision() - revision) * WORTHWHILE_SHARE >= ed.size() as u64 {
        cx.run(ed, PassId::Redundancy);
    }
    if walk.made_invariants {
        cx.run(ed, PassId::Licm);
    }
}

fn is_product(op: Op) -> bool {
    matches!(op, Op::FMul | Op::FDiv | Op::VectorTimesScalar)
}

fn is_sum(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub)
}

#[derive(Clone, Copy)]
struct Facts {
    rank: Rank,
    uses: u32,
    /// Grows along the walk. A new instruction shares the place of the one that it stands before.
    place: u32,
}

impl Facts {
    const UNSEEN: Self = Self { rank: Rank::Varying(0), uses: u32::MAX, place: 0 };
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    constructs: Snapshot<Constructs>,
    facts: Table<Local, Facts>,
    /// Whether some new instruction stands in a loop that it does not depend on.
    made_invariants: bool,
}

/// An expression, and the instructions that it was read from.
struct Tree {
    root: Local,
    insts: SmallVec<[Local; MOST_OPERATIONS]>,
    nodes: Expressions,
    scaling: f64,
}

impl Walk<'_> {
    fn rank_in(&self, ed: &Editor, block: Block) -> Rank {
        let header = self.constructs.loop_around(ed, block);
        Rank::Varying(header.map_or(0, |it| self.constructs.nesting(it).depth.min(1023) as u16 + 1))
    }

    fn rank(&self, value: Ref) -> Rank {
        value.local().map_or(Rank::Constant, |value| self.facts[value].rank)
    }

    /// The rank, if the operands decide it. It only guides the choice, so a guess does no harm.
    fn rank_of(&self, ed: &Editor, inst: Local) -> Option<Rank> {
        let it = ed.local(inst);
        let least = match it.effect {
            Effect::Pure if it.op != Op::Phi => Rank::Constant,
            Effect::Reads => match ed.storage_class(ed.type_of(it.arg(0)))? {
                StorageClass::Uniform | StorageClass::PushConstant => Rank::Uniform,
                StorageClass::Input => Rank::Varying(0),
                _ => return None,
            },
            _ => return None,
        };
        Some(it.args().iter().map(|&arg| self.rank(arg)).fold(least, Rank::max))
    }

    /// A quick test that most instructions fail: the latest term of a sum, or either factor of a
    /// product, is a product with no other use.
    fn has_inner_product(&self, ed: &Editor, inst: Local) -> bool {
        let is_inner = |arg: Ref| {
            arg.local().is_some_and(|arg| is_product(ed.op(arg)) && self.facts[arg].uses == 1)
        };
        match (ed.op(inst), ed.args(inst)) {
            (op, &[a, b]) if is_product(op) => match (is_inner(a), is_inner(b)) {
                (false, false) => false,
                (true, true) => true,
                // Scalars have no lanes to save, so one more factor matters only if it ranks lower.
                (is_first, _) => {
                    ed.is_vector(ed.type_of(inst))
                        || self.rank(if is_first { b } else { a }) < self.rank(inst.into())
                }
            },
            (op, &[a, b]) if is_sum(op) => is_inner(b) && (is_inner(a) || ed.op(a) == Op::FAdd),
            _ => false,
        }
    }

    fn regroup(&mut self, ed: &mut Editor, root: Local) {
        let needed = if is_sum(ed.op(root)) { DISTRIBUTE } else { Float::REASSOCIATE };
        let Some(lanes) = ed.lanes(ed.type_of(root)).filter(|&lanes| lanes <= 4) else { return };
        if !may_reorder(ed, self.cx, root, needed) {
            return;
        }
        let mut tree =
            Tree { root, insts: SmallVec::new(), nodes: Expressions::default(), scaling: 0.0 };
        let old = self.read(ed, &mut tree, root);
        let divides = tree.insts.iter().any(|&inst| ed.op(inst) == Op::FDiv);
        // A scalar quotient is often exact, as in `2π * (i / n)`, and moving it gains nothing.
        let may_move_divisors = || lanes > 1 && self.cx.grants(ed, root.into(), Float::RECIPROCAL);
        if tree.scaling > MOST_SCALING || (divides && !may_move_divisors()) {
            return;
        }
        let (mut best, nodes) = (old, &mut tree.nodes);
        let mut least = nodes.price(old, lanes);
        // Among scalars, the two orders are one.
        for &order in &[Order::ScalarsFirst, Order::ByRank][..lanes.min(2) as usize] {
            let Some(new) = nodes.regrouped(old, order) else { return };
            let price = nodes.price(new, lanes);
            if nodes[new].is_vector == (lanes > 1)
                && matches!(nodes[new].kind, Kind::Binary(..))
                && price.is_less_than(least)
            {
                (best, least) = (new, price);
            }
        }
        if best != old && self.cx.may_rewrite() {
            self.replace(ed, &tree, best);
        }
    }

    /// Reads an instruction of the tree.
    fn read(&self, ed: &Editor, tree: &mut Tree, inst: Local) -> NodeId {
        tree.insts.push(inst);
        let (op, [a, b]) = (ed.op(inst), [0, 1].map(|index| ed.arg(inst, index)));
        if op == Op::FDiv {
            let divisor = self.leaf(ed, tree, b, inst);
            if float_lanes(ed, a).is_some_and(|lanes| lanes.iter().all(|&lane| lane == 1.0)) {
                return tree.nodes.reciprocal(divisor);
            }
            let dividend = self.operand(ed, tree, a, inst);
            return tree.nodes.binary(op, dividend, divisor);
        }
        let [a, b] = [a, b].map(|value| self.operand(ed, tree, value, inst));
        tree.nodes.binary(if is_sum(op) { op } else { Op::FMul }, a, b)
    }

    fn operand(&self, ed: &Editor, tree: &mut Tree, value: Ref, user: Local) -> NodeId {
        let root = tree.root;
        let is_running_total = user == root && is_sum(ed.op(root)) && value == ed.arg(root, 0);
        let joins = |&inner: &Local| {
            (is_product(ed.op(inner)) || (is_running_total && ed.op(inner) == Op::FAdd))
                && self.facts[inner].uses == 1
                && tree.insts.len() < MOST_OPERATIONS
                && is_alike(ed, root, inner)
                && self.run_equally_often(ed, root, inner)
        };
        match value.local().filter(joins) {
            Some(inner) => self.read(ed, tree, inner),
            None => self.leaf(ed, tree, value, user),
        }
    }

    fn run_equally_often(&self, ed: &Editor, a: Local, b: Local) -> bool {
        let Some((a, b)) = ed.block_of(a).zip(ed.block_of(b)) else { return false };
        let around =
            |block| (self.constructs.parent(block), self.constructs.loop_around(ed, block));
        a == b || around(a) == around(b)
    }

    fn leaf(&self, ed: &Editor, tree: &mut Tree, value: Ref, user: Local) -> NodeId {
        if let Some(lanes) = float_lanes(ed, value) {
            let powers =
                lanes.iter().filter(|&&lane| lane != 0.0).map(|lane| libm::log2(lane.abs()).abs());
            tree.scaling += powers.fold(0.0, f64::max).ceil();
        } else if is_exponential(ed, value, MOST_DEPTH) {
            tree.scaling = f64::INFINITY;
        }
        let splat = splat_of(ed, value);
        let is_vector = splat.is_none() && ed.is_vector(ed.type_of(value));
        let kind = Kind::Leaf(splat.unwrap_or(Leaf::Value(value)), user);
        tree.nodes.add(Node { kind, is_vector, rank: self.rank(value) })
    }

    fn replace(&mut self, ed: &mut Editor, tree: &Tree, new: NodeId) {
        let operands = |&inst| ed.args(inst).iter().filter_map(|arg| arg.local());
        let old_operands: SmallVec<[Local; 24]> = tree.insts.iter().flat_map(operands).collect();
        let Some(last) = self.build(ed, tree, new).0.local() else { return };
        ed.with_copy(last, |ed, draft| ed.rewrite(tree.root, draft));
        ed.remove(last);
        for operand in old_operands {
            self.facts[operand].uses -= 1;
            if self.facts[operand].uses == 0 {
                ed.remove(operand);
            }
        }
    }

    /// Makes the instructions of a node. Gives its value, and an instruction of the old tree at which
    /// that is at hand.
    fn build(&mut self, ed: &mut Editor, tree: &Tree, id: NodeId) -> (Ref, Local) {
        let (node, whole) = (tree.nodes[id], ed.type_of(tree.root));
        let ty = if node.is_vector { whole } else { ed.scalar_type(whole) };
        let (op, args, anchor) = match node.kind {
            Kind::Leaf(Leaf::Value(value), user) => return (value, user),
            Kind::Leaf(Leaf::Lane(vector, lane), user) => {
                let (args, lane) = ([vector], [lane]);
                let extract = Draft::new(Op::CompositeExtract, ty, &args).literals(&lane);
                return (self.add(ed, user, extract, node.rank), user);
            }
            Kind::Reciprocal(divisor) => {
                let (divisor, anchor) = self.build(ed, tree, divisor);
                (Op::FDiv, [one(ed, ty), divisor], anchor)
            }
            Kind::Binary(op, a, b) => {
                let [(x, at_x), (y, at_y)] = [a, b].map(|it| self.build(ed, tree, it));
                let anchor = self.later(ed, at_x, at_y);
                match (op, tree.nodes[a].is_vector, tree.nodes[b].is_vector) {
                    (Op::FMul, true, false) => (Op::VectorTimesScalar, [x, y], anchor),
                    (Op::FMul, false, true) => (Op::VectorTimesScalar, [y, x], anchor),
                    _ => (op, [x, y].map(|it| self.widen(ed, anchor, it, ty)), anchor),
                }
            }
        };
        let draft = Draft::new(op, ty, &args).decorated(ed.inst(tree.root).decorations);
        (self.add(ed, anchor, draft, node.rank), anchor)
    }

    /// The value, in every lane if it is a scalar and `ty` a vector.
    fn widen(&mut self, ed: &mut Editor, anchor: Local, value: Ref, ty: Type) -> Ref {
        let Some(lanes) = ed.lanes(ty).filter(|_| ed.type_of(value) != ty) else { return value };
        let lanes = SmallVec::<[Ref; 4]>::from_elem(value, lanes as usize);
        self.add(ed, anchor, Draft::new(Op::CompositeConstruct, ty, &lanes), self.rank(value))
    }

    fn add(&mut self, ed: &mut Editor, anchor: Local, draft: Draft, rank: Rank) -> Ref {
        if let Some(constant) = fold(ed, self.cx, &draft).and_then(|term| term.intern(ed)) {
            return constant;
        }
        draft.args.iter().filter_map(|arg| arg.local()).for_each(|arg| {
            self.facts[arg].uses = self.facts[arg].uses.saturating_add(1);
        });
        let around = ed.block_of(anchor).map(|block| self.rank_in(ed, block));
        self.made_invariants |= around > Some(rank.max(Rank::Varying(0)));
        let (inst, place) = (ed.insert_before(anchor, draft), self.facts[anchor].place);
        *self.facts.grow_to(inst, Facts::UNSEEN) = Facts { rank, uses: 0, place };
        inst.into()
    }

    /// Of two instructions that both dominate a third, the one that runs later.
    fn later(&self, ed: &Editor, a: Local, b: Local) -> Local {
        let place = |inst| self.facts[inst].place;
        let mut same_place = std::iter::successors(Some(a), |&inst| Some(ed.next(inst)))
            .take_while(|&inst| place(inst) == place(a));
        if place(b) > place(a) || same_place.any(|inst| inst == b) { b } else { a }
    }
}

fn one(ed: &mut Editor, ty: Type) -> Ref {
    let bits = if ed.width(ty) == Some(64) { 1f64.to_bits() } else { 1f32.to_bits().into() };
    Term::Splat(ty, bits).intern(ed).expect("it is a constant")
}

/// Whether the value is an exponential, or a multiple of one. Ordinary inputs take that to the end
/// of the range, where the order decides between a number, an infinity and a NaN.
fn is_exponential(ed: &Editor, value: Ref, depth: u32) -> bool {
    match ed.op(value) {
        Op::ExtInst => matches!(ed.inst(value).glsl(), Some(Glsl::Exp | Glsl::Exp2)),
        Op::FMul | Op::VectorTimesScalar if depth > 0 => {
            ed.args(value).iter().any(|&factor| is_exponential(ed, factor, depth - 1))
        }
        _ => false,
    }
}

/// The scalar that a vector holds in every lane.
fn splat_of(ed: &Editor, vector: Ref) -> Option<Leaf> {
    let it = ed.inst(vector);
    match (it.op, it.args(), it.literals()) {
        _ if !it.decorations.is_empty() => None,
        (Op::CompositeConstruct | Op::ConstantComposite, [first, others @ ..], _) => {
            (others.iter().all(|other| other == first) && ed.is_scalar(ed.type_of(*first)))
                .then_some(Leaf::Value(*first))
        }
        (Op::VectorShuffle, &[source, _], [lane, others @ ..]) => {
            (others.iter().all(|other| other == lane) && Some(*lane) < ed.lanes(ed.type_of(source)))
                .then_some(Leaf::Lane(source, *lane))
        }
        _ => None,
    }
}

/// The lanes of a constant scalar or vector.
fn float_lanes(ed: &Editor, value: Ref) -> Option<SmallVec<[f64; 4]>> {
    let width = ed.is_constant(value).then(|| ed.width(ed.type_of(value)))?? as u8;
    let whole = [value];
    let lanes = if ed.op(value) == Op::ConstantComposite { ed.args(value) } else { &whole };
    lanes.iter().map(|&lane| Some(eval::to_f64(ed.splat_bits(lane)?, width))).collect()
}
