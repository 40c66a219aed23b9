//! What the operands of NonSemantic.Shader.DebugInfo instructions must be.

use crate::binary::RawInst;
use crate::grammar::spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use crate::grammar::{Count, ExtSet, Op};
use crate::validate::error::Check;
use crate::validate::module::{Module, Role};
use crate::validate::ty::{Form, INT, INT32, Id, UINT};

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
    /// An integer constant, or the mark of an unknown one.
    Size,
    /// A size, or a variable that holds it.
    Length,
    /// The number of components or columns.
    Lanes,
    TypeOrVoid,
    Member,
    /// What only full mode asks for.
    Full(&'static Want),
}

const FILE: Want = Want::Is(DebugOp::DebugSource);
const VARIABLE: Want = Want::Is(DebugOp::DebugLocalVariable);
const EXPRESSION: Want = Want::Is(DebugOp::DebugExpression);
const FLAGS: Want = Want::Full(&Want::Number);
const SIZE: Want = Want::Full(&Want::Size);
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
        DebugTypeBasic => &[Text, SIZE, Number, FLAGS],
        DebugTypeVector => &[Is(DebugTypeBasic), Lanes],
        DebugTypeMatrix => &[Is(DebugTypeVector), Lanes],
        DebugTypeArray => &[Type],
        DebugTypeComposite => &[Text, Anything, FILE, Number, Number, Scope, Text, SIZE, FLAGS],
        DebugTypeMember => &[Text, Type, FILE, Number, Number, SIZE, SIZE, FLAGS],
        DebugTypeFunction => &[Number],
        DebugTypePointer => &[Type, FLAGS, FLAGS],
        DebugTypeQualifier => &[Full(&Type), FLAGS],
        DebugTypedef => &[Full(&Text), Full(&Type), Full(&FILE), FLAGS, FLAGS, Full(&Scope)],
        DebugTypeEnum => &[Full(&Text), Full(&Type), Full(&FILE), FLAGS, FLAGS, Full(&Scope)],
        DebugTypeTemplate => &[Full(&Scope)],
        DebugFunctionDeclaration => &[Full(&Text), Full(&Is(DebugTypeFunction)), Full(&FILE)],
        DebugOperation => &[FLAGS],
        DebugBuildIdentifier | DebugStoragePath => &[Full(&Text)],
        DebugExpression => &[Is(DebugOperation)],
        DebugEntryPoint => &[Is(DebugFunction), Is(DebugCompilationUnit), Text, Text],
        _ => &[],
    }
}

/// What full mode asks of the operands after those of [`wants`].
fn wants_rest(op: DebugOp) -> Want {
    match op {
        DebugOp::DebugTypeArray => Want::Length,
        DebugOp::DebugTypeComposite => Want::Member,
        DebugOp::DebugTypeFunction => Want::TypeOrVoid,
        DebugOp::DebugExpression => Want::Is(DebugOp::DebugOperation),
        _ => Want::Anything,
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
    let rest = std::iter::repeat(if module.is_full() { wants_rest(op) } else { Want::Anything });
    for (&id, want) in operands.iter().zip(wants(op).iter().copied().chain(rest)) {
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

pub fn printf(module: &Module, inst: &RawInst) -> Check {
    let &[_, 1, ref operands @ ..] = inst.inputs else { return Ok(()) };
    let Some(&format) = operands.first() else { fail!("the format is missing") };
    ensure!(module.ty(inst.result_type).form == Form::Void, "the result type must be void");
    ensure!(module.def(format).op == Op::String, "the format %{format} must be an OpString");
    Ok(())
}

/// `DebugInfoNone` stands for a type too. The set's later versions number theirs after the matrix.
fn is_type(number: u32) -> bool {
    use DebugOp::{DebugCompilationUnit, DebugGlobalVariable, DebugTypeMatrix};
    (number < DebugGlobalVariable as u32 && number != DebugCompilationUnit as u32)
        || number >= DebugTypeMatrix as u32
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
            Self::Number if module.is_full() => def.op == Op::Constant && def.ty.is(UINT.bits(32)),
            Self::Number => def.is_constant() && def.ty.is(INT32),
            Self::Is(wanted) => number() == Some(wanted as u32),
            Self::Scope => matches!(
                op(),
                Some(DebugCompilationUnit | DebugFunction | DebugLexicalBlock | DebugTypeComposite)
            ),
            Self::Type => number().is_some_and(|number| is_type(number) || !module.is_full()),
            Self::TypeOrVoid => def.op == Op::TypeVoid || number().is_some_and(is_type),
            Self::Member => matches!(
                op(),
                Some(
                    DebugTypeMember
                        | DebugFunction
                        | DebugTypeInheritance
                        | DebugFunctionDeclaration
                )
            ),
            Self::Size => def.is_constant() || op() == Some(DebugInfoNone),
            Self::Length => {
                (def.is_constant() && def.ty.is(INT.scalar()))
                    || matches!(op(), Some(DebugGlobalVariable | DebugLocalVariable))
            }
            Self::Lanes => {
                let is_few = || matches!(module.integer(id), Some(1..=4));
                Self::Number.accepts(module, id) && (!module.is_full() || is_few())
            }
            Self::Full(want) => !module.is_full() || want.accepts(module, id),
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
            Self::Full(want) => return want.describe(),
            Self::Anything => "defined",
            Self::Size => "a constant or DebugInfoNone",
            Self::Length => "an integer constant or a debug variable",
            Self::Lanes => "a 32-bit integer constant from 1 to 4",
            Self::TypeOrVoid => "a debug type or void",
            Self::Member => "a member, a function or an inheritance",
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
