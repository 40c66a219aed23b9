//! The kinds of instruction that make up the mix.

use serde::Serialize;

use crate::analysis::cost;
use crate::binary::RawInst;
use crate::grammar::{Class, Effect, ExtSet, Flags, Op, effect};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Arithmetic,
    Composite,
    Image,
    Memory,
    Pointer,
    Collective,
    Phi,
    Control,
    Other,
}

impl Category {
    pub fn of(inst: &RawInst, set: ExtSet) -> Self {
        let op = inst.op;
        let number = inst.inputs.get(1..2).filter(|_| op.class() == Class::ExtInst);
        match (op.class(), effect(op, set, number.unwrap_or_default())) {
            (Class::Phi, _) => Self::Phi,
            (
                Class::Label | Class::Merge | Class::Terminator | Class::Call | Class::Parameter,
                _,
            ) => Self::Control,
            _ if op.has(Flags::IMAGE) || op == Op::SampledImage => Self::Image,
            _ if op.has(Flags::INDEXES) || op.is_variable() => Self::Pointer,
            _ if op.has(Flags::MEMORY_OPERANDS) || op.has(Flags::ATOMIC) => Self::Memory,
            _ if op.has(Flags::CONTROL_BARRIER) || op == Op::MemoryBarrier => Self::Collective,
            _ if cost::only_renames(op) => Self::Composite,
            (_, Effect::Derivative | Effect::Subgroup) => Self::Collective,
            (Class::Code | Class::ExtInst, Effect::Pure) => Self::Arithmetic,
            _ => Self::Other,
        }
    }

    /// The class that a page shows its instructions in.
    pub fn style(self) -> Option<&'static str> {
        match self {
            Self::Image | Self::Memory => Some("access"),
            Self::Control => Some("quiet"),
            _ => None,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Arithmetic => "arithmetic",
            Self::Composite => "composites and copies",
            Self::Image => "images",
            Self::Memory => "loads, stores and atomics",
            Self::Pointer => "variables and pointers",
            Self::Collective => "derivatives, subgroups, barriers",
            Self::Phi => "phis",
            Self::Control => "control flow and calls",
            Self::Other => "other",
        }
    }
}
