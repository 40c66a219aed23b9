//! Small trees of float arithmetic, as they stand in a function or as they might, and their price.

use smallvec::SmallVec;

use crate::grammar::Op;
use crate::ir::{Local, Ref};

/// How often a value is computed, after Briggs and Cooper's ranks. What has only operands of low rank
/// can be folded, shared between invocations, or hoisted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Constant,
    Uniform,
    /// Once for each invocation, or on each trip of a loop that is nested this deep.
    Varying(u16),
}

impl Rank {
    /// Uniform work counts for a little less, since some GPUs do it once for all invocations.
    fn weight(self) -> u32 {
        match self {
            Self::Constant => 0,
            Self::Uniform => 3,
            Self::Varying(0) => 4,
            Self::Varying(depth) => 32 * u32::from(depth),
        }
    }
}

/// What a tree takes from the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    Value(Ref),
    /// One lane of a vector.
    Lane(Ref, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u8);

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// With the instruction that took it, at which it is known to be at hand.
    Leaf(Leaf, Local),
    Reciprocal(NodeId),
    /// `FAdd`, `FSub`, `FMul` or `FDiv`. A scalar operand beside a vector stands for all lanes.
    Binary(Op, NodeId, NodeId),
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    /// False for a scalar, also where the function holds it in every lane of a vector.
    pub is_vector: bool,
    pub rank: Rank,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    operations: u32,
    /// The same, with each counted by its rank.
    weighted: u32,
}

impl Price {
    /// A trade that pays only if something is later hoisted is not made.
    pub fn is_less_than(self, other: Self) -> bool {
        self.weighted < other.weighted && self.operations <= other.operations
    }
}

#[derive(Default)]
pub struct Expressions(SmallVec<[Node; 32]>);

impl std::ops::Index<NodeId> for Expressions {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.0[usize::from(id.0)]
    }
}

impl Expressions {
    pub fn add(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.0.len().try_into().expect("trees have a few leaves"));
        self.0.push(node);
        id
    }

    pub fn binary(&mut self, op: Op, a: NodeId, b: NodeId) -> NodeId {
        let (is_vector, rank) =
            (self[a].is_vector || self[b].is_vector, self[a].rank.max(self[b].rank));
        self.add(Node { kind: Kind::Binary(op, a, b), is_vector, rank })
    }

    pub fn reciprocal(&mut self, of: NodeId) -> NodeId {
        self.add(Node { kind: Kind::Reciprocal(of), ..self[of] })
    }

    /// A division is a reciprocal and a multiplication. Reciprocals are left out, since every order
    /// has the same ones. An addition is free if it can be fused with a multiplication before it.
    pub fn price(&self, id: NodeId, lanes: u32) -> Price {
        let node = self[id];
        let Kind::Binary(op, a, b) = node.kind else { return Price::default() };
        let fuses = |operand: NodeId| {
            matches!(self[operand].kind, Kind::Binary(Op::FMul | Op::FDiv, ..))
                && (self[operand].is_vector, self[operand].rank) == (node.is_vector, node.rank)
        };
        let is_fused = matches!(op, Op::FAdd | Op::FSub) && (fuses(a) || fuses(b));
        let own = match node.rank {
            _ if is_fused => 0,
            Rank::Constant => 0,
            _ if node.is_vector => lanes,
            _ => 1,
        };
        let [a, b] = [a, b].map(|operand| self.price(operand, lanes));
        Price {
            operations: a.operations + b.operations + own,
            weighted: a.weighted + b.weighted + own * node.rank.weight(),
        }
    }
}
