//! What the operands of NonSemantic.Shader.DebugInfo instructions must be.

use crate::binary::RawInst;
use crate::grammar::spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use crate::grammar::{Count, ExtSet, Op};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Form, INT, INT32, Id};

// The three debug sets agree on the numbers of the instructions that they share.
pub const TYPE_COMPOSITE: u32 = DebugOp::DebugTypeComposite as u32;
pub const FUNCTION: u32 = DebugOp::DebugFunction as u32;
pub const SOURCE: u32 = DebugOp::DebugSource as u32;
pub const SOURCE_CONTINUED: u32 = DebugOp::DebugSourceContinued as u32;

/// Whether the instruction belongs in a function, as opposed to among the globals.
pub fn describes_code(number: u32) -> bool {
    use DebugOp::*;
    matches!(
        DebugOp::from_u32(number),
        Some(
            DebugScope
                | DebugNoScope
                | DebugDeclare
                | DebugValue
                | DebugLine
                | DebugNoLine
                | DebugFunctionDefinition
        )
    )
}

/// The number of the shader debug instruction that defines `id`.
#[inline]
pub fn number(module: &Module, id: Id) -> Option<u32> {
    let def = module.def(id);
    (def.role == Role::Remark(ExtSet::ShaderDebugInfo)).then(|| module.words[def.at as usize + 4])
}

#[derive(Clone, Copy)]
enum Want {
    Anything,
    Text,
    Number,
    Is(DebugOp),
    Scope,
    Type,
    /// A variable or a parameter.
    Storage,
    /// A variable, a constant, or the mark of one that is gone.
    Global,
    Function,
    Index,
}

const FILE: Want = Want::Is(DebugOp::DebugSource);
const VARIABLE: Want = Want::Is(DebugOp::DebugLocalVariable);
const EXPRESSION: Want = Want::Is(DebugOp::DebugExpression);
const INLINED_AT: Want = Want::Is(DebugOp::DebugInlinedAt);

fn wants(op: DebugOp) -> &'static [Want] {
    use DebugOp::*;
    use Want::*;
    match op {
        DebugLine => &[FILE, Number, Number, Number, Number],
        DebugScope => &[Scope, INLINED_AT],
        DebugDeclare => &[VARIABLE, Storage, EXPRESSION, Index],
        DebugValue => &[VARIABLE, Anything, EXPRESSION, Index],
        DebugInlinedAt => &[Number, Scope, INLINED_AT],
        DebugFunctionDefinition => &[Is(DebugFunction), Function],
        DebugLocalVariable => &[Text, Type, FILE, Number, Number, Scope, Number, Number],
        DebugGlobalVariable => &[Text, Type, FILE, Number, Number, Scope, Text, Global],
        DebugFunction => {
            &[Text, Is(DebugTypeFunction), FILE, Number, Number, Scope, Text, Number, Number]
        }
        DebugLexicalBlock => &[FILE, Number, Number, Scope, Text],
        DebugCompilationUnit => &[Number, Number, FILE, Number],
        DebugSource | DebugSourceContinued => &[Text, Text],
        DebugTypeBasic => &[Text, Anything, Number],
        DebugTypeVector => &[Is(DebugTypeBasic), Number],
        DebugTypeMatrix => &[Is(DebugTypeVector), Number],
        DebugTypeArray => &[Type],
        DebugTypeComposite => &[Text, Anything, FILE, Number, Number, Scope, Text],
        DebugTypeMember => &[Text, Type, FILE, Number, Number],
        DebugTypeFunction => &[Number],
        DebugTypePointer => &[Type],
        DebugExpression => &[Is(DebugOperation)],
        DebugEntryPoint => &[Is(DebugFunction), Is(DebugCompilationUnit), Text, Text],
        _ => &[],
    }
}

pub fn check(module: &Module, inst: &RawInst) -> Check {
    let (number, operands) = (inst.inputs[1], &inst.inputs[2..]);
    // Later versions of the set add instructions and operands.
    let (Some(entry), Some(op)) = (ExtSet::ShaderDebugInfo.find(number), DebugOp::from_u32(number))
    else {
        return Ok(());
    };
    ensure!(module.ty(inst.result_type).form == Form::Void, "the result type must be void");
    let is_complete =
        entry.operands.get(operands.len()).is_none_or(|next| next.count != Count::One);
    ensure!(is_complete, "{}: an operand is missing", entry.name);
    for (&id, &want) in operands.iter().zip(wants(op)) {
        let is_forward = module.def(id).role == Role::Undefined;
        ensure!(
            want.accepts(module, id) || is_forward,
            "{}: %{id} must be {}",
            entry.name,
            want.describe()
        );
    }
    Ok(())
}

impl Want {
    #[inline]
    fn accepts(self, module: &Module, id: Id) -> bool {
        use DebugOp::*;
        let def = module.def(id);
        let number = || number(module, id);
        let op = || number().and_then(DebugOp::from_u32);
        match self {
            Self::Anything => true,
            Self::Text => def.op == Op::String,
            Self::Number => def.is_constant() && def.ty.is(INT32),
            Self::Is(wanted) => number() == Some(wanted as u32),
            Self::Scope => matches!(
                op(),
                Some(DebugCompilationUnit | DebugFunction | DebugLexicalBlock | DebugTypeComposite)
            ),
            Self::Type => number().is_some(),
            Self::Storage => def.is_variable() || def.op == Op::FunctionParameter,
            Self::Global => def.is_variable() || def.is_constant() || op() == Some(DebugInfoNone),
            Self::Function => def.role == Role::Function,
            Self::Index => def.ty.is(INT.scalar()),
        }
    }

    #[cold]
    fn describe(self) -> String {
        match self {
            Self::Is(op) => return format!("a {op:?}"),
            Self::Anything => "defined",
            Self::Text => "an OpString",
            Self::Number => "a 32-bit integer constant",
            Self::Scope => "a lexical scope",
            Self::Type => "a debug type",
            Self::Storage => "a variable or a parameter",
            Self::Global => "a variable, a constant or DebugInfoNone",
            Self::Function => "a function",
            Self::Index => "an integer",
        }
        .into()
    }
}
