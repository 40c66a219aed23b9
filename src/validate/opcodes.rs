//! How the scan treats each opcode. Worked out when a module first uses the opcode.

use super::entry::Models;
use super::layout::Section;
use crate::grammar::{Count, Kind, Op, Operand};

/// Opcodes from here on come from extensions.
const FIRST_EXTENSION_OPCODE: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Belongs to a section ahead of the types, other than the next two.
    Preamble,
    Name,
    Decoration,
    Type,
    Constant,
    /// A declaration whose place is not checked.
    Unplaced,
    Line,
    Undef,
    Variable,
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
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub class: Class,
    /// Only some execution models may run it.
    pub is_restricted: bool,
    pub has_type: bool,
    pub has_result: bool,
    /// Inputs of these lengths are plain ids and integers, and need no walk of the grammar.
    plain_lengths: (u16, u16),
    /// How many of them are ids, at most.
    plain_ids: u16,
}

impl Plan {
    pub fn of(op: Op) -> Self {
        let is_one_id =
            |operand: &&Operand| operand.kind == Kind::Id && operand.count == Count::One;
        let ids = op.inputs().iter().take_while(is_one_id).count() as u16;
        let (plain_lengths, plain_ids) = match op.inputs()[usize::from(ids)..] {
            [Operand { kind: Kind::Id, count: Count::Any }] => ((ids, u16::MAX), u16::MAX),
            [Operand { kind: Kind::Integer, count: Count::Any }] => ((ids, u16::MAX), ids),
            [Operand { kind: Kind::Number, .. }] => ((ids + 1, u16::MAX), ids),
            [Operand { count: Count::One, .. }, ..] => ((1, 0), 0),
            _ => ((ids, ids), ids),
        };
        let (has_type, has_result) = (op.has_type(), op.has_result());
        let is_restricted = Models::running(op).is_some();
        Self { class: class(op), is_restricted, has_type, has_result, plain_lengths, plain_ids }
    }

    /// The ids among the inputs, if the inputs are well formed and hold nothing else to check.
    #[inline(always)]
    pub fn plain_ids<'w>(&self, inputs: &'w [u32]) -> Option<&'w [u32]> {
        let (least, most) = self.plain_lengths;
        let is_plain = (least.into()..=most.into()).contains(&inputs.len());
        is_plain.then(|| &inputs[..inputs.len().min(self.plain_ids.into())])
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

fn class(op: Op) -> Class {
    use Op::*;
    match op {
        Name | MemberName => Class::Name,
        Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString
        | MemberDecorateIdEXT | GroupDecorate | GroupMemberDecorate => Class::Decoration,
        FunctionCall => Class::Call,
        SamplerImageAddressingModeNV
        | AsmTargetINTEL
        | AsmINTEL
        | AliasDomainDeclINTEL
        | AliasScopeDeclINTEL
        | AliasScopeListDeclINTEL
        | ConstantPipeStorage => Class::Unplaced,
        Line | NoLine => Class::Line,
        Undef | PoisonKHR => Class::Undef,
        Variable | UntypedVariableKHR => Class::Variable,
        ExtInst | ExtInstWithForwardRefsKHR => Class::ExtInst,
        Function => Class::Function,
        FunctionParameter => Class::Parameter,
        FunctionEnd => Class::FunctionEnd,
        Label => Class::Label,
        Phi => Class::Phi,
        SelectionMerge | LoopMerge => Class::Merge,
        Branch
        | BranchConditional
        | Switch
        | Return
        | ReturnValue
        | Kill
        | Unreachable
        | TerminateInvocation
        | IgnoreIntersectionKHR
        | TerminateRayKHR
        | EmitMeshTasksEXT
        | AbortKHR => Class::Terminator,
        _ if preamble_section(op).is_some() => Class::Preamble,

        _ if op.name().starts_with("Type") => Class::Type,
        _ if op.name().trim_start_matches("Spec").starts_with("Constant") => Class::Constant,
        _ => Class::Code,
    }
}

/// Whether types, or functions defined later, may be among the operands.
pub fn takes_types_or_functions(op: Op) -> bool {
    use Op::*;
    let is_kernel_launch = op == EnqueueKernel || op.name().starts_with("GetKernel");
    is_kernel_launch || op == SizeOf || op.code() >= FIRST_EXTENSION_OPCODE
}
