//! How the scan treats each opcode. Worked out when a module first uses the opcode.

use super::entry::Models;
use super::layout::Section;
use crate::grammar::{Class, Flags, Op, Shape};

/// Opcodes from here on come from extensions.
const FIRST_EXTENSION_OPCODE: u32 = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub class: Class,
    /// Only some execution models may run it.
    pub is_restricted: bool,
    pub shape: Shape,
}

impl Plan {
    pub fn of(op: Op) -> Self {
        Self { class: op.class(), is_restricted: Models::running(op).is_some(), shape: op.shape() }
    }

    /// The ids among the inputs, if the inputs are well formed and hold nothing else to check.
    #[inline]
    pub fn plain_ids<'w>(&self, inputs: &'w [u32]) -> Option<&'w [u32]> {
        self.shape.split(inputs).map(|(ids, _)| ids)
    }
}

/// The section of an instruction that stands ahead of the types.
pub fn preamble_section(op: Op) -> Option<Section> {
    use Op::*;
    Some(match op {
        Capability => Section::Capabilities,
        Extension => Section::Extensions,
        ExtInstImport => Section::Imports,
        MemoryModel => Section::MemoryModel,
        EntryPoint => Section::EntryPoints,
        ExecutionMode | ExecutionModeId => Section::ExecutionModes,
        String | Source | SourceContinued | SourceExtension => Section::Sources,
        ModuleProcessed => Section::Processes,
        DecorationGroup => Section::Annotations,
        _ => return None,
    })
}

/// Whether types, or functions defined later, may be among the operands. Plain validation does not
/// know the instructions of extensions.
pub fn takes_types_or_functions(op: Op, is_full: bool) -> bool {
    use Op::*;
    let is_extension_that_may = || {
        !is_full
            || op.name().starts_with("Untyped")
            || ["INTEL", "ALTERA", "AMDX"].iter().any(|vendor| op.name().ends_with(vendor))
            || matches!(op, CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV)
            || matches!(op, AbortKHR | ConstantSizeOfEXT)
    };
    op.has(Flags::NAMES_KERNEL)
        || op == SizeOf
        || (op.code() >= FIRST_EXTENSION_OPCODE && is_extension_that_may())
}
