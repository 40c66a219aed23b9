//! An entry point in the form that runs: a flat list of steps over one array of cells.
//!
//! Every value is flattened to its scalars, one to a cell. SPIR-V has no recursion, so each result
//! and each variable owns a fixed range of cells, and a call needs no frame.

use std::num::NonZeroU32;
use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::place::Port;
use crate::eval::{self, Lane, Scalar, Shape, Unevaluated, Value};
use crate::grammar::Op;
use crate::grammar::spirv::{GlslStd450Op, GroupOperation};

/// The most cells that one run may hold, over all of its invocations.
pub const MAX_CELLS: usize = 1 << 23;
/// Marks a pointer to the cells that the invocations share.
pub const SHARED: u64 = 1 << 32;

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The interpreter cannot go on, through a limit of its own or a fault in the module.
    #[error("cannot be run: {0}")]
    Unmodelled(String),
    /// The specification allows any behaviour from here on.
    #[error("{0}")]
    Undefined(&'static str),
    #[error(transparent)]
    Breach(Breach),
    #[error("runs past the step limit")]
    StepLimit,
}

/// A [`Requirement`] that a run did not meet, and where its instruction starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what}, at word {word}")]
pub struct Breach {
    pub what: &'static str,
    pub word: usize,
}

pub fn unmodelled<T>(cause: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Unmodelled(cause.into()))
}

/// A scalar's bits, zero-extended, unless the specification leaves them undefined.
pub type Cell = Option<u64>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub start: u32,
    pub len: u32,
}

impl Slot {
    /// The first cell is never written. Its address is the null pointer.
    pub const UNDEFINED: Self = Self { start: 0, len: 1 };

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// `offset + len` must not pass the end.
    pub fn part(self, offset: u32, len: u32) -> Self {
        Self { start: self.start + offset, len }
    }

    /// The cell of one lane. A scalar stands for every lane.
    #[inline]
    pub fn lane(self, lane: usize) -> usize {
        self.start as usize + if self.len == 1 { 0 } else { lane }
    }
}

/// The index of a single cell.
pub type At = usize;

/// A scalar, vector or matrix.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub slot: Slot,
    pub shape: Shape,
}

/// What one cell of a type holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Number(Scalar),
    Pointer,
    /// An image, a sampler or another opaque object.
    Handle,
}

impl Leaf {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Number(scalar) => scalar,
            Self::Pointer | Self::Handle => Scalar::Int { width: 64, signed: false },
        }
    }
}

/// The cells of a value, each with its byte offset in a buffer.
pub type Layout = Rc<[(u64, Leaf)]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Core(Op),
    Glsl(GlslStd450Op),
}

impl Function {
    #[inline]
    pub fn lane(self, result: Scalar, args: &[Lane]) -> Result<u64, Unevaluated> {
        match self {
            Self::Core(op) => eval::core_lane(op, result, args),
            Self::Glsl(inst) => eval::glsl_lane(inst, result, args),
        }
    }

    pub fn whole(self, result: Shape, args: &[Value]) -> Result<Value, Unevaluated> {
        match self {
            Self::Core(op) => eval::core(op, result, args),
            Self::Glsl(inst) => eval::glsl(inst, result, args),
        }
    }
}

bitflags::bitflags! {
    /// How an implementation may depart from IEEE 754 at one instruction.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Freedom: u8 {
        const ROUNDING = 1;
        const SIGN_OF_ZERO = 2;
        const NO_NAN = 4;
    }
}

pub struct Arithmetic {
    pub function: Function,
    pub result: Shape,
    pub args: SmallVec<[Operand; 3]>,
    pub freedom: Freedom,
}

impl Arithmetic {
    pub const MAX_ARGS: usize = 4;
}

pub struct Index {
    pub at: At,
    pub scalar: Scalar,
    pub stride: u64,
    /// An index from here on makes the pointer undefined. `None` for a signed element count.
    pub bound: Option<u64>,
}

/// A computation from cells to cells.
pub enum Pure {
    /// The pieces, one after another.
    Gather(SmallVec<[Slot; 4]>),
    Fill(Cell),
    Lanewise(Arithmetic),
    Whole(Arithmetic),
    /// Two results of equal length; the shape is the second's.
    Pair(Arithmetic),
    /// A bitcast of floats, lane by lane.
    FloatBits(Operand),
    Select {
        condition: Slot,
        chosen: Slot,
        other: Slot,
    },
    ExtractLane {
        vector: Slot,
        index: At,
    },
    InsertLane {
        vector: Slot,
        lane: At,
        index: At,
    },
    Chain {
        base: At,
        offset: u64,
        indices: SmallVec<[Index; 1]>,
    },
    /// The address of a texel of a storage image.
    Texel {
        image: At,
        coordinates: Vec<At>,
    },
}

impl Pure {
    /// The steps that it costs beyond what the length of its result accounts for.
    #[inline]
    pub fn extra_cost(&self) -> u64 {
        match self {
            Self::Gather(pieces) => pieces.len() as u64 / 8,
            Self::Chain { indices, .. } => indices.len() as u64 / 4,
            Self::Texel { coordinates, .. } => coordinates.len() as u64 / 4,
            Self::Whole(arithmetic) => 2 + arithmetic.result.lanes() as u64,
            _ => 0,
        }
    }
}

/// A function of its operands that stands in for an instruction with no model.
pub struct Opaque {
    /// A hash of the opcode and the literals.
    pub tag: u64,
    pub args: Vec<(Slot, Layout)>,
}

