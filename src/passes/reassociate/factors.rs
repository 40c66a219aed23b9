//! The algebra of regrouping: the orders that a product, or a sum of products, could have.

use smallvec::SmallVec;

use super::expression::{Expressions, Kind, NodeId};
use crate::grammar::Op;

#[derive(Clone, Copy)]
struct Factor {
    node: NodeId,
    divides: bool,
}

type Factors = SmallVec<[Factor; 8]>;

#[derive(Clone, Copy)]
pub enum Order {
    /// All scalars are multiplied together before they scale a vector.
    ScalarsFirst,
    /// Scalars and vectors of one rank meet before those of a higher one join them.
    ByRank,
}

impl Expressions {
    /// The same product in another order, or the same sum with its common factors taken out.
    pub fn regrouped(&mut self, root: NodeId, order: Order) -> Option<NodeId> {
        let Kind::Binary(op @ (Op::FAdd | Op::FSub), a, b) = self[root].kind else {
            return self.product(self.factors(root), order);
        };
        self.factored(op, a, b, order).or_else(|| {
            // In a running total, the latest two terms may have the factor in common.
            let Kind::Binary(Op::FAdd, first, second) = self[a].kind else { return None };
            [(first, second), (second, first)].into_iter().find_map(|(total, term)| {
                let both = self.factored(op, term, b, order)?;
                Some(self.binary(Op::FAdd, total, both))
            })
        })
    }

    /// `x * f ± y * f` as `(x ± y) * f`.
    fn factored(&mut self, op: Op, a: NodeId, b: NodeId, order: Order) -> Option<NodeId> {
        let (mut left, mut right, mut common) = (self.factors(a), self.factors(b), Factors::new());
        left.retain(|&mut factor| {
            let twin = right.iter().position(|&other| self.is_same(factor, other));
            twin.map(|twin| common.push(right.remove(twin))).is_none()
        });
        if common.is_empty() {
            return None;
        }
        let (left, right) = (self.product(left, order)?, self.product(right, order)?);
        common.push(Factor { node: self.binary(op, left, right), divides: false });
        self.product(common, order)
    }

    fn is_same(&self, a: Factor, b: Factor) -> bool {
        matches!((self[a.node].kind, self[b.node].kind), (Kind::Leaf(x, _), Kind::Leaf(y, _)) if x == y)
            && a.divides == b.divides
    }

    fn factors(&self, of: NodeId) -> Factors {
        let mut factors = Factors::new();
        self.gather(of, &mut factors);
        factors
    }

    /// A divisor is never taken apart, so that the reciprocals stay the ones that were asked for.
    fn gather(&self, of: NodeId, factors: &mut Factors) {
        match self[of].kind {
            Kind::Binary(Op::FMul, a, b) => {
                [a, b].into_iter().for_each(|it| self.gather(it, factors))
            }
            Kind::Binary(Op::FDiv, dividend, divisor) => {
                self.gather(dividend, factors);
                factors.push(Factor { node: divisor, divides: true });
            }
            Kind::Reciprocal(divisor) => factors.push(Factor { node: divisor, divides: true }),
            _ => factors.push(Factor { node: of, divides: false }),
        }
    }

    fn product(&mut self, mut factors: Factors, order: Order) -> Option<NodeId> {
        factors.sort_by_key(|factor| (self[factor.node].rank, factor.divides));
        let (mut scalar, mut vector) = (None, None);
        for (index, &factor) in factors.iter().enumerate() {
            let group = if self[factor.node].is_vector { &mut vector } else { &mut scalar };
            *group = Some(self.times(*group, factor));
            let rank = self[factor.node].rank;
            let is_rank_complete = match factors.get(index + 1) {
                Some(next) => matches!(order, Order::ByRank) && self[next.node].rank > rank,
                None => true,
            };
            if is_rank_complete && let (Some(lanes), Some(scale)) = (vector, scalar) {
                (scalar, vector) = (None, Some(self.binary(Op::FMul, lanes, scale)));
            }
        }
        vector.or(scalar)
    }

    fn times(&mut self, so_far: Option<NodeId>, Factor { node, divides }: Factor) -> NodeId {
        match (so_far.map(|it| (it, self[it].kind)), divides) {
            (None, false) => node,
            (None, true) => self.reciprocal(node),
            (Some((_, Kind::Reciprocal(divisor))), false) => self.binary(Op::FDiv, node, divisor),
            (Some((so_far, _)), false) => self.binary(Op::FMul, so_far, node),
            (Some((so_far, _)), true) => self.binary(Op::FDiv, so_far, node),
        }
    }
}
