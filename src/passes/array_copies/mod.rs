//! Array copy propagation: a variable that is only ever a copy is read from the original.
//!
//! The variable must be filled once: as a whole, part by part, or by a loop over its elements
//! (`filling`). If it is filled with constants, they become its initializer, and variables with the
//! same one and the same decorations become one table. If it is filled from memory that nothing
//! writes until the last read of the copy, its loads go there instead (`original`).

mod filling;
mod order;
mod original;

use filling::Filling;
use order::Order;
use original::Original;

use super::Context;
use super::divergence::Divergence;
use crate::analysis::{Users, Volatility, root_of};
use crate::grammar::{Op, is_plain_access};
use crate::hash::HashMap;
use crate::ir::{Editor, Local, Ref, View};

pub fn propagate_array_copies(ed: &mut Editor, cx: &Context) {
    let candidates = candidates(ed);
    if candidates.is_empty() {
        return;
    }
    let (users, order) = (cx.users(ed), Order::of(ed, cx));
    let accesses: HashMap<Local, Accesses> =
        ed.variables().filter_map(|v| Some((v, Accesses::of(ed, &users, v)?))).collect();

    let (mut tables, mut divergence) = (HashMap::default(), Divergence::default());
    // A variable that has gained readers is no longer as `accesses` has it.
    let mut is_stale = ed.local_table(false);
    for variable in candidates {
        let Some(own) = accesses.get(&variable).filter(|_| !is_stale[variable]) else { continue };
        if !own.stores.is_empty() {
            let Some(filling) = Filling::of(ed, cx, &order, variable, own) else { continue };
            if let Some(constant) = filling.constant(ed) {
                ed.set_args(variable, &[constant]);
                own.stores.iter().for_each(|&store| ed.remove(store));
            } else {
                if let Some(original) = Original::of(ed, &order, &filling)
                    && original.outlasts(ed, cx, &order, &accesses, &own.loads)
                    && original.redirect(ed, cx, &mut divergence, &own.loads)
                {
                    let root = original.root().local().filter(|it| accesses.contains_key(it));
                    root.into_iter().for_each(|root| is_stale[root] = true);
                    let copy = own.stores.iter().chain(&own.chains).chain([&variable]);
                    copy.for_each(|&inst| ed.remove(inst));
                }
                continue;
            }
        }
        let content = (ed.arg(variable, 0), ed.type_of(variable), ed.local(variable).decorations);
        if !content.0.is_none() {
            ed.replace(variable, *tables.entry(content).or_insert(variable));
        }
    }
}

/// The variables into which nothing computed is stored. It spares most functions the analyses.
fn candidates(ed: &Editor) -> Vec<Local> {
    use Op::*;
    if ed.variables().next().is_none() {
        return Vec::new();
    }
    let mut is_computed = ed.local_table(false);
    for store in ed.locals_where(|head| head.op == Store) {
        if let Some(root) = root_of(ed, ed.arg(store, 0)).local() {
            let value = ed.arg(store, 1);
            is_computed[root] |= !ed.is_constant(value)
                && !matches!(
                    ed.op(value),
                    Load | CopyObject | CopyLogical | CompositeExtract | CompositeConstruct
                );
        }
    }
    ed.variables().filter(|&variable| !is_computed[variable]).collect()
}

#[derive(Default)]
struct Accesses {
    chains: Vec<Local>,
    loads: Vec<Local>,
    stores: Vec<Local>,
}

impl Accesses {
    /// `None` if a pointer into the variable goes anywhere else.
    fn of(ed: &Editor, users: &Users, variable: Local) -> Option<Self> {
        let mut found = Self::default();
        let mut pending = vec![variable];
        let is_stable = Volatility::of_root(ed, variable.into()) == Volatility::Stable;
        (ed.op(variable) == Op::Variable && is_stable).then_some(())?;
        while let Some(pointer) = pending.pop() {
            for &user in users.of_value(pointer) {
                let it = ed.inst(user);
                match it.op {
                    _ if it.arg(0) != pointer || !it.literal(0).is_none_or(is_plain_access) => {
                        return None;
                    }
                    Op::Load => found.loads.push(user),
                    Op::Store => found.stores.push(user),
                    op if op.is_access_chain() && found.chains.len() <= ed.size() => {
                        // Addresses are followed only so far.
                        (root_of(ed, Ref::from(user)) == variable).then_some(())?;
                        found.chains.push(user);
                        pending.push(user);
                    }
                    _ => return None,
                }
            }
        }
        Some(found)
    }
}
