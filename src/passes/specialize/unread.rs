//! Removes the stores to Workgroup variables that nothing reads.
//!
//! A shader with several code paths often fills shared memory for all of them, and a variant keeps
//! only some of the readers. Blocks are left alone, since they are views of the same bytes.

use crate::analysis::Volatility;
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Effect, Op};
use crate::ir::{Global, Module, Ref, Section, Table, Traits, View};

pub fn remove_unread_stores(module: &mut Module) {
    let globals = &module.globals;
    let is_block = |ty| globals.traits(ty).contains(Traits::BLOCK);
    let is_shared = |&global: &Global| {
        globals.op(global) == Op::Variable
            && globals.literals(global) == [StorageClass::Workgroup as u32]
            && globals.decoration(global, Decoration::LinkageAttributes).is_none()
            && Volatility::of_root(globals, global.into()) != Volatility::Volatile
            && !globals.holds(globals.pointee(globals.type_of(global)), is_block)
    };
    let shared: Vec<Global> = globals.section(Section::Declarations).filter(is_shared).collect();
    if shared.is_empty() {
        return;
    }
    let mut is_unread = globals.table(false);
    shared.into_iter().for_each(|variable| is_unread[variable] = true);
    for user in globals.all().map(|global| globals.inst(global)) {
        if user.op != Op::EntryPoint && user.debug_kind().is_none() {
            user.args().iter().filter_map(|arg| arg.global()).for_each(|it| is_unread[it] = false);
        }
    }

    let mut stores = Vec::new();
    for (index, f) in module.functions.iter().enumerate().filter(|(_, f)| f.has_body()) {
        let root = |roots: &Table<_, Option<Global>>, pointer: Ref| {
            pointer.local().map_or(pointer.global(), |chain| roots[chain])
        };
        let mut roots = f.local_table(None);
        for inst in f.output_order().iter().flat_map(|&block| f.insts(block)) {
            if f.local(inst).op.is_access_chain() {
                roots[inst] = root(&roots, f.local(inst).arg(0));
            }
        }
        for inst in f.locals() {
            let it = f.local(inst);
            for (place, &arg) in it.args().iter().enumerate() {
                let Some(variable) = root(&roots, arg).filter(|&it| is_unread[it]) else {
                    continue;
                };
                match (place, it.op, it.effect) {
                    (0, Op::Store, Effect::Writes) => stores.push((index, inst, variable)),
                    (0, ..) if roots[inst].is_some() => {}
                    _ => is_unread[variable] = false,
                }
            }
        }
    }
    for (index, store, _) in stores.into_iter().filter(|&(.., variable)| is_unread[variable]) {
        module.functions.get_mut(index).remove(store);
    }
}
