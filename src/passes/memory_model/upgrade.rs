//! Upgrades a shader to the Vulkan memory model.
//!
//! `Coherent` and `Volatile` move from declarations to accesses. `Device` scope becomes
//! `QueueFamily`, which is what it meant, and a barrier in a tessellation control shader says that
//! it orders outputs. A mark that cannot be followed to its accesses is refused, never dropped.

use super::accesses::{Demand, split_copy, split_second_result};
use super::marks::{Marks, passes_marks_on};
use crate::analysis::CallGraph;
use crate::grammar::spirv::{
    Capability, Decoration, ExecutionModel, MemoryModel, MemorySemantics, Scope,
};
use crate::grammar::{Effect, Flags, Glsl, Op, Version};
use crate::ir::{Draft, Editor, Intern, Local, Module, Ref, Section, Traits, View};
use crate::passes::{ModuleContext, Refusal};

const EXTENSION: &str = "SPV_KHR_vulkan_memory_model";
const EXTENSION_NEEDS: Version = Version::v1(3);
const CORE_SINCE: Version = Version::v1(5);

pub fn upgrade_memory_model(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    if !declare_model(module, cx)? {
        return Ok(());
    }
    let graph = CallGraph::of(module);
    let (marks, shares_outputs) =
        (Marks::of_module(module, &graph), tessellation_control(module, &graph));
    for (index, (marks, shares_outputs)) in marks.iter().zip(shares_outputs).enumerate() {
        module.edit(index, |ed| {
            let insts: Vec<Local> = ed.locals().collect();
            insts.into_iter().try_for_each(|inst| upgrade(ed, marks, shares_outputs, inst))
        })?;
    }
    module.retain_decorations(|d| !d.is(Decoration::Coherent) && !d.is(Decoration::Volatile));
    Ok(())
}

/// Whether the module had an older model.
fn declare_model(module: &mut Module, cx: &ModuleContext) -> Result<bool, Refusal> {
    let refuse = |cause: &str| Err(Refusal::Unsupported(format!("OpMemoryModel: {cause}")));
    let features = cx.features(module);
    let globals = &mut module.globals;
    let declaration =
        globals.section(Section::MemoryModel).find(|&g| globals.op(g) == Op::MemoryModel);
    let Some(declaration) = declaration else { return refuse("the module has none") };
    let &[addressing, model] = globals.literals(declaration) else {
        return refuse("it is malformed");
    };
    if model == MemoryModel::Vulkan as u32 {
        return Ok(false);
    }
    if model == MemoryModel::OpenCL as u32 || !features.is_shader() {
        return refuse("only a shader's model can be upgraded");
    }
    if let Some(env) = cx.settings.target_env.filter(|env| env.max_version() < EXTENSION_NEEDS) {
        return refuse(&format!(
            "the Vulkan model needs SPIR-V {EXTENSION_NEEDS}, which {env} lacks"
        ));
    }
    let literals = [addressing, MemoryModel::Vulkan as u32];
    globals.rewrite(declaration, Draft::untyped(Op::MemoryModel, &[]).literals(&literals));
    globals.declare_capability(Capability::VulkanMemoryModel);
    if globals.version() < CORE_SINCE {
        globals.declare_extension(EXTENSION);
    }
    globals.set_version(globals.version().max(EXTENSION_NEEDS));
    Ok(true)
}

/// For each function, whether a tessellation control shader can reach it.
fn tessellation_control(module: &Module, graph: &CallGraph) -> Vec<bool> {
    let mut is_reached = vec![false; module.functions.len()];
    let entry_points = module.globals.section(Section::EntryPoints).map(|g| module.globals.inst(g));
    entry_points
        .filter(|entry_point| {
            entry_point.literal(0) == Some(ExecutionModel::TessellationControl as u32)
        })
        .filter_map(|entry_point| graph.index_of(entry_point.arg(0)))
        .for_each(|index| is_reached[index] = true);
    for caller in graph.postorder().rev() {
        graph.callees(caller).for_each(|callee| is_reached[callee] |= is_reached[caller]);
    }
    is_reached
}

