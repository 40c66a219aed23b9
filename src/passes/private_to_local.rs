//! Turns Private variables into variables of the entry points that use them.
//!
//! A Private variable lives as long as the invocation, so only a function that runs exactly once can
//! own it: one that is an entry point and is never called. Each such function gets its own copy.

use super::debug_info::Descriptions;
use super::ssa::is_accessed_as_written;
use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::hash::HashMap;
use crate::ir::{
    Draft, Editor, Function, Global, Intern, Local, Module, Origin, Ref, Section, Table, View,
};

pub fn private_to_local(module: &mut Module) {
    let globals = &module.globals;
    let is_private = |&global: &Global| {
        globals.literals(global) == [StorageClass::Private as u32]
            && globals.decoration(global, Decoration::LinkageAttributes).is_none()
            && !is_accessed_as_written(globals, global)
    };
    let variables: Vec<Global> = globals.with_op(Op::Variable).filter(is_private).collect();
    if variables.is_empty() {
        return;
    }
    let mut can_move = globals.table(false);
    variables.iter().for_each(|&variable| can_move[variable] = true);
    let users = globals.section(Section::Declarations).chain(globals.section(Section::Trailing));
    for user in users.map(|user| globals.inst(user)).filter(|user| user.debug_kind().is_none()) {
        user.args().iter().filter_map(|arg| arg.global()).for_each(|named| can_move[named] = false);
    }

    let graph = CallGraph::of(module);
    let mut runs_once = vec![false; module.functions.len()];
    module
        .entry_functions()
        .filter_map(|entry| graph.index_of(entry.into()))
        .for_each(|index| runs_once[index] = true);
    (0..runs_once.len())
        .flat_map(|caller| graph.callees(caller))
        .for_each(|callee| runs_once[callee] = false);
    let uses: Vec<Uses> = module
        .functions
        .iter()
        .zip(runs_once)
        .map(|(f, once)| Uses::find(f, once, &mut can_move))
        .collect();

    let descriptions = Descriptions::of(&module.globals);
    let mut is_used = module.globals.table(false);
    for (index, uses) in uses.iter().enumerate() {
        if uses.0.iter().any(|&(_, root)| can_move[root]) {
            module.edit(index, |ed| {
                let moved = uses.localize(ed, &can_move);
                descriptions.move_to_locals(ed, &moved);
            });
            uses.0.iter().for_each(|&(_, root)| is_used[root] = true);
        }
    }
    variables
        .into_iter()
        .filter(|&v| can_move[v] && is_used[v])
        .for_each(|variable| module.globals.remove(variable));
}

/// The instructions that use a pointer into a Private variable, each with that variable.
struct Uses(Vec<(Local, Global)>);

impl Uses {
    /// Also clears `can_move` for the variables that this function keeps from moving.
    fn find(f: &Function, runs_once: bool, can_move: &mut Table<Global, bool>) -> Self {
        let mut roots: Table<Local, Option<Global>> = f.local_table(None);
        let mut uses = Vec::new();
        let mut phis = Vec::new();
        let order = f.output_order();
        let insts = f.variables().chain(order.iter().flat_map(|&block| f.insts(block)));
        for inst in insts.filter(|&inst| !f.local_head(inst).op.is_lanewise()) {
            let it = f.local(inst);
            phis.extend((it.op == Op::Phi).then_some(inst));
            for (index, arg) in it.args().iter().enumerate() {
                let root = arg.local().map_or(arg.global(), |pointer| roots[pointer]);
                let Some(root) = root.filter(|&root| can_move[root]) else { continue };
                let derives = it.op.is_access_chain() || it.op == Op::CopyObject;
                // A ray query moves only with an aggregate, which can then be split.
                let is_followed = it.op == Op::CopyMemory
                    || (arg.local().is_some() && it.op.uses_ray_query())
                    || (index == 0 && (derives || matches!(it.op, Op::Load | Op::Store)));
                can_move[root] = runs_once && is_followed;
                roots[inst] = Some(root).filter(|_| derives);
                uses.push((inst, root));
            }
        }
        let carried = phis
            .into_iter()
            .flat_map(|phi| f.local(phi).args())
            .filter_map(|arg| roots[arg.local()?]);
        carried.for_each(|root| can_move[root] = false);
        Self(uses)
    }

    fn localize(&self, ed: &mut Editor, can_move: &Table<Global, bool>) -> HashMap<Global, Local> {
        let globals = ed.globals();
        let mut locals = HashMap::default();
        for &(user, root) in self.0.iter().filter(|&&(_, root)| can_move[root]) {
            let local = *locals.entry(root).or_insert_with(|| {
                let ty = in_function(ed, globals.type_of(root));
                let draft =
                    Draft { ty, literals: &[StorageClass::Function as u32], ..globals.draft(root) };
                ed.add_variable(draft, Origin { id: globals.origin(root).id, ..Origin::default() })
            });
            ed.map_args(user, |arg| if arg == root { local.into() } else { arg });
            if ed.op(user).is_access_chain() || ed.op(user) == Op::CopyObject {
                let ty = in_function(ed, ed.type_of(user));
                ed.set_type(user, ty);
            }
        }
        locals
    }
}

fn in_function(ed: &mut Editor, pointer_type: Ref) -> Ref {
    let pointee = ed.pointee(pointer_type);
    ed.pointer_type(StorageClass::Function, pointee)
}
