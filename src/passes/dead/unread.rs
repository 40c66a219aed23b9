//! Removes the stores to Workgroup and Private variables that nothing reads.
//!
//! Front ends clear such variables whether or not they are used, and a shader with several code paths
//! often fills shared memory for all of them. Blocks are left alone, since they are views of the same
//! bytes.

use std::cell::OnceCell;

use crate::analysis::{Users, Volatility, root_of};
use crate::grammar::spirv::{Decoration, StorageClass};
use crate::grammar::{Effect, Op};
use crate::ir::{FunctionView, Global, Globals, Local, Module, Ref, Table, Traits, View};
use crate::passes::{ModuleContext, PassId};

/// What went into a removed store may have been the last read of another variable.
const MOST_ROUNDS: usize = 4;
/// How far a loaded value is followed.
const MOST_USERS: usize = 16;

pub fn remove_unread_stores(module: &mut Module, cx: &ModuleContext) {
    for _ in 0..MOST_ROUNDS {
        let stores = unread_stores(module);
        if stores.is_empty() || !cx.may_rewrite() {
            break;
        }
        for of_function in stores.chunk_by(|a, b| a.0 == b.0) {
            cx.edit(module, of_function[0].0, |ed, cx| {
                of_function.iter().for_each(|&(_, store)| ed.remove(store));
                cx.run(ed, PassId::DeadCode);
            });
        }
    }
}

pub fn has_internal_variables(module: &Module) -> bool {
    internal_variables(&module.globals).next().is_some()
}

/// The variables that only the module's code can read.
fn internal_variables(globals: &Globals) -> impl Iterator<Item = Global> {
    use StorageClass::{Private, Workgroup};
    let is_block = |ty| globals.traits(ty).contains(Traits::BLOCK);
    globals.with_op(Op::Variable).filter(move |&global| {
        matches!(globals.storage_class(globals.type_of(global)), Some(Workgroup | Private))
            && globals.decoration(global, Decoration::LinkageAttributes).is_none()
            && Volatility::of_root(globals, global.into()) != Volatility::Volatile
            && !globals.holds(globals.pointee(globals.type_of(global)), is_block)
    })
}

/// The internal variables that the code loads at most to update them.
fn candidates(module: &Module) -> Option<Table<Global, bool>> {
    let globals = &module.globals;
    let internal: Vec<Global> = internal_variables(globals).collect();
    let mut is_unread = (!internal.is_empty()).then(|| globals.table(false))?;
    internal.iter().for_each(|&variable| is_unread[variable] = true);
    for f in (0..module.functions.len()).map(|index| module.view(index)) {
        let loads = f.locals_where(|head| head.op == Op::Load);
        for load in loads {
            if let Some(variable) = root_of(&f, f.arg(load, 0)).global().filter(|&it| is_unread[it])
            {
                is_unread[variable] = is_stored_soon(f, load, variable);
            }
        }
    }
    internal.iter().any(|&variable| is_unread[variable]).then_some(())?;
    for user in globals.all().map(|global| globals.inst(global)) {
        if user.op != Op::EntryPoint && user.debug_kind().is_none() {
            user.args().iter().filter_map(|arg| arg.global()).for_each(|it| is_unread[it] = false);
        }
    }
    Some(is_unread)
}

/// A quick test for `x += y`, which rules out most loads.
fn is_stored_soon(f: FunctionView, load: Local, variable: Global) -> bool {
    let is_last = |inst| f.local_head(inst).effect == Effect::Terminator;
    let following = std::iter::successors(Some(load), |&it| (!is_last(it)).then(|| f.next(it)));
    let code = following.filter(|&it| f.local_head(it).effect != Effect::Debug);
    code.take(MOST_USERS).any(|it| f.op(it) == Op::Store && is_into(f, it, variable))
}

fn is_into(f: FunctionView, write: Local, variable: Global) -> bool {
    root_of(&f, f.arg(write, 0)) == variable
}

/// Whether what is computed from the value goes nowhere but back into the variable.
fn only_feeds(f: FunctionView, users: &Users, value: Local, variable: Global) -> bool {
    let mut pending = vec![value];
    for _ in 0..MOST_USERS {
        let Some(value) = pending.pop() else { return true };
        for &user in users.of_value(value) {
            match (f.op(user), f.local_head(user).effect) {
                (Op::Store, Effect::Writes) if is_into(f, user, variable) => {}
                (_, Effect::Pure) => pending.push(user),
                _ => return false,
            }
        }
    }
    false
}

/// Whether all that the instruction does is to write through its first operand.
fn only_writes(f: FunctionView, inst: Local, is_unused: impl Fn() -> bool) -> bool {
    use Op::*;
    let it = f.local(inst);
    match it.op {
        Store => it.effect == Effect::Writes,
        CopyMemory => {
            it.effect == Effect::Writes
                && Volatility::of_root(&f, root_of(&f, it.arg(1))) == Volatility::Stable
        }
        // Any semantics would order other accesses too.
        AtomicStore | AtomicExchange | AtomicIIncrement | AtomicIDecrement | AtomicIAdd
        | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax | AtomicAnd | AtomicOr
        | AtomicXor => f.scalar_bits(it.arg(2)) == Some(0) && is_unused(),
        _ => false,
    }
}

/// Each store with the index of its function, in the order of those.
fn unread_stores(module: &Module) -> Vec<(usize, Local)> {
    let Some(mut is_unread) = candidates(module) else { return Vec::new() };
    let mut stores = Vec::new();
    for (index, f) in module.functions.iter().enumerate().filter(|(_, f)| f.has_body()) {
        let root = |roots: &Table<_, Option<Global>>, pointer: Ref| {
            pointer.local().map_or(pointer.global(), |chain| roots[chain])
        };
        let (view, users) = (module.view(index), OnceCell::new());
        let users = || users.get_or_init(|| Users::of(f));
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
                match place {
                    0 if only_writes(view, inst, || users().of_value(inst).is_empty()) => {
                        stores.push((index, inst, variable))
                    }
                    0 if roots[inst].is_some() => {}
                    // It reads nothing, but stays: `verify` counts it as a side effect.
                    0 if it.op == Op::CooperativeMatrixStoreKHR => {}
                    0 if it.effect == Effect::Reads
                        && only_feeds(view, users(), inst, variable) => {}
                    _ => is_unread[variable] = false,
                }
            }
        }
    }
    let unread = stores.into_iter().filter(|&(.., variable)| is_unread[variable]);
    unread.map(|(index, store, _)| (index, store)).collect()
}
