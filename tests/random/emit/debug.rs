//! Debug information: names, a line for each statement, scopes and variables.

use spvopt::rspirv::spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use spvopt::rspirv::spirv::{Op, SourceLanguage};

use super::Emitter;
use super::globals::{Globals, push, string};
use crate::random::ast::{DebugInfo, Home};
use crate::random::types::Type;

/// The ids are zero for a kind of debug information that does not have them.
#[derive(Default)]
pub struct Debug {
    file: u32,
    set: u32,
    source: u32,
    unit: u32,
    /// One type stands for all, since no pass may look at it.
    any_type: u32,
    scope: u32,
    line: u32,
    /// For each variable of the current function, its `DebugLocalVariable`.
    locals: Vec<(usize, u32)>,
}

fn declare_string(globals: &mut Globals, text: &str) -> u32 {
    let id = globals.fresh();
    push(&mut globals.strings, Op::String, &[vec![id], string(text)].concat());
    id
}

impl Debug {
    pub fn new(kind: DebugInfo, globals: &mut Globals) -> Self {
        let mut debug = Self::default();
        if kind != DebugInfo::None {
            debug.file = declare_string(globals, "random.comp");
        }
        if kind == DebugInfo::NonSemantic {
            globals.extensions.insert("SPV_KHR_non_semantic_info");
            debug.set = globals.fresh();
            debug.source = debug.declare(globals, DebugOp::DebugSource, &[debug.file]);
            let [zero, one, dwarf, glsl, bits, unsigned] =
                [0, 1, 4, SourceLanguage::GLSL as u32, 32, 6].map(|word| globals.word(word));
            debug.unit = debug.declare(
                globals,
                DebugOp::DebugCompilationUnit,
                &[one, dwarf, debug.source, glsl],
            );
            let name = declare_string(globals, "any");
            debug.any_type =
                debug.declare(globals, DebugOp::DebugTypeBasic, &[name, bits, unsigned, zero]);
        }
        debug
    }

    fn declare(&self, globals: &mut Globals, op: DebugOp, operands: &[u32]) -> u32 {
        let void = globals.ty(&Type::Void);
        globals.intern(Op::ExtInst, Some(void), &[&[self.set, op as u32], operands].concat())
    }

    pub fn import(&self, words: &mut Vec<u32>) {
        if self.set != 0 {
            push(
                words,
                Op::ExtInstImport,
                &[vec![self.set], string("NonSemantic.Shader.DebugInfo.100")].concat(),
            );
        }
    }
}

impl Emitter<'_> {
    fn debug_instruction(&mut self, op: DebugOp, operands: &[u32]) {
        self.compute(Op::ExtInst, &Type::Void, &[&[self.debug.set, op as u32], operands].concat());
    }

    /// Names an id, and returns what debug instructions need next: a name, a line and a zero.
    fn name(&mut self, id: Option<u32>, name: &str) -> Option<[u32; 3]> {
        if let Some(id) = id.filter(|_| self.debug.file != 0) {
            push(&mut self.globals.names, Op::Name, &[vec![id], string(name)].concat());
        }
        (self.debug.set != 0).then(|| {
            let name = declare_string(&mut self.globals, name);
            [name, self.globals.word(self.debug.line + 1), self.globals.word(0)]
        })
    }

    pub(super) fn describe_function(&mut self, index: usize) {
        let id = self.function_ids[index];
        let Some([name, line, zero]) = self.name(Some(id), &format!("f{index}")) else { return };
        let Debug { source, unit, any_type, .. } = self.debug;
        let ty =
            self.debug.declare(&mut self.globals, DebugOp::DebugTypeFunction, &[zero, any_type]);
        let operands = [name, ty, source, line, zero, unit, name, zero, line];
        self.debug.scope = self.debug.declare(&mut self.globals, DebugOp::DebugFunction, &operands);
        self.debug.locals.clear();
        self.next_line();
        self.debug_instruction(DebugOp::DebugFunctionDefinition, &[self.debug.scope, id]);
    }

    pub(super) fn describe_variable(&mut self, variable: usize) {
        let home = self.program.variables[variable].home;
        let pointer = (home != Home::Register).then_some(self.bindings[variable]);
        let named = self.name(pointer, &format!("v{variable}"));
        if let (Some([name, line, zero]), Home::Register | Home::Function) = (named, home) {
            let Debug { source, any_type, scope, .. } = self.debug;
            let operands = [name, any_type, source, line, zero, scope, zero];
            let local =
                self.debug.declare(&mut self.globals, DebugOp::DebugLocalVariable, &operands);
            self.debug.locals.push((variable, local));
            self.describe_binding(variable);
        }
    }

    /// Tells the debugger where a variable is now.
    pub(super) fn describe_binding(&mut self, variable: usize) {
        let Some(&(_, local)) = self.debug.locals.iter().find(|it| it.0 == variable) else {
            return;
        };
        let is_register = self.program.variables[variable].home == Home::Register;
        let op = if is_register { DebugOp::DebugValue } else { DebugOp::DebugDeclare };
        let expression = self.debug.declare(&mut self.globals, DebugOp::DebugExpression, &[]);
        self.debug_instruction(op, &[local, self.bindings[variable], expression]);
    }

    pub(super) fn next_line(&mut self) {
        self.debug.line += 1;
        let Debug { file, source, scope, line, .. } = self.debug;
        match self.settings.debug_info {
            DebugInfo::None => {}
            DebugInfo::Core => self.push(Op::Line, &[file, line, 0]),
            DebugInfo::NonSemantic => {
                let [line, column] = [line, 0].map(|word| self.globals.word(word));
                self.debug_instruction(DebugOp::DebugScope, &[scope]);
                self.debug_instruction(DebugOp::DebugLine, &[source, line, line, column, column]);
            }
        }
    }
}
