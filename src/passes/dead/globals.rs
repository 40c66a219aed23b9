//! Removes the types, constants, variables and debug information that nothing uses.
//!
//! Code is marked first. Debug information is marked after it and never reaches a variable or a
//! function, so it keeps none alive. Outputs stay even when unwritten, since the next stage may
//! declare them. A buffer does not keep its counter alive, so an engine need not bind one that no
//! code uses.

use crate::grammar::spirv::{BuiltIn, Decoration, StorageClass};
use crate::grammar::{Class, Effect, Flags, Op, debug};
use crate::ir::{
    self, Decorations, Global, Globals, Head, Location, Module, OperandTable, Ref, Section, Traits,
    View,
};
use crate::passes::Settings;
use crate::passes::debug_info::{declaring_scope, described_variable};

pub fn remove_dead_globals(module: &mut Module, settings: &Settings) {
    sweep(module, settings, |_| false);
}

/// Removes only what has lost its last user: those of the `released` globals that nothing uses any
/// more, and in turn what they used. No variable goes.
pub fn remove_orphans(module: &mut Module, settings: &Settings, mut released: Vec<Ref>) {
    let globals = &module.globals;
    let mut may_go = globals.table(false);
    while let Some(value) = released.pop() {
        let is_variable = globals.op(value).is_variable();
        if let Some(global) = value.global().filter(|_| !is_variable)
            && !std::mem::replace(&mut may_go[global], true)
        {
            released.extend(globals.args(global).iter().chain([&globals.type_of(global)]));
            released.extend(globals.decorations(global).iter().flat_map(|d| d.refs()));
        }
    }
    sweep(module, settings, |global| !may_go[global]);
}

fn sweep(module: &mut Module, settings: &Settings, is_spared: impl Fn(Global) -> bool) {
    let globals = &module.globals;
    let mut marker = Marker::new(globals);
    let names_globals = globals.decoration_sets().all_traits().contains(Traits::NAMES_GLOBALS);
    let mut uses = globals.operand_table(0);
    for function in module.functions.iter_mut() {
        uses[function.declaration()] += 1;
        function.resolve_uses().count_uses(&mut uses);
        for head in function.all_heads() {
            uses[head.ty] += u32::from(head.is_live() & (head.effect != Effect::Debug));
        }
        for local in function.locals_where(|head| names_globals && head.is_decorated()) {
            marker.mark_decorations(function.local(local).decorations);
        }
    }
    for entry_point in globals.section(Section::EntryPoints) {
        let interface = globals.args(entry_point).iter().copied();
        interface
            .filter(|&v| settings.preserve_interface || stays_in_interface(globals, v))
            .for_each(|v| marker.mark(v));
    }
    // Users mostly come after their operands, so a walk backwards leaves little to come back to.
    for (global, &head) in globals.heads().rev() {
        let op = head.op;
        let may_be_root = || head.is_decorated() || (head.is_live() && !op.is_constant());
        let is_kept = || is_spared(global) || (may_be_root() && is_root(globals, settings, global));
        marker.passed = global.into();
        if (uses[global] > 0) | marker.is_live[global]
            || (op != Op::TypeForwardPointer && is_kept())
        {
            marker.is_live[global] = true;
            marker.mark_operands(global, head);
        }
    }
    marker.drain();

    for function in module.functions.iter() {
        for debug_inst in function.debug_insts() {
            function.local(debug_inst).args().iter().for_each(|&arg| marker.mark_weakly(arg));
            marker.mark(function.local_type(debug_inst));
        }
        if function.has_locations() {
            let mut marked = Location::default();
            for local in function.locals().chain(function.debug_insts()) {
                let location = function.location(local);
                if location == marked {
                    continue;
                }
                marker.mark(location.line);
                if function.local_head(local).op.takes_debug_line() {
                    marker.mark(location.debug_line);
                    marker.mark(location.scope);
                    marked = location;
                }
            }
        }
    }
    marker.drain();
    for global in globals.debug_insts() {
        if is_debug_root(globals, &marker.is_live, global) {
            marker.mark(global.into());
        }
    }
    marker.drain();

    let is_live = marker.is_live;
    let stays = |global| {
        is_live[global]
            || (globals.op(global) == Op::TypeForwardPointer && is_live[globals.arg(global, 0)])
    };
    let all = globals.globals_where(|_| true);
    for global in all.filter(|&global| !stays(global)).collect::<Vec<_>>() {
        module.globals.remove(global);
    }
    let names_dead_counter = |it: &ir::Decoration| {
        it.is(Decoration::CounterBuffer) && it.refs().any(|named| !is_live[named])
    };
    let has_lost_counter = |it| module.globals.decorations(it).iter().any(names_dead_counter);
    if names_globals && module.globals.all().any(has_lost_counter) {
        module.retain_decorations(|it| !names_dead_counter(it));
    }
}

struct Marker<'m> {
    globals: &'m Globals,
    is_live: OperandTable<Global, bool>,
    /// The earliest global that the walk has come to.
    passed: Ref,
    /// Live globals behind the walk, whose operands are still to be marked.
    pending: Vec<Global>,
}

impl<'m> Marker<'m> {
    fn new(globals: &'m Globals) -> Self {
        let mut is_live = globals.operand_table(false);
        is_live[Ref::NONE] = true;
        Self { globals, is_live, passed: Ref::NONE, pending: Vec::new() }
    }