impl Opaque {
    pub fn cells(&self) -> u64 {
        self.args.iter().map(|(slot, _)| u64::from(slot.len.max(1))).sum()
    }
}

pub struct Subgroup {
    pub op: Op,
    pub operation: GroupOperation,
    /// The operands after the scope and the operation.
    pub args: SmallVec<[Operand; 2]>,
}

/// Where a value meets `RelaxedPrecision`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// As a result, or in memory.
    Value,
    Operand,
    ShiftCount,
}

/// A copy that passes through 16 bits, in the runs that ask for it.
pub struct Narrow {
    pub from: Slot,
    /// The type of each cell that is relaxed.
    pub scalars: Rc<[Option<Scalar>]>,
    pub usage: Usage,
}

/// What must hold for an instruction to be defined, whether or not its result is used.
pub enum Requirement {
    InBounds {
        index: At,
        length: u64,
    },
    NonZero(Slot),
    /// The invocations that run it together agree on each cell, divided by `unit`.
    Uniform {
        value: Slot,
        unit: u64,
        otherwise: &'static str,
    },
}

/// What decides whether two accesses to one address conflict.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Access {
    pub is_atomic: bool,
    /// The id of the `Restrict` variable that it goes through.
    pub restrict: Option<NonZeroU32>,
}

pub enum Action {
    Pure(Pure),
    /// With a layout, from a buffer; without, from cells.
    Load {
        pointer: At,
        layout: Option<Layout>,
        access: Access,
    },
    Store {
        pointer: At,
        value: Slot,
        layout: Option<Layout>,
        access: Access,
    },
    /// Gives the address of the invocation's copy of a kernel's variable, which it makes undefined.
    Allocate {
        address: u64,
        layout: Layout,
    },
    Narrow(Narrow),
    Require {
        requirement: Requirement,
        word: usize,
    },
    /// One of `OpDPdx` to `OpFwidthCoarse`.
    Derivative(Op, Operand),
    ArrayLength {
        pointer: At,
        offset: u64,
        stride: u64,
    },
    Opaque {
        function: Opaque,
        result: Layout,
    },
    /// Records that the instruction ran, and with what.
    Effect {
        name: &'static str,
        function: Opaque,
    },
    /// Records the outputs, and leaves them undefined.
    EmitVertex,
    Subgroup(Subgroup),
    Barrier,
    Demote,
    IsDemoted,
    /// The variable components that a value, or the memory behind a pointer, stands for.
    Show {
        components: Vec<(u32, Leaf)>,
        value: Slot,
        is_pointer: bool,
    },
    Call {
        function: usize,
        args: Vec<Slot>,
    },
    Return(Slot),
    /// Ends the invocation.
    Terminate {
        discards: bool,
    },
    /// The fields are indices of edges, and the cases are sorted.
    Jump(usize),
    Switch {
        selector: At,
        cases: SmallVec<[(u64, usize); 1]>,
        default: usize,
    },
    Stop(Stop),
}

impl Action {
    pub fn ends_block(&self) -> bool {
        use Action::*;
        matches!(self, Return(_) | Terminate { .. } | Jump(_) | Switch { .. } | Stop(_))
    }
}

pub struct Step {
    pub result: Slot,
    pub action: Action,
}

#[derive(Default)]
pub struct Edge {
    pub block: usize,
    /// The target's phis, each with the value that it takes. All are read before any is written.
    pub moves: Vec<(Slot, Slot)>,
}

#[derive(Default)]
pub struct Callee {
    pub block: usize,
    pub parameters: Vec<Slot>,
}

/// One scalar of the stage's interface.
pub struct Pin {
    pub port: Port,
    pub scalar: Scalar,
    pub at: At,
    /// Whether transform feedback takes it, so that it matters beyond the next stage.
    pub is_captured: bool,
    pub is_flat: bool,
}

/// How the invocations of a stage stand to each other.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Alone,
    Vertices,
    Fragments,
    /// With the distance between the two rows of a quad, if there are derivative groups.
    Workgroup {
        quad_row: Option<u32>,
    },
}

#[derive(Default)]
pub struct Program {
    /// Blocks lie in structured order: a construct comes before its continue target and its merge.
    pub steps: Vec<Step>,
    /// The first step of each block.
    pub blocks: Vec<usize>,
    pub edges: Vec<Edge>,
    /// The entry point is the first.
    pub functions: Vec<Callee>,
    /// What an invocation's cells hold at the start, constants included.
    pub cells: Vec<Cell>,
    /// The same for workgroup memory, and for the outputs of a stage that has a workgroup.
    pub shared: Vec<Cell>,
    /// The constants that scratch memory starts with, each with its address.
    pub initializers: Vec<(u64, Layout, Slot)>,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    pub workgroup: Option<[u32; 3]>,
    /// The addresses of the buffers that are declared `Aliased`.
    pub aliased: Vec<u64>,
    pub uses_shared_memory: bool,
    pub uses_subgroups: bool,
    pub uses_derivatives: bool,
    pub requires_uniformity: bool,
    pub grouping: Grouping,
    /// The cell of a volatile `HelperInvocation`, which a demotion sets.
    pub helper_flag: Option<At>,
    pub is_relaxed: bool,
    /// The large float constants of a module with relaxed precision.
    pub large_constants: Vec<f64>,
    pub has_float_freedom: bool,
}
