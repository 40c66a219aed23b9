//! Facts about opcodes and operands, as static tables that the build script derives from rspirv.

pub mod debug;
mod effects;
mod extended;
mod interleave;
pub mod limits;
mod opcodes;
mod operands;
mod rows;
mod shape;
mod target;
#[cfg(test)]
mod tests;

// The tables follow the registry, which has operand kinds that only ids of constants carry.
#[allow(dead_code, clippy::upper_case_acronyms, clippy::enum_variant_names)]
mod tables {
    use super::{Count, Entry, Enumerants, Kind, Operand};
    include!(concat!(env!("OUT_DIR"), "/grammar.rs"));
}

pub use effects::{Effect, effect, is_lanewise_glsl, is_plain_access};
pub use extended::ExtSet;
pub use interleave::interleave;
pub use opcodes::{Class, Flags};
pub use operands::{Context, OperandError, decode_string, encode_string, walk_operands};
pub use rspirv::spirv;
pub use rspirv::spirv::GlslStd450Op as Glsl;
pub use shape::{FastPath, Shape};
pub use tables::{Enumeration, Op};
pub use target::{TargetEnv, UnknownTargetEnv, Version};

/// An opcode, an extended instruction or an enumerant.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    /// Former spellings of the name.
    pub aliases: &'static [&'static str],
    pub value: u32,
    /// An instruction's operands, or the parameters that follow an enumerant.
    pub operands: &'static [Operand],
    /// Any one of these enables it. For a capability, these are the ones that it implies.
    pub capabilities: &'static [u32],
    pub extensions: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    ResultType,
    Result,
    Id,
    Integer,
    Float,
    String,
    /// A literal as wide as the result type, or as the selector of a switch.
    Number,
    /// The number of an instruction in an extended set.
    ExtInst,
    /// The opcode inside `OpSpecConstantOp`.
    SpecOp,
    /// A `Number` and a label.
    Case,
    IdAndInteger,
    IdAndId,
    Enum(Enumeration),
}

struct Enumerants {
    is_mask: bool,
    has_parameters: bool,
    entries: &'static [Entry],
}

fn find(entries: &'static [Entry], value: u32) -> Option<&'static Entry> {
    // Most tables start without gaps.
    entries.get(value as usize).filter(|entry| entry.value == value).or_else(|| {
        entries.binary_search_by_key(&value, |entry| entry.value).ok().map(|at| &entries[at])
    })
}

impl Op {
    pub const ALL: [Op; tables::ALL_OPS.len()] = tables::ALL_OPS;

    #[inline]
    pub fn from_code(code: u32) -> Option<Self> {
        *tables::OP_BY_CODE.get(code as usize)?
    }

    #[inline]
    pub fn entry(self) -> &'static Entry {
        &tables::OPCODES[self as usize]
    }

    /// The name without its `Op` prefix.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// The operands that follow the result type and the result.
    #[inline]
    pub fn inputs(self) -> &'static [Operand] {
        &self.entry().operands[usize::from(self.has_type()) + usize::from(self.has_result())..]
    }
}

impl Enumeration {
    fn enumerants(self) -> &'static Enumerants {
        &tables::ENUMERANTS[self as usize]
    }

    pub fn is_mask(self) -> bool {
        self.enumerants().is_mask
    }

    /// Every value; for a mask, zero and every single bit.
    pub fn entries(self) -> &'static [Entry] {
        self.enumerants().entries
    }

    pub fn find(self, value: u32) -> Option<&'static Entry> {
        find(self.entries(), value)
    }
}
