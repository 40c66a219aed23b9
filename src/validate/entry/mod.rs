//! Entry points: their functions, modes and interfaces, and what their call trees may do.

mod builtins;
mod calls;
mod interface;
mod locations;
mod models;
mod modes;
mod stages;

pub use models::{COMPUTE, Models, RAY_TRACING};
pub use stages::StageRule;

use calls::{CallGraph, index_of};
use interface::Interfaces;
use modes::Modes;

use super::annotations::Decorations;
use super::error::{Check, Locate};
use super::module::{Module, Role};
use super::scan::{Function, Outline};
use super::storage::Storage;
use super::ty::{Form, Id};
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, StorageClass};
use crate::grammar::{Context, Op, decode_string};
use crate::hash::{HashMap, HashSet};

struct EntryPoint<'w> {
    at: usize,
    model: Models,
    function: Id,
    /// The function's index in the outline.
    index: usize,
    name: Vec<u8>,
    interface: &'w [Id],
}

/// `storage` is known only in full mode.
pub fn check(
    module: &Module,
    outline: &Outline,
    decorations: &Decorations,
    storage: Option<&Storage>,
) -> Check {
    let functions = &outline.functions[..];
    let read = |inst| EntryPoint::read(module, functions, inst).at(inst.at);
    let entries = outline.entry_points.iter().map(read).collect::<Check<Vec<_>>>()?;
    ensure!(
        !entries.is_empty() || module.has(Capability::Linkage) || outline.has_graph_entry,
        "a module needs an entry point, or the capability Linkage"
    );

    let mut models = HashMap::<Id, Models>::default();
    let mut names = HashSet::default();
    for entry in &entries {
        *models.entry(entry.function).or_insert(Models::empty()) |= entry.model;
        // Conditions may tell two of one name apart.
        let may_repeat = || module.is_full() && module.has(Capability::SpecConditionalINTEL);
        if !names.insert((entry.model.bits(), &entry.name)) && !may_repeat() {
            module.unit(repeated_name(entry).at(entry.at))?;
        }
    }
    for function in functions {
        let is_entry = models.contains_key(&function.inst.result);
        module.unit(check_linkage(module, function, is_entry, decorations).at(function.inst.at))?;
        for call in &function.calls {
            module.unit(check_callee(call.inputs[0], &models).at(call.at))?;
        }
    }

    let mut modes = Modes::default();
    for inst in &outline.modes {
        modes.declare(module, inst, |function| models.get(&function).copied()).at(inst.at)?;
    }
    for entry in &entries {
        module.unit(modes.check_entry_point(module, entry, decorations).at(entry.at))?;
    }

    let mut graph = CallGraph::new(module, functions);
    if module.is_vulkan() {
        let recursive = graph.recursive();
        entries.iter().try_for_each(|entry| {
            module.unit(forbid_recursion(recursive[entry.index]).at(entry.at))
        })?;
    }
    if module.is_full() {
        module.unit(check_models(module, &entries))?;
    }
    let interfaces = |storage| Interfaces::new(module, outline, decorations, storage, &modes);
    let mut interfaces = storage.map(interfaces).transpose()?;
    for batch in entries.chunks(u64::BITS as usize) {
        let roots = batch.iter().enumerate().map(|(bit, entry)| (entry.index, 1 << bit));
        let reached = graph.reach(roots);
        if module.is_full() {
            stages::check(module, batch, &modes, functions, &reached)?;
        }
        module.unit(check_instructions(module, batch, &modes, functions, &reached))?;
        module.unit(check_lists(module, batch, functions, &reached))?;
        if let Some(interfaces) = &mut interfaces {
            interfaces.check(batch, &reached)?;
        }
    }
    Ok(())
}

impl<'w> EntryPoint<'w> {
    fn read(module: &Module, functions: &[Function], inst: &RawInst<'w>) -> Check<Self> {
        module.check_operands(inst, Context::None, |id| module.expect_defined(id))?;
        let (model, function) = (Models::of(inst.inputs[0]), inst.inputs[1]);
        let def = module.def(function);
        ensure!(def.role == Role::Function, "%{function} is not a function");
        ensure!(def.ty.form == Form::Void, "an entry point cannot return a value");
        let has_parameters = module.inputs(module.inputs(function)[1]).len() > 1;
        ensure!(
            model == Models::Kernel || !has_parameters,
            "a shader's entry point takes no parameters"
        );

        let name = decode_string(&inst.inputs[2..]);
        let interface = &inst.inputs[2 + name.len() / 4 + 1..];
        let index = index_of(module, functions, function);
        Ok(Self { at: inst.at, model, function, index, name, interface })
    }
}

fn repeated_name(entry: &EntryPoint) -> Check {
    fail!("two {} entry points are named \"{}\"", entry.model, entry.name.escape_ascii())
}

