//! A random program, as a tree.
//!
//! Every well-typed tree is a valid program that ends and has no undefined behaviour: the emitter
//! guards divisors, shifts, indexes, loop bounds and floats, and leaves out a jump or store that has
//! no target. So neither the generator nor the shrinker needs to take care.

use spvopt::rspirv::spirv::{Decoration, FunctionControl, GlslStd450Op, LoopControl, Op};

use super::types::Type;

#[derive(Clone, Debug)]
pub struct Program {
    pub settings: Settings,
    /// Of all functions, and the global ones.
    pub variables: Vec<Variable>,
    /// Each calls only those before it. The last is the entry point.
    pub functions: Vec<Function>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub minor_version: u32,
    pub debug_info: DebugInfo,
    /// Whether floats may round, overflow and be NaN, so that only `--strict-float` keeps results.
    /// Otherwise all float arithmetic is exact, in whatever order it is done.
    pub has_wild_floats: bool,
    /// Whether there are two invocations, each with its own half of all shared memory.
    pub is_parallel: bool,
    /// Whether functions and variables that nothing mentions are emitted too.
    pub keeps_unused: bool,
    /// Whether operations on specialization constants become `OpSpecConstantOp`.
    pub has_spec_ops: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DebugInfo {
    None,
    /// `OpName` and `OpLine`.
    Core,
    /// `NonSemantic.Shader.DebugInfo.100`.
    NonSemantic,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub home: Home,
    pub is_writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    /// SSA values and phis. As a parameter, it is passed by value.
    Register,
    /// As a parameter, it is passed by pointer.
    Function,
    Private,
    Workgroup,
    /// Buffers with the same binding are the same memory.
    Buffer {
        binding: u32,
        decoration: Option<Decoration>,
    },
}

#[derive(Clone, Debug)]
pub struct Function {
    pub control: FunctionControl,
    pub parameters: Vec<usize>,
    /// Each with its first value. The entry point's include the Private and Workgroup variables.
    pub locals: Vec<(usize, Expr)>,
    pub body: Vec<Stmt>,
    /// What it returns if it reaches its end.
    pub result: Option<Expr>,
}

/// Random bits that choose among the ways to emit a node. Zero is the plainest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style(pub u32);

impl Style {
    /// True for about one node in `odds`. Each `choice` is independent of the others.
    pub fn has(self, choice: u32, odds: u32) -> bool {
        (self.0 >> (8 * choice) & 0xff) % odds == 1
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub node: Node,
    pub args: Vec<Expr>,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// The bits of each leaf, as `Scalar::bits_of` gives them.
    Constant(Vec<u64>),
    /// A scalar specialization constant with this default.
    Spec(u64),
    Variable(usize),
    /// A part of `[composite]`. Like the next, it is a place if the composite is one.
    Member(u32),
    /// `[composite, index]`.
    Element,
    /// An instruction, with the literals that follow its ids.
    Op(Op, Vec<u32>),
    Glsl(GlslStd450Op),
    /// `[condition, then, otherwise]`, of which only one arm runs.
    Choose,
    /// `[place, operands..]`.
    Atomic(Op),
    Call(usize),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub action: Action,
    pub exprs: Vec<Expr>,
    pub blocks: Vec<Vec<Stmt>>,
    pub style: Style,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Pairs of a place and a value. All values are computed before the first is stored.
    Assign,
    /// `[call or atomic]`, for its effects.
    Evaluate,
    /// `[place, shared place]`: reads the other invocation's half, between two barriers.
    Exchange,
    Barrier,
    /// `[condition]`, with two blocks.
    If,
    /// `[selector]`, with one block for each case.
    Switch(Vec<Case>),
    /// `[bound, further condition]`, with the body and the continue construct.
    Loop(Loop),
    /// `[condition]`, to leave by a conditional branch, or nothing, to leave always.
    Jump(Jump),
    /// `[value]`, unless the function returns nothing.
    Return,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub literals: Vec<i64>,
    pub is_default: bool,
    pub falls_through: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Jump {
    /// Out of the innermost switch or loop.
    Break,
    BreakLoop,
    Continue,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// A variable that nothing else writes.
    pub counter: usize,
    /// Where the counter starts, or with a negative step, where it ends. The bound is the other.
    pub origin: i64,
    pub step: i64,
    /// The loop goes on while this holds between the counter and its end.
    pub comparison: Op,
    pub test: Test,
    pub control: LoopControl,
}

/// Where a loop decides whether to go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    InHeader,
    /// In a block of its own, as glslang has it.
    AfterHeader,
    /// `while (true) { if (..) {} else { break; } .. }`, as naga has it.
    InBody,
    AtEnd,
    /// `do { .. } while (false)`.
    Never,
}

impl Expr {
    pub fn new(ty: &Type, node: Node, args: Vec<Expr>) -> Self {
        Self { ty: ty.clone(), node, args, style: Style::default() }
    }

    /// The constant that has this number in every leaf.
    pub fn number(ty: &Type, number: i64) -> Self {
        let leaves = ty.leaves().into_iter().map(|leaf| leaf.bits_of(number));
        Self::new(ty, Node::Constant(leaves.collect()), Vec::new())
    }

    pub fn member(self, index: u32) -> Self {
        Self::new(&self.ty.member(index), Node::Member(index), vec![self])
    }

    /// Whether it is a constant whose leaves all pass the test.
    pub fn is_constant(&self, test: impl Fn(u64) -> bool) -> bool {
        matches!(&self.node, Node::Constant(leaves) if leaves.iter().all(|&leaf| test(leaf)))
    }

    /// The variable that it is a part of, if it is a place.
    pub fn root(&self) -> Option<usize> {
        match self.node {
            Node::Variable(variable) => Some(variable),
            Node::Member(_) | Node::Element => self.args[0].root(),
            _ => None,
        }
    }

    /// Whether the test holds for it or for any expression inside it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }
}

impl Stmt {
    /// Whether the test holds for it or for any statement inside it.
    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.blocks.iter().flatten().any(|inner| inner.any(test))
    }

    pub fn assigns(&self, variable: usize) -> bool {
        self.any(&|stmt| match stmt.action {
            Action::Loop(Loop { counter, .. }) => counter == variable,
            Action::Assign | Action::Exchange => {
                stmt.exprs.iter().step_by(2).any(|place| place.root() == Some(variable))
            }
            _ => false,
        })
    }
}

impl Function {
    pub fn has_node(&self, node: &Node) -> bool {
        let is_in = |expr: &Expr| expr.any(&|inner| inner.node == *node);
        self.locals.iter().map(|(_, first)| first).chain(&self.result).any(is_in)
            || self.body.iter().any(|stmt| stmt.any(&|inner| inner.exprs.iter().any(is_in)))
    }

    pub fn mentions(&self, variable: usize) -> bool {
        self.has_node(&Node::Variable(variable)) || self.body.iter().any(|it| it.assigns(variable))
    }

    pub fn result_type(&self) -> Type {
        self.result.as_ref().map_or(Type::Void, |result| result.ty.clone())
    }
}