    #[inline]
    fn mark(&mut self, value: Ref) {
        if !std::mem::replace(&mut self.is_live[value], true) & (value >= self.passed) {
            self.pending.extend(value.global());
        }
    }

    fn mark_weakly(&mut self, value: Ref) {
        if !matches!(self.globals.op(value).class(), Class::Variable | Class::Function) {
            self.mark(value);
        }
    }

    #[inline]
    fn mark_decorations(&mut self, set: Decorations) {
        let sets = self.globals.decoration_sets();
        if sets.traits(set).contains(Traits::NAMES_GLOBALS) {
            sets.get(set)
                .iter()
                .filter(|decoration| !decoration.is(Decoration::CounterBuffer))
                .flat_map(|decoration| decoration.refs())
                .for_each(|named| self.mark(named));
        }
    }

    fn drain(&mut self) {
        while let Some(global) = self.pending.pop() {
            self.mark_operands(global, self.globals.head(global));
        }
    }

    #[inline(always)]
    fn mark_operands(&mut self, global: Global, head: Head) {
        let Head { ty, op, effect, .. } = head;
        match op {
            // An interface may still list a deleted variable, whose type is no longer needed.
            _ if !head.is_live() => return,
            Op::Constant => {}
            _ if op == Op::EntryPoint || effect == Effect::Debug => {
                self.globals.args(global).iter().for_each(|&arg| self.mark_weakly(arg))
            }
            _ => self.globals.args(global).iter().for_each(|&arg| self.mark(arg)),
        }
        self.mark(ty);
        if self.globals.has_locations() {
            let parts = self.globals.origin(global).location.parts();
            parts.into_iter().for_each(|part| self.mark(part));
        }
        if head.is_decorated() {
            self.mark_decorations(self.globals.inst(global).decorations);
        }
    }
}

fn is_root(globals: &Globals, settings: &Settings, global: Global) -> bool {
    let inst = globals.inst(global);
    let has = |kind| !inst.decorations.is_empty() && globals.decoration(global, kind).is_some();
    match inst.op {
        Op::Line => false,
        Op::ExtInstImport => true,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => inst.debug_kind().is_none(),
        op if op.is_variable() => {
            let class = globals.storage_class(globals.type_of(global));
            has(Decoration::LinkageAttributes)
                || (settings.preserve_bindings && (has(Decoration::Binding) || class == Some(StorageClass::PushConstant)))
                // The first ray tracing extension names these by location, not by id.
                || (has(Decoration::Location) && matches!(class, Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR)))
        }
        // A built-in constant is the workgroup size.
        op if op.is_constant() || op.is_spec_constant() => {
            has(Decoration::BuiltIn) || (settings.preserve_spec_constants && op.is_spec_constant())
        }
        op => !op.has_result(),
    }
}

/// Whether a variable stays in an interface that lists it, although no code uses it.
fn stays_in_interface(globals: &Globals, variable: Ref) -> bool {
    use StorageClass::*;
    let may_go = matches!(
        globals.storage_class(globals.type_of(variable)),
        Some(
            Input | Private | Workgroup | Uniform | UniformConstant | StorageBuffer | PushConstant
        )
    );
    !may_go || acts_by_being_listed(globals, variable)
}

/// Whether the variable changes what an entry point does just by being in its interface.
pub fn acts_by_being_listed(globals: &Globals, variable: Ref) -> bool {
    let (data, initializer) = match (globals.op(variable), globals.args(variable)) {
        (op, args) if op.has(Flags::UNTYPED) => (globals.arg(variable, 0), args.get(1)),
        (_, args) => (globals.pointee(globals.type_of(variable)), args.first()),
    };
    let asks_for_sample_shading = |holder| {
        globals.decorations(holder).iter().any(|decoration| {
            let built_in = decoration.parameters.first().and_then(|&it| BuiltIn::from_u32(it));
            let is_per_sample =
                matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition));
            decoration.is(Decoration::Sample)
                || (decoration.is(Decoration::BuiltIn) && is_per_sample)
        })
    };
    match globals.storage_class(globals.type_of(variable)) {
        Some(StorageClass::Input) => {
            asks_for_sample_shading(variable) || globals.holds(data, asks_for_sample_shading)
        }
        Some(StorageClass::Output) => initializer.is_some(),
        // Blocks in workgroup memory are views of the same bytes, so one initializes the others.
        Some(StorageClass::Workgroup) => {
            initializer.is_some()
                && globals.holds(data, |part| globals.traits(part).contains(Traits::BLOCK))
        }
        _ => false,
    }
}

fn is_debug_root(globals: &Globals, is_live: &OperandTable<Global, bool>, global: Global) -> bool {
    let inst = globals.inst(global);
    match inst.debug_kind() {
        Some(debug::GLOBAL_VARIABLE) => described_variable(inst).is_some_and(|v| is_live[v]),
        // A debugger lists the variables of a scope, even those that are optimized out.
        Some(debug::LOCAL_VARIABLE) => declaring_scope(inst).is_some_and(|scope| is_live[scope]),
        Some(kind) => matches!(
            kind,
            debug::COMPILATION_UNIT
                | debug::ENTRY_POINT
                | debug::BUILD_IDENTIFIER
                | debug::STORAGE_PATH
                | debug::MACRO_DEF
                | debug::MACRO_UNDEF
                | debug::IMPORTED_ENTITY
        ),
        None => false,
    }
}