/// Some models exclude each other or a capability.
fn check_models(module: &Module, entries: &[EntryPoint]) -> Check {
    let all = entries.iter().fold(Models::empty(), |all, entry| all | entry.model);
    if module.is_vulkan() {
        ensure!(
            !(all.intersects(Models::TaskNV | Models::MeshNV)
                && all.intersects(Models::TaskEXT | Models::MeshEXT)),
            vuid: "StandaloneSpirv-MeshEXT-07102",
            "a module cannot have both the NV and the EXT models of mesh shading"
        );
        ensure!(
            (Models::Fragment | Models::GLCompute).contains(all)
                || !module.has(Capability::TileShadingQCOM),
            vuid: "StandaloneSpirv-TileShadingQCOM-10686",
            "the capability TileShadingQCOM is only for fragment and compute shaders"
        );
    }
    Ok(())
}

fn check_linkage(
    module: &Module,
    function: &Function,
    is_entry: bool,
    decorations: &Decorations,
) -> Check {
    let id = function.inst.result;
    let is_imported = || decorations.is_imported(id);
    let is_declared =
        || if module.is_full() { is_imported() } else { decorations.linked.contains(&id) };
    ensure!(function.has_body || is_declared(), "a function without a body must be imported");
    if module.is_full() {
        ensure!(!(function.has_body && is_imported()), "an imported function cannot have a body");
        ensure!(
            !(is_entry && decorations.linked.contains(&id)),
            "an entry point cannot have LinkageAttributes"
        );
    }
    Ok(())
}

fn check_callee(callee: Id, entry_functions: &HashMap<Id, Models>) -> Check {
    ensure!(!entry_functions.contains_key(&callee), "the entry point %{callee} cannot be called");
    Ok(())
}

fn forbid_recursion(is_recursive: bool) -> Check {
    ensure!(
        !is_recursive,
        vuid: "StandaloneSpirv-None-04634",
        "Vulkan does not allow recursion, which this entry point reaches"
    );
    Ok(())
}

/// Some instructions are only for some execution models.
fn check_instructions(
    module: &Module,
    batch: &[EntryPoint],
    modes: &Modes,
    functions: &[Function],
    reached: &[(usize, u64)],
) -> Check {
    let check = |inst: &RawInst, entry: &EntryPoint| {
        let (name, allowed) = (inst.op.name(), Models::running(inst.op).unwrap_or(Models::all()));
        ensure!(allowed.contains(entry.model), "a {} entry point cannot run Op{name}", entry.model);
        if module.is_full() { modes.allow_instruction(module, entry, inst.op) } else { Ok(()) }
    };
    // For each opcode, the entry points that are known to allow it.
    let mut cleared = HashMap::<Op, u64>::default();
    for &(function, marks) in reached {
        for inst in &functions[function].restricted {
            let cleared = cleared.entry(inst.op).or_default();
            while marks & !*cleared != 0 {
                let bit = (marks & !*cleared).trailing_zeros();
                check(inst, &batch[bit as usize]).at(inst.at)?;
                *cleared |= 1 << bit;
            }
        }
    }
    Ok(())
}

/// Before SPIR-V 1.4 an interface lists the inputs and outputs used; since then, every global used.
fn check_lists(
    module: &Module,
    batch: &[EntryPoint],
    functions: &[Function],
    reached: &[(usize, u64)],
) -> Check {
    let belongs = |id: Id| {
        let ty = module.ty(id);
        module.since(4)
            || ty.points_into(StorageClass::Input)
            || ty.points_into(StorageClass::Output)
    };
    let mut listed_by = HashMap::<Id, u64>::default();
    for (bit, entry) in batch.iter().enumerate() {
        let list = |&id: &Id| {
            ensure!(module.def(id).role == Role::GlobalVariable, "%{id} is not a global variable");
            ensure!(
                belongs(id),
                "before SPIR-V 1.4 an interface has only inputs and outputs, not %{id}"
            );
            let marks = listed_by.entry(id).or_default();
            ensure!(*marks >> bit & 1 == 0 || !module.since(4), "%{id} is listed twice");
            *marks |= 1 << bit;
            Ok(())
        };
        entry.interface.iter().try_for_each(list).at(entry.at)?;
    }
    let omits = |id: Id| -> Check { fail!("the entry point uses %{id}, but does not list it") };
    for &(function, marks) in reached {
        for &id in functions[function].globals.iter().filter(|&&id| belongs(id)) {
            let missing = marks & !listed_by.get(&id).unwrap_or(&0);
            if missing != 0 {
                return omits(id).at(batch[missing.trailing_zeros() as usize].at);
            }
        }
    }
    Ok(())
}
