//! The two sides of a call: a function's signature, and its arguments.

use spvopt::rspirv::spirv::{Decoration, Op, StorageClass};

use super::globals::push;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Function, Home, Node, Variable};

impl Emitter<'_> {
    pub(super) fn signature(&mut self, function: &Function, id: u32) -> Vec<u32> {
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
            self.relax_if(variables[at].is_relaxed, self.bindings[at]);
            if is_pointer(at) && may_alias {
                self.globals.decorate(self.bindings[at], Decoration::Aliased, &[]);
            }
            if is_pointer(at) && variables[at].is_volatile {
                self.globals.decorate(self.bindings[at], Decoration::Volatile, &[]);
            }
        }
        self.relax_if(function.has_relaxed_result, id);
        let function_type = self.globals.intern(Op::TypeFunction, None, &types);
        let mut words = Vec::new();
        push(&mut words, Op::Function, &[types[0], id, function.control.bits(), function_type]);
        [words, parameters].concat()
    }

    /// Only a whole Function variable of the parameter's precision can be passed by pointer. Other
    /// places are copied in and out.
    pub(super) fn call(&mut self, callee: usize, expr: &Expr) -> Value {
        let (variables, function) = (&self.program.variables, &self.program.functions[callee]);
        let mut operands = vec![self.function_ids[callee]];
        let mut copies = Vec::new();
        for (&parameter, arg) in function.parameters.iter().zip(&expr.args) {
            let Variable { home, is_relaxed, .. } = variables[parameter];
            if let (Home::Function, &Node::Variable(at)) = (home, &arg.node)
                && (variables[at].home, variables[at].is_relaxed) == (home, is_relaxed)
                && variables[at].is_writable
            {
                operands.push(self.bindings[at]);
                continue;
            }
            let value = self.settled(arg);
            let value = self.fit_if(is_relaxed, value, arg.style);
            if home == Home::Register {
                operands.push(value.id);
                continue;
            }
            let copy = self.temporary(&arg.ty, None);
            self.relax_if(is_relaxed, copy);
            self.push(Op::Store, &[copy, value.id]);
            copies.push((arg, copy));
            operands.push(copy);
        }
        self.departures.call(callee, self.exits.flow);
        let result = self.compute(Op::FunctionCall, &expr.ty, &operands);
        self.relax_if(function.has_relaxed_result, result.id);
        for (arg, copy) in copies {
            if self.is_writable(arg) && self.memory_of(arg).is_some() && expr.style.has(0, 2) {
                let value = self.compute(Op::Load, &arg.ty, &[copy]);
                self.write(arg, value);
            }
        }
        self.fetched_if(function.has_relaxed_result, result)
    }
}
