//! Turns a program into a module, and makes it safe on the way.

mod control;
mod debug;
mod expressions;
mod floats;
mod globals;
mod loops;
mod memory;

use spvopt::rspirv::spirv::{
    self, AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass,
};

use self::control::{Exits, Join};
use self::floats::Range;
use self::globals::{Globals, push, string};
use super::ast::{Function, Home, Node, Program, Settings};
use super::types::Type;

pub fn emit(program: &Program) -> Vec<u32> {
    let mut globals = Globals::default();
    globals.capabilities.insert(Capability::Shader as u32);
    let mut emitter = Emitter {
        program,
        settings: program.settings,
        glsl: globals.fresh(),
        debug: debug::Debug::new(program.settings.debug_info, &mut globals),
        function_ids: program.functions.iter().map(|_| globals.fresh()).collect(),
        globals,
        interface: Vec::new(),
        invocation_index: None,
        bindings: vec![0; program.variables.len()],
        temporaries: Vec::new(),
        code: Vec::new(),
        block: None,
        joins: Vec::new(),
        exits: Exits::default(),
    };
    let needed = needed_functions(program);
    emitter.declare_globals(&needed);
    let functions: Vec<_> = needed.iter().flat_map(|&at| emitter.function(at, &needed)).collect();
    [emitter.preamble(), functions].concat()
}

fn needed_functions(program: &Program) -> Vec<usize> {
    let mut needed = vec![program.functions.len() - 1];
    for callee in (0..program.functions.len() - 1).rev() {
        let calls = |&caller: &usize| program.functions[caller].has_node(&Node::Call(callee));
        if program.settings.keeps_unused || needed.iter().any(calls) {
            needed.push(callee);
        }
    }
    needed
}

#[derive(Clone)]
struct Value {
    id: u32,
    ty: Type,
    /// What its floats can be.
    range: Range,
    known: Known,
}

/// When a value is known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Known {
    Now,
    WhenSpecialized,
    WhenRun,
}

impl Value {
    fn at_rest(id: u32, ty: &Type) -> Self {
        Self { id, ty: ty.clone(), range: Range::AT_REST, known: Known::WhenRun }
    }
}

struct Emitter<'p> {
    program: &'p Program,
    settings: Settings,
    globals: Globals,
    glsl: u32,
    debug: debug::Debug,
    function_ids: Vec<u32>,
    interface: Vec<u32>,
    invocation_index: Option<u32>,
    /// For each variable, its pointer or, for a register, its present value. Zero if it has none.
    bindings: Vec<u32>,
    /// The `OpVariable` instructions of the current function, and its other code.
    temporaries: Vec<u32>,
    code: Vec<u32>,
    /// The label of the open block, or `None` where nothing can run.
    block: Option<u32>,
    joins: Vec<Join>,
    exits: Exits,
}

impl Emitter<'_> {
    fn push(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.code, op, operands);
    }

    /// Adds an instruction that has a result.
    fn define(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.globals.fresh();
        self.push(op, &[&[ty, id], operands].concat());
        id
    }

    fn compute(&mut self, op: Op, ty: &Type, operands: &[u32]) -> Value {
        let type_id = self.globals.ty(ty);
        Value::at_rest(self.define(op, type_id, operands), ty)
    }

    fn is_needed(&self, variable: usize, functions: &[usize]) -> bool {
        let mentions = |&at: &usize| self.program.functions[at].mentions(variable);
        self.settings.keeps_unused || functions.iter().any(mentions)
    }

    fn function(&mut self, index: usize, needed: &[usize]) -> Vec<u32> {
        let function = &self.program.functions[index];
        let is_entry_point = index == needed[0];
        let global_bindings = self.bindings.clone();
        let mut words = self.signature(function, self.function_ids[index]);
        let entry = self.globals.fresh();
        push(&mut words, Op::Label, &[entry]);
        self.block = Some(entry);
        // Both invocations must reach every barrier of the entry point.
        let is_in_step = is_entry_point && self.settings.is_parallel;
        self.exits = Exits { may_return: !is_in_step, is_in_step, ..Exits::default() };

        self.describe_function(index);
        function.parameters.iter().for_each(|&parameter| self.describe_variable(parameter));
        for (variable, first) in &function.locals {
            if self.bindings[*variable] != 0 || self.is_needed(*variable, &[index]) {
                self.initialize(*variable, first);
                self.describe_variable(*variable);
            }
        }
        self.statements(&function.body);
        if self.block.is_some() {
            self.return_from_function(function.result.as_ref());
        }
        self.push(Op::FunctionEnd, &[]);
        self.bindings = global_bindings;
        words.append(&mut self.temporaries);
        words.append(&mut self.code);
        words
    }

    fn signature(&mut self, function: &Function, id: u32) -> Vec<u32> {
        let variables = &self.program.variables;
        let is_pointer = |at: usize| variables[at].home == Home::Function;
        let may_alias = function.parameters.iter().filter(|&&at| is_pointer(at)).count() > 1;
        let mut types = vec![self.globals.ty(&function.result_type())];
        let mut parameters = Vec::new();
        for &at in &function.parameters {
            let ty = if is_pointer(at) {
                self.globals.pointer_type(StorageClass::Function, &variables[at].ty)
            } else {
                self.globals.ty(&variables[at].ty)
            };
            types.push(ty);
            self.bindings[at] = self.globals.fresh();
            push(&mut parameters, Op::FunctionParameter, &[ty, self.bindings[at]]);
            if is_pointer(at) && may_alias {
                self.globals.decorate(self.bindings[at], Decoration::Aliased, &[]);
            }
        }
        let function_type = self.globals.intern(Op::TypeFunction, None, &types);
        let mut words = Vec::new();
        push(&mut words, Op::Function, &[types[0], id, function.control.bits(), function_type]);
        [words, parameters].concat()
    }

    fn preamble(self) -> Vec<u32> {
        let Self { globals, settings, .. } = &self;
        let version = 1 << 16 | settings.minor_version << 8;
        let mut words = vec![spirv::MAGIC_NUMBER, version, 0, globals.last_id + 1, 0];
        globals.capabilities.iter().for_each(|&it| push(&mut words, Op::Capability, &[it]));
        self.debug.import(&mut words);
        push(&mut words, Op::ExtInstImport, &[vec![self.glsl], string("GLSL.std.450")].concat());
        push(
            &mut words,
            Op::MemoryModel,
            &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        );

        let main = self.function_ids[self.function_ids.len() - 1];
        let listed = if settings.minor_version >= 4 {
            &self.interface
        } else {
            self.invocation_index.as_slice()
        };
        let entry_point = [&[ExecutionModel::GLCompute as u32, main], &string("main")[..], listed];
        push(&mut words, Op::EntryPoint, &entry_point.concat());
        let width = 1 + u32::from(settings.is_parallel);
        push(&mut words, Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, width, 1, 1]);
        [&words[..], &globals.strings, &globals.names, &globals.decorations, &globals.declarations]
            .concat()
    }
}
