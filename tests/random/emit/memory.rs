//! Variables, the places in them, and what reads or writes those: loads, stores and atomics.

use spvopt::rspirv::spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass};

use super::floats::Range;
use super::globals::push;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Home, Node, Stage, Style, Variable};
use crate::random::types::{Type, UINT};

/// An access chain that is not emitted yet.
#[derive(Clone)]
struct Place {
    base: u32,
    class: StorageClass,
    /// Each index with the type that it leads to.
    steps: Vec<(u32, Type)>,
    ty: Type,
    home: Home,
    is_relaxed: bool,
    is_non_uniform: bool,
}

impl Place {
    fn new(base: u32, (class, ty): (StorageClass, Type), home: Home, is_relaxed: bool) -> Self {
        Self { base, class, steps: Vec::new(), ty, home, is_relaxed, is_non_uniform: false }
    }

    fn step(mut self, index: u32, member: u32) -> Self {
        self.ty = self.ty.member(member);
        self.steps.push((index, self.ty.clone()));
        self
    }
}

/// Whose slice of shared memory is meant.
#[derive(Clone, Copy, PartialEq)]
enum Slice {
    Own,
    Neighbour,
}

/// The memory operands of a load, a store or one side of a copy.
fn access(style: Style) -> Option<u32> {
    style.has(3, 32).then_some(MemoryAccess::VOLATILE.bits())
}