fn upgrade(
    ed: &mut Editor,
    marks: &Marks,
    shares_outputs: bool,
    inst: Local,
) -> Result<(), Refusal> {
    let demand = |ed: &Editor, index| Demand::of_pointer(ed, marks, ed.arg(inst, index));
    let is_marked = |ed: &Editor, value: Ref| !marks.of(ed, value).is_empty();
    let upgrade_access = |ed: &mut Editor, access| {
        Demand::of_pointer(ed, marks, ed.arg(access, 0)).apply(ed, access);
    };
    match (ed.op(inst), ed.local(inst).glsl()) {
        (Op::Store, _) if is_marked(ed, ed.arg(inst, 1)) => return Err(lost_track(ed, inst)),
        (Op::Load | Op::Store, _) => upgrade_access(ed, inst),
        (Op::CopyMemory, _) => {
            if !demand(ed, 0).is_none() || !demand(ed, 1).is_none() {
                split_copy(ed, inst).into_iter().for_each(|access| upgrade_access(ed, access));
            }
        }
        (_, Some(glsl @ (Glsl::Modf | Glsl::Frexp))) if !demand(ed, 2).is_none() => {
            let both = if glsl == Glsl::Modf { Glsl::ModfStruct } else { Glsl::FrexpStruct };
            let store = split_second_result(ed, inst, both);
            upgrade_access(ed, store);
        }
        (Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite, _) => {
            Demand::of_image(ed, marks, ed.arg(inst, 0)).apply(ed, inst);
        }
        (Op::MemoryBarrier, _) => upgrade_ordering(ed, inst, 0, MemorySemantics::empty())?,
        (Op::ControlBarrier, _) if shares_outputs => {
            upgrade_ordering(ed, inst, 1, MemorySemantics::OUTPUT_MEMORY)?;
        }
        (Op::ControlBarrier, _) => upgrade_ordering(ed, inst, 1, MemorySemantics::empty())?,
        (op, _) if op.has(Flags::ATOMIC) => {
            let is_volatile = marks.of(ed, ed.arg(inst, 0)).contains(Traits::VOLATILE);
            let added =
                if is_volatile { MemorySemantics::VOLATILE } else { MemorySemantics::empty() };
            upgrade_ordering(ed, inst, 1, added)?;
        }
        (op, _) if passes_marks_on(ed, inst) || op == Op::FunctionCall => {}
        (op, _) => {
            let may_access = ed.local(inst).effect > Effect::Reads
                || matches!(op, Op::Bitcast | Op::CompositeConstruct | Op::CompositeInsert);
            let is_shared =
                |&arg: &Ref| is_marked(ed, arg) || !Demand::of_pointer(ed, marks, arg).is_none();
            if may_access && ed.args(inst).iter().any(is_shared) {
                return Err(lost_track(ed, inst));
            }
        }
    }
    Ok(())
}

fn lost_track(ed: &Editor, inst: Local) -> Refusal {
    Refusal::at(
        ed,
        inst,
        "it takes coherent or volatile memory where its accesses cannot be marked",
    )
}

/// Upgrades the memory scope at `scope_at` and the semantics after it, which gain `added`.
fn upgrade_ordering(
    ed: &mut Editor,
    inst: Local,
    scope_at: usize,
    added: MemorySemantics,
) -> Result<(), Refusal> {
    use MemorySemantics as Semantics;
    let op = ed.op(inst);
    let constant = |ed: &Editor, index| {
        let unknown = || Refusal::at(ed, inst, "its scope or semantics is not a constant");
        ed.index_value(ed.arg(inst, index)).ok_or_else(unknown)
    };
    let set = |ed: &mut Editor, index, bits: u32| {
        if ed.index_value(ed.arg(inst, index)) != Some(bits) {
            let constant = ed.uint(bits);
            ed.set_arg(inst, index, constant);
        }
    };
    let orders_outputs = added == Semantics::OUTPUT_MEMORY;
    match Scope::from_u32(constant(ed, scope_at)?) {
        Some(Scope::Device) => set(ed, scope_at, Scope::QueueFamily as u32),
        Some(Scope::Invocation) if orders_outputs => set(ed, scope_at, Scope::Workgroup as u32),
        _ => {}
    }
    let has_two = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
    for index in scope_at + 1..=scope_at + 1 + usize::from(has_two) {
        let mut semantics = Semantics::from_bits_retain(constant(ed, index)?) | added;
        // The Vulkan model has no sequential consistency; the old one read it as the strongest order.
        if semantics.contains(Semantics::SEQUENTIALLY_CONSISTENT) || orders_outputs {
            semantics -=
                Semantics::SEQUENTIALLY_CONSISTENT | Semantics::ACQUIRE | Semantics::RELEASE;
            semantics |= match op {
                _ if op == Op::AtomicLoad || index > scope_at + 1 => Semantics::ACQUIRE,
                Op::AtomicStore => Semantics::RELEASE,
                _ => Semantics::ACQUIRE_RELEASE,
            };
        }
        set(ed, index, made_consistent(semantics).bits());
    }
    Ok(())
}

/// The Vulkan model wants an order and the memory that it orders, or neither.
fn made_consistent(semantics: MemorySemantics) -> MemorySemantics {
    use MemorySemantics as Semantics;
    let shared = Semantics::UNIFORM_MEMORY | Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY;
    let is_ordered =
        semantics.intersects(Semantics::ACQUIRE | Semantics::RELEASE | Semantics::ACQUIRE_RELEASE);
    match (is_ordered, semantics.intersects(shared | Semantics::OUTPUT_MEMORY)) {
        (true, false) => semantics | shared,
        (false, true) => semantics - shared,
        _ => semantics,
    }
}
