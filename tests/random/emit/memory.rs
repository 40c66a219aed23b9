//! Variables, the places in them, and what reads or writes those: loads, stores, atomics and calls.

use spvopt::rspirv::spirv::{
    BuiltIn, Decoration, MemoryAccess, MemorySemantics, Op, Scope, StorageClass,
};

use super::floats::Range;
use super::globals::push;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Home, Node, Style, Variable};
use crate::random::types::{Type, UINT};

/// An access chain that is not emitted yet.
#[derive(Clone)]
struct Place {
    base: u32,
    class: StorageClass,
    /// Each index with the type that it leads to.
    steps: Vec<(u32, Type)>,
    ty: Type,
}

impl Place {
    fn step(mut self, index: u32, member: u32) -> Self {
        self.ty = self.ty.member(member);
        self.steps.push((index, self.ty.clone()));
        self
    }

    fn is_buffer(&self) -> bool {
        matches!(self.class, StorageClass::Uniform | StorageClass::StorageBuffer)
    }
}

/// Whose half of shared memory is meant.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Own,
    Other,
}

impl Emitter<'_> {
    /// The storage class of a variable, and its type with all that is wrapped around it.
    fn storage(&self, Variable { ty, home, .. }: &Variable) -> (StorageClass, Type) {
        let shared =
            if self.settings.is_parallel { Type::Array(ty.clone().into(), 2) } else { ty.clone() };
        match home {
            Home::Register | Home::Function => (StorageClass::Function, ty.clone()),
            Home::Private => (StorageClass::Private, ty.clone()),
            Home::Workgroup => (StorageClass::Workgroup, shared),
            Home::Buffer { .. } => {
                let is_old = self.settings.minor_version < 3;
                let class =
                    if is_old { StorageClass::Uniform } else { StorageClass::StorageBuffer };
                (class, Type::Struct([shared].into()).laid_out())
            }
        }
    }

    fn declare_global(&mut self, class: StorageClass, pointee: u32, first: Option<u32>) -> u32 {
        let pointer = self.globals.intern(Op::TypePointer, None, &[class as u32, pointee]);
        let operands = [&[class as u32], first.as_slice()].concat();
        let id = self.globals.declare(Op::Variable, Some(pointer), &operands);
        self.interface.push(id);
        id
    }

    pub(super) fn declare_globals(&mut self, functions: &[usize]) {
        if self.settings.is_parallel {
            let uint = self.globals.ty(&UINT);
            let id = self.declare_global(StorageClass::Input, uint, None);
            self.globals.decorate(id, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex as u32]);
            self.invocation_index = Some(id);
        }
        let firsts = &self.program.functions[functions[0]].locals;
        for (at, variable) in self.program.variables.iter().enumerate() {
            let (class, ty) = self.storage(variable);
            if class == StorageClass::Function || !self.is_needed(at, functions) {
                continue;
            }
            self.bindings[at] = if let Home::Buffer { binding, decoration } = variable.home {
                let block = self.globals.declare_type(&ty);
                let is_old = class == StorageClass::Uniform;
                self.globals.decorate(
                    block,
                    if is_old { Decoration::BufferBlock } else { Decoration::Block },
                    &[],
                );
                let id = self.declare_global(class, block, None);
                self.globals.decorate(id, Decoration::DescriptorSet, &[0]);
                self.globals.decorate(id, Decoration::Binding, &[binding]);
                decoration.into_iter().for_each(|it| self.globals.decorate(id, it, &[]));
                id
            } else {
                let first =
                    firsts.iter().find(|it| it.0 == at).and_then(|it| self.initializer(at, &it.1));
                let ty = self.globals.ty(&ty);
                self.declare_global(class, ty, first)
            };
        }
    }

    /// The constant to declare a variable with, unless its first value is to be stored.
    fn initializer(&mut self, variable: usize, first: &Expr) -> Option<u32> {
        let may_have =
            matches!(self.program.variables[variable].home, Home::Function | Home::Private);
        (may_have && first.is_constant(|_| true) && !first.style.has(1, 2))
            .then(|| self.expr(first).id)
    }

    /// A new Function variable.
    pub(super) fn temporary(&mut self, ty: &Type, first: Option<u32>) -> u32 {
        let (pointer, id) =
            (self.globals.pointer_type(StorageClass::Function, ty), self.globals.fresh());
        let operands = [&[pointer, id, StorageClass::Function as u32], first.as_slice()].concat();
        push(&mut self.temporaries, Op::Variable, &operands);
        id
    }

    pub(super) fn initialize(&mut self, variable: usize, first: &Expr) {
        let initializer = self.initializer(variable, first);
        if self.program.variables[variable].home == Home::Function {
            self.bindings[variable] = self.temporary(&first.ty, initializer);
        }
        let whole = Expr::new(&first.ty, Node::Variable(variable), Vec::new());
        if initializer.is_none() && !(first.style.has(2, 2) && self.copy(&whole, first)) {
            let value = self.settled(first);
            self.write(&whole, value);
        }
    }

    /// The variable that an expression is a part of, unless that is a register or there is none.
    fn memory_of(&self, expr: &Expr) -> Option<&Variable> {
        Some(&self.program.variables[expr.root()?]).filter(|it| it.home != Home::Register)
    }

    pub(super) fn is_writable(&self, expr: &Expr) -> bool {
        expr.root().is_some_and(|root| self.program.variables[root].is_writable)
    }

    fn place(&mut self, expr: &Expr, half: Half) -> Place {
        let Node::Variable(at) = expr.node else {
            let whole = self.place(&expr.args[0], half);
            return match expr.node {
                Node::Member(index) => whole.step(self.globals.word(index), index),
                _ => whole.step(self.below(&expr.args[1], expr.args[0].ty.member_count()).id, 0),
            };
        };
        let (class, ty) = self.storage(&self.program.variables[at]);
        let mut place = Place { base: self.bindings[at], class, steps: Vec::new(), ty };
        let is_shared = place.is_buffer() || class == StorageClass::Workgroup;
        if place.is_buffer() {
            place = place.step(self.globals.word(0), 0);
        }
        let Some(index) = self.invocation_index.filter(|_| is_shared) else { return place };
        let own = self.compute(Op::Load, &UINT, &[index]);
        let index = if half == Half::Own { own } else { self.with_number(Op::BitwiseXor, &own, 1) };
        place.step(index.id, 0)
    }

    fn address(&mut self, place: &Place, style: Style) -> u32 {
        let op = if style.has(0, 8) { Op::InBoundsAccessChain } else { Op::AccessChain };
        let mut pointer = place.base;
        for steps in place.steps.chunks(if style.has(1, 6) { 1 } else { usize::MAX }) {
            let ty = self.globals.pointer_type(place.class, &steps[steps.len() - 1].1);
            let operands: Vec<_> =
                [pointer].into_iter().chain(steps.iter().map(|it| it.0)).collect();
            pointer = self.define(op, ty, &operands);
        }
        if style.has(2, 32) {
            let ty = self.globals.pointer_type(place.class, &place.ty);
            pointer = self.define(Op::CopyObject, ty, &[pointer]);
        }
        pointer
    }

    /// Converts between a type and its twin with a layout.
    fn relay(&mut self, value: Value, ty: &Type) -> Value {
        let range = value.range;
        let value = match self.settings.minor_version {
            _ if value.ty == *ty => value,
            4.. => self.compute(Op::CopyLogical, ty, &[value.id]),
            _ => self.rebuild(&value, ty, Self::relay),
        };
        Value { range, ..value }
    }

    fn load(&mut self, place: &Place, expr: &Expr) -> Value {
        let mut operands = vec![self.address(place, expr.style)];
        operands.extend(expr.style.has(3, 64).then_some(MemoryAccess::VOLATILE.bits()));
        let range = if place.is_buffer() { Range::UNKNOWN } else { Range::AT_REST };
        let value = Value { range, ..self.compute(Op::Load, &place.ty, &operands) };
        let value = self.relay(value, &expr.ty);
        self.settle(value)
    }

    /// The value of a variable or of a part of anything.
    pub(super) fn read(&mut self, expr: &Expr) -> Value {
        // Front ends load a part of a vector either way.
        let loads_whole =
            expr.args.first().is_some_and(|it| it.ty.is_lanes()) && expr.style.has(2, 2);
        if self.memory_of(expr).is_some() && !loads_whole {
            let place = self.place(expr, Half::Own);
            return self.load(&place, expr);
        }
        match expr.node {
            Node::Variable(at) => Value::at_rest(self.bindings[at], &expr.ty),
            Node::Member(index) => {
                let (whole, path) = match (&expr.args[0].node, &expr.args[0].args[..]) {
                    (&Node::Member(outer), [whole]) if !loads_whole && expr.style.has(0, 2) => {
                        (whole, vec![outer, index])
                    }
                    _ => (&expr.args[0], vec![index]),
                };
                let whole = self.expr(whole);
                self.extract(&whole, path)
            }
            _ => self.read_element(expr),
        }
    }

    fn read_element(&mut self, expr: &Expr) -> Value {
        let whole = self.settled(&expr.args[0]);
        let index = self.below(&expr.args[1], whole.ty.member_count());
        if whole.ty.is_lanes() {
            return self.op(Op::VectorExtractDynamic, &expr.ty, &[whole, index]);
        }
        // Only memory can be indexed, so the value is copied there, as glslang does.
        let base = self.temporary(&whole.ty, None);
        self.push(Op::Store, &[base, whole.id]);
        let place = Place { base, class: StorageClass::Function, steps: Vec::new(), ty: whole.ty };
        self.load(&place.step(index.id, 0), expr)
    }

    /// Stores a value that is at rest.
    pub(super) fn write(&mut self, target: &Expr, value: Value) {
        if self.memory_of(target).is_some() {
            let place = self.place(target, Half::Own);
            let operands = [self.address(&place, target.style), self.relay(value, &place.ty).id];
            return self.push(Op::Store, &operands);
        }
        if let Node::Variable(at) = target.node {
            self.bindings[at] = value.id;
            return self.describe_binding(at);
        }
        let old = self.expr(&target.args[0]);
        let index = if let Node::Member(index) = target.node { index } else { 0 };
        let new = self.compute(Op::CompositeInsert, &old.ty, &[value.id, old.id, index]);
        self.write(&target.args[0], new);
    }

    /// Emits `OpCopyMemory` if both are memory of the same type, and tells whether it did.
    pub(super) fn copy(&mut self, target: &Expr, source: &Expr) -> bool {
        let is_buffer =
            |expr| self.memory_of(expr).map(|it| matches!(it.home, Home::Buffer { .. }));
        let (Some(to_buffer), Some(from_buffer)) = (is_buffer(target), is_buffer(source)) else {
            return false;
        };
        let is_plain = to_buffer == from_buffer || source.ty.is_lanes() && !source.ty.has_floats();
        if is_plain {
            let pointers = [target, source].map(|expr| self.pointer(expr));
            self.push(Op::CopyMemory, &pointers);
        }
        is_plain
    }

    fn pointer(&mut self, expr: &Expr) -> u32 {
        let place = self.place(expr, Half::Own);
        self.address(&place, expr.style)
    }

    /// A control barrier where all invocations reach it, and a memory barrier elsewhere.
    pub(super) fn barrier(&mut self, style: Style) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::UNIFORM_MEMORY
            | MemorySemantics::WORKGROUP_MEMORY;
        let [scope, semantics] =
            [Scope::Workgroup as u32, semantics.bits()].map(|it| self.globals.word(it));
        if (self.exits.is_in_step || !self.settings.is_parallel) && !style.has(0, 3) {
            self.push(Op::ControlBarrier, &[scope, scope, semantics]);
        } else {
            self.push(Op::MemoryBarrier, &[scope, semantics]);
        }
    }

    /// Reads the other invocation's half of a place where that is no race, and else its own.
    pub(super) fn exchange(&mut self, source: &Expr) -> Value {
        if !self.exits.is_in_step || self.memory_of(source).is_none() {
            return self.settled(source);
        }
        let place = self.place(source, Half::Other);
        self.barrier(Style::default());
        let value = self.load(&place, source);
        self.barrier(Style::default());
        value
    }

    pub(super) fn atomic(&mut self, op: Op, expr: &Expr) -> Value {
        let target = &expr.args[0];
        let is_shared = |it: &Variable| matches!(it.home, Home::Workgroup | Home::Buffer { .. });
        if !self.is_writable(target) || !self.memory_of(target).is_some_and(is_shared) {
            return self.expr(target);
        }
        let [scope, relaxed] = [Scope::Workgroup as u32, 0].map(|word| self.globals.word(word));
        let mut operands = vec![self.pointer(target), scope, relaxed];
        operands.extend((op == Op::AtomicCompareExchange).then_some(relaxed));
        operands.extend(expr.args[1..].iter().map(|arg| self.expr(arg).id));
        self.compute(op, &expr.ty, &operands)
    }

    /// Only a whole Function variable can be passed by pointer. Other places are copied in and out.
    pub(super) fn call(&mut self, callee: usize, expr: &Expr) -> Value {
        let Self { program, .. } = *self;
        let mut operands = vec![self.function_ids[callee]];
        let mut copies = Vec::new();
        for (&parameter, arg) in program.functions[callee].parameters.iter().zip(&expr.args) {
            let is_own =
                |at: usize| program.variables[at].home == Home::Function && self.is_writable(arg);
            operands.push(match (program.variables[parameter].home, &arg.node) {
                (Home::Register, _) => self.settled(arg).id,
                (_, &Node::Variable(at)) if is_own(at) => self.bindings[at],
                _ => {
                    let copy = [self.temporary(&arg.ty, None), self.settled(arg).id];
                    self.push(Op::Store, &copy);
                    copies.push((arg, copy[0]));
                    copy[0]
                }
            });
        }
        let result = self.compute(Op::FunctionCall, &expr.ty, &operands);
        for (arg, copy) in copies {
            if self.is_writable(arg) && self.memory_of(arg).is_some() && expr.style.has(0, 2) {
                let value = self.compute(Op::Load, &arg.ty, &[copy]);
                self.write(arg, value);
            }
        }
        result
    }
}
