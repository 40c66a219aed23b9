//! Turns a program into a module, and makes it safe on the way.

mod calls;
mod control;
mod convergence;
mod debug;
mod expressions;
mod floats;
mod globals;
mod images;
mod interface;
mod loops;
mod memory;
mod precision;
mod uniformity;

use spvopt::rspirv::spirv::{Capability, Op};

use self::control::{Exits, Join};
use self::convergence::Departures;
use self::floats::Range;
use self::globals::{Globals, push};
use self::interface::Interface;
use self::precision::Bounds;
use self::uniformity::Agreed;
use super::ast::{Node, Program, Settings};
use super::types::Type;

pub fn emit(program: &Program) -> Vec<u32> {
    let mut globals = Globals::default();
    globals.capabilities.insert(Capability::Shader);
    let mut emitter = Emitter {
        program,
        settings: program.settings,
        glsl: globals.fresh(),
        debug: debug::Debug::new(program.settings.debug_info, &mut globals),
        function_ids: program.functions.iter().map(|_| globals.fresh()).collect(),
        globals,
        interface: Interface::default(),
        departures: Departures::new(program),
        agreed: Vec::new(),
        bindings: vec![0; program.variables.len()],
        temporaries: Vec::new(),
        code: Vec::new(),
        block: None,
        joins: Vec::new(),
        exits: Exits::default(),
    };
    let needed = needed_functions(program);
    emitter.declare_globals(&needed);
    let functions: Vec<_> = needed.iter().flat_map(|&at| emitter.function(at)).collect();
    [emitter.preamble(), functions].concat()
}

/// The entry points, and then each callee after all its callers.
fn needed_functions(program: &Program) -> Vec<usize> {
    let mut needed: Vec<_> = program.entry_points().rev().collect();
    for callee in (0..program.entry_points().start).rev() {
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
    /// What its 32-bit integers can be.
    bounds: Bounds,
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
        Self {
            id,
            ty: ty.clone(),
            range: Range::AT_REST,
            bounds: Bounds::ANY,
            known: Known::WhenRun,
        }
    }
}

struct Emitter<'p> {
    program: &'p Program,
    settings: Settings,
    globals: Globals,
    glsl: u32,
    debug: debug::Debug,
    function_ids: Vec<u32>,
    interface: Interface,
    departures: Departures,
    /// What the enclosing constructs make uniform, the innermost last.
    agreed: Vec<Agreed>,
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

    fn function(&mut self, index: usize) -> Vec<u32> {
        let function = &self.program.functions[index];
        let is_entry_point = self.program.entry_points().contains(&index);
        let global_bindings = self.bindings.clone();
        let mut words = self.signature(function, self.function_ids[index]);
        let entry = self.globals.fresh();
        push(&mut words, Op::Label, &[entry]);
        self.block = Some(entry);
        // All invocations must reach every barrier of an entry point.
        let is_in_step = is_entry_point && self.settings.invocations > 1;
        let flow = self.departures.enter_function(index);
        let has_relaxed_result = function.has_relaxed_result;
        self.exits = Exits {
            may_return: !is_in_step,
            has_relaxed_result,
            is_in_step,
            flow,
            ..Exits::default()
        };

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
}
