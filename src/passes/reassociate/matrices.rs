//! Sends a vector through each factor of a matrix in turn: `(A * B) * v` becomes `A * (B * v)`.
//!
//! For matrices of four by four, that is 32 operations in place of 80. A product is opened if only
//! a few vectors need it. On the way to a position it is always opened.

use super::position::PositionSlice;
use super::{DISTRIBUTE, is_alike, may_reorder};
use crate::analysis::cost;
use crate::grammar::Op;
use crate::ir::{Draft, Editor, Intern, Local, OperandTable, Ref, Table, View};
use crate::passes::Context;

/// How many products one vector is sent through.
const MOST_PRODUCTS: u32 = 8;

/// A matrix times a vector, in either order.
#[derive(Clone, Copy)]
struct Application {
    matrix: Ref,
    vector: Ref,
    is_vector_first: bool,
}

impl Application {
    fn of(ed: &Editor, inst: Local) -> Option<Self> {
        let (matrix, vector, is_vector_first) = match (ed.op(inst), ed.args(inst)) {
            (Op::MatrixTimesVector, &[matrix, vector]) => (matrix, vector, false),
            (Op::VectorTimesMatrix, &[vector, matrix]) => (matrix, vector, true),
            _ => return None,
        };
        Some(Self { matrix, vector, is_vector_first })
    }
}

pub fn reorder_matrix_chains(ed: &mut Editor, cx: &Context) {
    if !ed.all_heads().any(|head| matches!(head.op, Op::MatrixTimesMatrix | Op::MatrixTimesScalar))
    {
        return;
    }
    let uses = ed.resolve_uses().use_counts();
    let plan = Plan::make(ed, cx, &uses);
    for &(root, opens_all) in &plan.roots {
        let is_open = |ed: &Editor, matrix: Ref| {
            product(ed, root, matrix).filter(|&it| opens_all || plan.is_worth_opening[it])
        };
        let Some(it) = Application::of(ed, root) else { continue };
        let size = count_products(ed, it.matrix, &is_open, MOST_PRODUCTS);
        if size.is_some_and(|size| size > 0)
            && cx.may_rewrite()
            && let Some(last) = apply(ed, root, it, &is_open).local()
        {
            ed.with_copy(last, |ed, draft| ed.rewrite(root, draft));
            ed.remove(last);
        }
    }
}

/// The matrix, if it is made from others in a way that `root` may look through.
fn product(ed: &Editor, root: Local, matrix: Ref) -> Option<Local> {
    matrix.local().filter(|&inner| match ed.op(inner) {
        Op::MatrixTimesMatrix | Op::MatrixTimesScalar => is_alike(ed, root, inner),
        Op::Transpose => ed.inst(inner).decorations.is_empty(),
        _ => false,
    })
}

struct Plan {
    /// The applications, and whether each opens every product, whatever else uses it.
    roots: Vec<(Local, bool)>,
    is_worth_opening: Table<Local, bool>,
}

/// The uses of a product that would go away with it.
#[derive(Clone, Copy, Default)]
struct Demand {
    uses: u32,
    vectors: u32,
}

impl Plan {
    /// Walks backwards, so that all users of a product have been decided before it.
    fn make(ed: &Editor, cx: &Context, uses: &OperandTable<Local, u32>) -> Self {
        let (cfg, constructs, slice) = (cx.cfg(ed), cx.constructs(ed), PositionSlice::of(ed, cx));
        let mut plan = Self { roots: Vec::new(), is_worth_opening: ed.local_table(false) };
        let mut demands = ed.local_table(Demand::default());
        let loop_of = |inst| ed.block_of(inst).map(|block| constructs.loop_around(ed, block));
        for inst in cfg.order().iter().rev().flat_map(|&block| ed.insts_backwards(block)) {
            let vectors = match ed.op(inst) {
                Op::MatrixTimesVector | Op::VectorTimesMatrix
                    if may_reorder(ed, cx, inst, DISTRIBUTE) =>
                {
                    // One with the same operands as a position's will find its results at hand.
                    let opens_all = slice.contains(inst)
                        || ed.args(inst).iter().all(|&arg| slice.contains(arg));
                    plan.roots.push((inst, opens_all));
                    u32::from(!opens_all)
                }
                Op::MatrixTimesMatrix | Op::MatrixTimesScalar | Op::Transpose
                    if demands[inst].uses == uses[inst]
                        && pays_to_open(ed, inst, demands[inst].vectors) =>
                {
                    plan.is_worth_opening[inst] = true;
                    demands[inst].vectors
                }
                _ => continue,
            };
            let operands = ed.args(inst).iter().filter_map(|arg| arg.local());
            for operand in operands.filter(|&operand| loop_of(operand) == loop_of(inst)) {
                demands[operand].uses += 1;
                demands[operand].vectors = demands[operand].vectors.saturating_add(vectors);
            }
        }
        plan
    }
}

fn pays_to_open(ed: &Editor, product: Local, vectors: u32) -> bool {
    let size = |value: Ref| cost::scalars(ed, ed.type_of(value));
    let more_for_each = match (ed.op(product), ed.args(product)) {
        (Op::MatrixTimesMatrix, &[a, b]) => {
            (size(a) + size(b)).saturating_sub(size(product.into()))
        }
        (Op::MatrixTimesScalar, _) => size(product.into()).isqrt(),
        _ => return true,
    };
    vectors.saturating_mul(more_for_each) < cost::operations(ed, product)
}

type IsOpen<'a> = &'a dyn Fn(&Editor, Ref) -> Option<Local>;

/// How many products a vector would go through, unless that is more than `most`.
fn count_products(ed: &Editor, matrix: Ref, is_open: IsOpen, most: u32) -> Option<u32> {
    let Some(product) = is_open(ed, matrix) else { return Some(0) };
    let count = |sum, &arg| Some(sum + count_products(ed, arg, is_open, most.checked_sub(sum)?)?);
    ed.args(product).iter().try_fold(1, count)
}

/// Builds the application before `root`, and gives its result.
fn apply(ed: &mut Editor, root: Local, it: Application, is_open: IsOpen) -> Ref {
    let Application { matrix, vector, is_vector_first } = it;
    let opened = is_open(ed, matrix).map(|it| (ed.op(it), ed.arg(it, 0), ed.arg(it, 1)));
    let (op, ty, args) = match opened {
        Some((Op::Transpose, matrix, _)) => {
            let turned = Application { matrix, vector, is_vector_first: !is_vector_first };
            return apply(ed, root, turned, is_open);
        }
        Some((Op::MatrixTimesMatrix, left, right)) => {
            let (near, far) = if is_vector_first { (left, right) } else { (right, left) };
            let vector = apply(ed, root, Application { matrix: near, ..it }, is_open);
            return apply(ed, root, Application { matrix: far, vector, ..it }, is_open);
        }
        Some((_, matrix, scalar)) => {
            let unscaled = apply(ed, root, Application { matrix, ..it }, is_open);
            (Op::VectorTimesScalar, ed.type_of(unscaled), [unscaled, scalar])
        }
        None if is_vector_first => {
            let ty = ed.type_of(matrix);
            let (scalar, columns) = (ed.scalar_type(ty), ed.part_count(ty).unwrap_or_default());
            (Op::VectorTimesMatrix, ed.vector_type(scalar, columns), [vector, matrix])
        }
        None => (Op::MatrixTimesVector, ed.part_type(ed.type_of(matrix), 0), [matrix, vector]),
    };
    let decorations = ed.inst(root).decorations;
    ed.insert_before(root, Draft::new(op, ty, &args).decorated(decorations)).into()
}