impl Emitter<'_> {
    /// The constant to declare a variable with, unless its first value is to be stored.
    pub(super) fn initializer(&mut self, variable: usize, first: &Expr) -> Option<u32> {
        let Variable { home, is_relaxed, .. } = self.program.variables[variable];
        let may_have = matches!(home, Home::Function | Home::Private);
        let is_wanted = may_have && first.is_constant(|_| true) && !first.style.has(1, 2);
        let value = is_wanted.then(|| self.expr(first))?;
        (!is_relaxed || value.is_storable()).then_some(value.id)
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
        let Variable { home, is_relaxed, .. } = self.program.variables[variable];
        let mut has_value = self.interface.initialized.contains(&variable);
        if home == Home::Function {
            let initializer = self.initializer(variable, first);
            self.bindings[variable] = self.temporary(&first.ty, initializer);
            self.relax_if(is_relaxed, self.bindings[variable]);
            has_value = initializer.is_some();
        }
        let whole = Expr::new(&first.ty, Node::Variable(variable), Vec::new());
        let is_written = has_value || (first.style.has(2, 2) && self.copy(&whole, first));
        if !is_written {
            let value = self.settled(first);
            self.write(&whole, value);
        }
    }

    /// The variable that an expression is a part of, unless that is a register or there is none.
    pub(super) fn memory_of(&self, expr: &Expr) -> Option<&Variable> {
        Some(&self.program.variables[expr.root()?]).filter(|it| it.home != Home::Register)
    }

    pub(super) fn is_writable(&self, expr: &Expr) -> bool {
        expr.root().is_some_and(|root| self.program.variables[root].is_writable)
    }

    /// Whether it is memory whose index need not be uniform.
    pub(super) fn takes_any_index(&self, expr: &Expr) -> bool {
        self.memory_of(expr).is_some_and(|it| it.home != Home::PushConstant)
    }

    fn place(&mut self, expr: &Expr, slice: Slice) -> Place {
        let Node::Variable(at) = expr.node else {
            let whole = self.place(&expr.args[0], slice);
            let count = expr.args[0].ty.member_count();
            return match (&expr.node, whole.home) {
                (&Node::Member(index), _) => whole.step(self.globals.word(index), index),
                (_, Home::PushConstant) => whole.step(self.uniform_index(&expr.args[1], count), 0),
                _ => whole.step(self.below(&expr.args[1], count).id, 0),
            };
        };
        let mut place = self.whole_place(at, expr);
        if place.home.is_block() {
            place = place.step(self.globals.word(0), 0);
        }
        if self.settings.invocations == 1 || !place.home.is_shared() {
            return place;
        }
        let own = self.invocation_index();
        let index =
            if slice == Slice::Own { own } else { self.with_number(Op::BitwiseXor, &own, 1) };
        place.step(index.id, 0)
    }

    /// A variable, or one descriptor of an array.
    fn whole_place(&mut self, at: usize, expr: &Expr) -> Place {
        let variable = &self.program.variables[at];
        let place = Place::new(
            self.bindings[at],
            self.storage(variable),
            variable.home,
            variable.is_relaxed,
        );
        let Some(index) = expr.args.first() else { return place };
        let capabilities = match variable.home {
            Home::UniformBuffer { .. } => [
                Capability::UniformBufferArrayDynamicIndexing,
                Capability::UniformBufferArrayNonUniformIndexing,
            ],
            _ => [
                Capability::StorageBufferArrayDynamicIndexing,
                Capability::StorageBufferArrayNonUniformIndexing,
            ],
        };
        let (index, is_non_uniform) = self.descriptor_index(index, capabilities);
        Place { is_non_uniform, ..place.step(index, 0) }
    }

    pub(super) fn array_length(&mut self, buffer: &Expr) -> Value {
        let Node::Variable(at) = buffer.node else { return self.number(&UINT, 0) };
        let block = self.whole_place(at, buffer);
        let pointer = self.address(&block, buffer.style);
        self.compute(Op::ArrayLength, &UINT, &[pointer, 1])
    }

    fn address(&mut self, place: &Place, style: Style) -> u32 {
        let op = if style.has(0, 8) { Op::InBoundsAccessChain } else { Op::AccessChain };
        let mut pointer = place.base;
        for steps in place.steps.chunks(if style.has(1, 6) { 1 } else { usize::MAX }) {
            let ty = self.globals.pointer_type(place.class, &steps[steps.len() - 1].1);
            let operands: Vec<_> =
                [pointer].into_iter().chain(steps.iter().map(|it| it.0)).collect();
            pointer = self.define(op, ty, &operands);
            self.mark_non_uniform_if(place.is_non_uniform, pointer);
        }
        if style.has(2, 32) {
            let ty = self.globals.pointer_type(place.class, &place.ty);
            pointer = self.define(Op::CopyObject, ty, &[pointer]);
            self.mark_non_uniform_if(place.is_non_uniform, pointer);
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
        operands.extend(access(expr.style));
        let range = if place.home.is_external() { Range::UNKNOWN } else { Range::AT_REST };
        let value = Value { range, ..self.compute(Op::Load, &place.ty, &operands) };
        self.mark_non_uniform_if(place.is_non_uniform && expr.style.has(4, 2), value.id);
        self.relax_if(place.is_relaxed && expr.style.among(5, 4) > 0, value.id);
        let value = self.fetched_if(place.is_relaxed, value);
        let value = self.relay(value, &expr.ty);
        self.settle(value)
    }

    pub(super) fn load_element(&mut self, whole: &Expr, index: u32, expr: &Expr) -> Value {
        let place = self.place(whole, Slice::Own).step(index, 0);
        self.load(&place, expr)
    }

    /// The value of a variable or of a part of anything.
    pub(super) fn read(&mut self, expr: &Expr) -> Value {
        // Front ends load a part of a vector either way.
        let is_lane = !matches!(expr.node, Node::Variable(_)) && expr.args[0].ty.is_lanes();
        let loads_whole = is_lane && expr.style.has(2, 2);
        if self.memory_of(expr).is_some() && !loads_whole {
            let place = self.place(expr, Slice::Own);
            return self.load(&place, expr);
        }
        match expr.node {
            Node::Variable(at) => {
                let value = Value::at_rest(self.bindings[at], &expr.ty);
                self.fetched_if(self.program.variables[at].is_relaxed, value)
            }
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
        let narrow_entries = self.narrow_entries(expr);
        let index = self.below(&expr.args[1], narrow_entries.unwrap_or(whole.ty.member_count()));
        if whole.ty.is_lanes() {
            return self.op(Op::VectorExtractDynamic, &expr.ty, &[whole, index]);
        }
        // Only memory can be indexed, so the value is copied there, as glslang does.
        let (base, is_relaxed) = (self.temporary(&whole.ty, None), narrow_entries.is_some());
        self.relax_if(is_relaxed, base);
        self.push(Op::Store, &[base, whole.id]);
        let place =
            Place::new(base, (StorageClass::Function, whole.ty), Home::Function, is_relaxed);
        self.load(&place.step(index.id, 0), expr)
    }

    /// Stores a value that is at rest.
    pub(super) fn write(&mut self, target: &Expr, value: Value) {
        let is_relaxed = target.root().is_some_and(|root| self.program.variables[root].is_relaxed);
        let value = self.fit_if(is_relaxed, value, target.style);
        if self.memory_of(target).is_some() {
            let place = self.place(target, Slice::Own);
            let mut operands =
                vec![self.address(&place, target.style), self.relay(value, &place.ty).id];
            operands.extend(access(target.style));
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
        let (Some(to), Some(from)) = (self.memory_of(target), self.memory_of(source)) else {
            return false;
        };
        let has_same_layout = to.home.is_block() == from.home.is_block() || source.ty.is_lanes();
        let must_settle =
            from.home.is_external() && !to.home.is_external() && source.ty.has_floats();
        let must_fit = to.is_relaxed && !from.is_relaxed && !source.ty.has_floats();
        if !has_same_layout || must_settle || must_fit {
            return false;
        }
        let mut operands = vec![self.pointer(target), self.pointer(source)];
        match [target, source].map(|expr| access(expr.style)) {
            [to, Some(from)] if self.settings.minor_version >= 4 => {
                operands.extend([to.unwrap_or(0), from])
            }
            [to, from] => operands.extend(to.or(from)),
        }
        self.push(Op::CopyMemory, &operands);
        true
    }

    fn pointer(&mut self, expr: &Expr) -> u32 {
        let place = self.place(expr, Slice::Own);
        self.address(&place, expr.style)
    }

    /// A control barrier where all invocations reach it, and a memory barrier elsewhere.
    pub(super) fn barrier(&mut self, style: Style) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::UNIFORM_MEMORY
            | MemorySemantics::WORKGROUP_MEMORY;
        let [scope, semantics] =
            [Scope::Workgroup as u32, semantics.bits()].map(|it| self.globals.word(it));
        if (self.exits.is_in_step || self.settings.invocations == 1) && !style.has(0, 3) {
            self.push(Op::ControlBarrier, &[scope, scope, semantics]);
        } else {
            self.push(Op::MemoryBarrier, &[scope, semantics]);
        }
    }

    /// Reads a neighbour's slice of a place where that is no race, and else its own.
    pub(super) fn exchange(&mut self, source: &Expr) -> Value {
        if !self.exits.is_in_step || self.memory_of(source).is_none() {
            return self.settled(source);
        }
        let place = self.place(source, Slice::Neighbour);
        self.barrier(Style::default());
        let value = self.load(&place, source);
        self.barrier(Style::default());
        value
    }

    pub(super) fn atomic(&mut self, op: Op, expr: &Expr) -> Value {
        let target = &expr.args[0];
        if !self.is_writable(target)
            || !self.memory_of(target).is_some_and(|it| it.home.is_shared())
        {
            return self.expr(target);
        }
        let scope =
            if self.settings.stage == Stage::Compute { Scope::Workgroup } else { Scope::Device };
        let [scope, relaxed] = [scope as u32, 0].map(|word| self.globals.word(word));
        let mut operands = vec![self.pointer(target), scope, relaxed];
        operands.extend((op == Op::AtomicCompareExchange).then_some(relaxed));
        operands.extend(expr.args[1..].iter().map(|arg| self.expr(arg).id));
        self.compute(op, &expr.ty, &operands)
    }
}
