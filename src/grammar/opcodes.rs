//! What is known of each opcode: its class, effect, flags and shape, in one table.
//!
//! The first three are written down in `rows.rs`, and the shape is derived from the grammar.

use super::rows::row;
use super::{Effect, Op, Shape, tables};

/// The part that an instruction plays in the layout of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Stands ahead of the types, and is neither a name nor a decoration.
    Preamble,
    Name,
    Decoration,
    Line,
    Type,
    Constant,
    SpecConstant,
    Undef,
    Variable,
    /// A declaration that has no fixed section.
    Unplaced,
    ExtInst,
    Function,
    Parameter,
    FunctionEnd,
    Label,
    Phi,
    Merge,
    Terminator,
    Call,
    /// Any other instruction in a block.
    Code,
    /// Graphs, conditional declarations and instructions in several pieces change the layout of a
    /// module in ways that neither the IR nor the validator models.
    Foreign,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Two equal declarations without decorations are the same type or value.
        const INTERNED = 1 << 0;
        /// A type whose parts all have the type that its first operand names.
        const HOMOGENEOUS = 1 << 1;
        /// A type whose values the invocations of a subgroup or workgroup hold together.
        const COOPERATIVE_MATRIX = 1 << 2;
        /// A constant whose value the passes do not look into.
        const OPAQUE = 1 << 3;
        /// Names the type in memory by an operand, because its pointer does not.
        const UNTYPED = 1 << 4;
        /// Makes a pointer to a part of an object, from indices or coordinates.
        const INDEXES = 1 << 5;
        /// Its first literal, if it has one, is a mask of memory operands.
        const MEMORY_OPERANDS = 1 << 6;
        const ATOMIC = 1 << 7;
        /// Each lane of the result depends only on the same lane of each operand.
        const LANEWISE = 1 << 8;
        const COMMUTATIVE = 1 << 9;
        /// Works on cooperative matrices or vectors.
        const COOPERATIVE = 1 << 10;
        /// One of its operands is the function of a kernel.
        const NAMES_KERNEL = 1 << 11;
        /// Its first operand is an image, and its first literal is a mask of image operands.
        const IMAGE = 1 << 12;
        /// Takes the derivatives of its coordinate.
        const IMPLICIT_LOD = 1 << 13;
        const EXPLICIT_LOD = 1 << 14;
        const GATHER = 1 << 15;
        const FETCH = 1 << 16;
        const PROJECTIVE = 1 << 17;
        /// Compares texels with a depth reference.
        const DREF = 1 << 18;
        /// Its first operand points to a ray query.
        const RAY_QUERY = 1 << 19;
        /// Its operands are an execution scope, a memory scope and memory semantics.
        const CONTROL_BARRIER = 1 << 20;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub code: u16,
    pub class: Class,
    /// The effect of an instruction without literals.
    pub effect: Effect,
    pub flags: Flags,
    pub shape: Shape,
}

impl Facts {
    pub const fn of(op: Op) -> Self {
        let (entry, (class, effect, flags)) = (&tables::OPCODES[op as usize], row(op));
        Self { code: entry.value as u16, class, effect, flags, shape: Shape::of(entry.operands) }
    }
}

static TABLE: [Facts; Op::ALL.len()] = {
    let mut table = [Facts::of(Op::Nop); Op::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index] = Facts::of(Op::ALL[index]);
        index += 1;
    }
    table
};

impl Op {
    #[inline]
    pub(super) fn facts(self) -> &'static Facts {
        &TABLE[self as usize]
    }

    #[inline]
    pub fn code(self) -> u32 {
        self.facts().code.into()
    }

    #[inline]
    pub fn class(self) -> Class {
        self.facts().class
    }

    /// Whether it has all of the flags.
    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.facts().flags.contains(flags)
    }

    #[inline]
    pub fn shape(self) -> Shape {
        self.facts().shape
    }

    #[inline]
    pub fn has_type(self) -> bool {
        self.shape().has_type
    }

    #[inline]
    pub fn has_result(self) -> bool {
        self.shape().has_result
    }

    #[inline]
    pub fn has_foreign_layout(self) -> bool {
        self.class() == Class::Foreign
    }

    /// Whether it may stand among the types, constants and global variables.
    #[inline]
    pub fn is_declaration(self) -> bool {
        use Class::*;
        match self.class() {
            Type | Constant | SpecConstant | Undef | Variable | Unplaced | ExtInst => true,
            Preamble | Name | Decoration | Line | Function | Parameter | FunctionEnd | Label
            | Phi | Merge | Terminator | Call | Code | Foreign => false,
        }
    }

    /// False for those that no extended instruction may precede, but only an `OpLine`.
    #[inline]
    pub fn takes_debug_line(self) -> bool {
        !matches!(self.class(), Class::Phi | Class::Variable | Class::Parameter)
    }

    /// Whether it defines a type, which a forward pointer only announces.
    pub fn is_type(self) -> bool {
        self.class() == Class::Type && self.has_result()
    }

    /// A constant whose value is known, unlike that of a specialization constant.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.class() == Class::Constant && !self.has(Flags::OPAQUE)
    }

    #[inline]
    pub fn is_spec_constant(self) -> bool {
        self.class() == Class::SpecConstant && !self.has(Flags::OPAQUE)
    }

    #[inline]
    pub fn is_variable(self) -> bool {
        self.class() == Class::Variable
    }

    /// Which of a variable's id operands is its initializer, if it has one.
    pub fn initializer_position(self) -> usize {
        usize::from(self.has(Flags::UNTYPED))
    }

    #[inline]
    pub fn is_lanewise(self) -> bool {
        self.has(Flags::LANEWISE)
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        self.has(Flags::COMMUTATIVE)
    }

    pub fn uses_ray_query(self) -> bool {
        self.has(Flags::RAY_QUERY)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
    }

    /// The chains whose operands are a typed pointer and then one index for each level.
    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    pub fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    pub fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }
}
