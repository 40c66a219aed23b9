//! A random program, as a tree.
//!
//! Every well-typed tree is a valid program that ends and has no undefined behaviour: the emitter
//! guards divisors, shifts, indexes, loop bounds, floats and derivatives, relaxes only what fits in
//! 16 bits, and leaves out a jump or store that has no target. So neither the generator nor the
//! shrinker needs to take care.

use std::ops::Range;

use spvopt::rspirv::spirv::{
    BuiltIn, Decoration, FunctionControl, GlslStd450Op, GroupOperation, LoopControl, Op,
};

use super::types::Type;

#[derive(Clone, Debug)]
pub struct Program {
    pub settings: Settings,
    /// Of all functions, and the global ones.
    pub variables: Vec<Variable>,
    /// Each calls only those before it. The last ones are the entry points.
    pub functions: Vec<Function>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub minor_version: u32,
    pub stage: Stage,
    pub entry_points: usize,
    pub debug_info: DebugInfo,
    /// Whether floats may round, overflow and be NaN, so that only `--strict-float` keeps results.
    /// Otherwise all float arithmetic is exact, in whatever order it is done.
    pub has_wild_floats: bool,
    /// The size of a workgroup. Each invocation has its own slice of all shared memory.
    pub invocations: u32,
    /// Whether anything is marked `RelaxedPrecision`.
    pub has_relaxed: bool,
    /// Whether values on which invocations agree may be marked `Uniform`.
    pub has_uniform_marks: bool,
    /// Whether functions and variables that nothing mentions are emitted too.
    pub keeps_unused: bool,
    /// Whether operations on specialization constants become `OpSpecConstantOp`.
    pub has_spec_ops: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Compute,
    Vertex,
    /// The invocations of a quad have no slices, so they write nothing but their outputs.
    Fragment,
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
    pub is_relaxed: bool,
    /// Only for a parameter that is passed by pointer.
    pub is_volatile: bool,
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
        is_array: bool,
    },
    UniformBuffer {
        binding: u32,
        is_array: bool,
    },
    PushConstant,
    Input(Port),
    Output(Port),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Port {
    Location(u32),
    BuiltIn(BuiltIn),
}

impl Home {
    pub fn is_descriptor_array(self) -> bool {
        matches!(
            self,
            Self::Buffer { is_array: true, .. } | Self::UniformBuffer { is_array: true, .. }
        )
    }

    /// Whether it is the content of a block, with strides and offsets.
    pub fn is_block(self) -> bool {
        matches!(self, Self::Buffer { .. } | Self::UniformBuffer { .. } | Self::PushConstant)
    }

    /// Whether it holds values that the program did not choose.
    pub fn is_external(self) -> bool {
        self.is_block() || matches!(self, Self::Input(_))
    }

    /// Whether other invocations can write it.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Workgroup | Self::Buffer { .. })
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub control: FunctionControl,
    pub parameters: Vec<usize>,
    /// Each with its first value. An entry point's include the globals that are not external.
    pub locals: Vec<(usize, Expr)>,
    pub body: Vec<Stmt>,
    /// What it returns if it reaches its end.
    pub result: Option<Expr>,
    pub has_relaxed_result: bool,
}

/// Random bits that choose among the ways to emit a node. Zero is the plainest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style(pub u64);

impl Style {
    /// True for about one node in `odds`. Each `choice` is independent of the others.
    pub fn has(self, choice: u32, odds: u32) -> bool {
        self.among(choice, odds) == 1
    }

    /// A number below `count`.
    pub fn among(self, choice: u32, count: u32) -> u32 {
        u32::from(self.0.to_le_bytes()[choice as usize]) % count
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
    /// With `[index]`, if it is an array of descriptors.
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
    /// `[x, y]`: a division, or with `OpAccessChain` an element, under a branch that tests `y`.
    Guarded(Op),
    /// `[bound, value]`: computes the value on each trip of a loop, and gives the last.
    LastTrip,
    /// A word on which the invocations that come here together agree: the counter or selector of
    /// an enclosing construct, after skipping this many.
    Agreed(usize),
    /// `[value]`: a small number that is computed from a large one at full precision.
    Narrow,
    /// `[value]`: a derivative, or a value from a neighbour in the quad.
    Quad(Op),
    /// `[operands..]`.
    Subgroup(Op, Option<GroupOperation>),
    /// `[descriptor's index, coordinate, level or texel]`.
    Image(Op, Image),
    /// `[buffer]`: the length of the runtime array that follows its content.
    ArrayLength,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub kind: ImageKind,
    pub is_array: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageKind {
    Combined,
    /// A texture and a sampler.
    Separate,
    Storage,
    VolatileStorage,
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
    /// `[call, atomic or write of an image]`, for its effects.
    Evaluate,
    /// `[place, shared place]`: reads a neighbour's slice, between two barriers.
    Exchange,
    Barrier,
    /// `[condition]`, with two blocks.
    If,
    /// `[word]`, with a block for each value of its lowest bit, which is thus agreed in both.
    Split,
    /// `[selector]`, with one block for each case.
    Switch(Vec<Case>),
    /// `[bound, further condition]`, with the body and the continue construct.
    Loop(Loop),
    /// `[condition]`, to leave by a conditional branch, or nothing, to leave always.
    Jump(Jump),
    /// `[value]`, unless the function returns nothing.
    Return,
    /// `OpKill`, `OpTerminateInvocation` or `OpDemoteToHelperInvocation`.
    Discard(Op),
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

impl Program {
    pub fn entry_points(&self) -> Range<usize> {
        self.functions.len() - self.settings.entry_points..self.functions.len()
    }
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

    /// Whether its code has more than one block.
    pub fn branches(&self) -> bool {
        self.any(&|it| matches!(it.node, Node::Choose | Node::Guarded(_) | Node::LastTrip))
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

    pub fn has_expr(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        self.any(&|stmt| stmt.exprs.iter().any(|expr| expr.any(test)))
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
        let test = |expr: &Expr| expr.node == *node;
        self.locals.iter().map(|(_, first)| first).chain(&self.result).any(|it| it.any(&test))
            || self.body.iter().any(|stmt| stmt.has_expr(&test))
    }

    pub fn mentions(&self, variable: usize) -> bool {
        self.has_node(&Node::Variable(variable)) || self.body.iter().any(|it| it.assigns(variable))
    }

    pub fn result_type(&self) -> Type {
        self.result.as_ref().map_or(Type::Void, |result| result.ty.clone())
    }
}
