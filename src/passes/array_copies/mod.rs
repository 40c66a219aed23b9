//! Array copy propagation: a variable that is only ever a copy is read from the original.
//!
//! The variable must be filled as a whole, part by part, or by a loop over its elements (`filling`).
//! If it is filled once with constants, they become its initializer, and variables with the same one
//! and the same decorations become one table. If each filling is from memory that nothing writes
//! until the last read of that copy, its loads go there instead (`original`).

mod filling;
mod order;
mod original;

use filling::Filling;
use order::Order;
use original::{Original, Read};

use super::divergence::Divergence;
use super::{Context, debug_info, rule};
use crate::analysis::{Users, Volatility, root_of};
use crate::grammar::{Op, is_plain_access};
use crate::hash::HashMap;
use crate::ir::{Editor, Local, Ref, View};
use crate::sort::Sort;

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
    let mut declarations = debug_declarations(ed);
    for variable in candidates {
        let Some(own) = accesses.get(&variable).filter(|_| !is_stale[variable]) else { continue };
        if let Some(constant) = constant_of(ed, cx, &order, variable, own)
            && cx.may_apply(rule::CONSTANT_TABLE)
        {
            // A debugger must not show the initializer before the stores that it stands for.
            if let Some(&last) = own.stores.iter().max_by_key(|&&store| order.position(store)) {
                let moved = declarations.remove(&variable.into()).unwrap_or_default();
                moved.into_iter().for_each(|declaration| ed.move_before(declaration, last));
            }
            ed.set_args(variable, &[constant]);
            own.stores.iter().for_each(|&store| ed.remove(store));
        } else if !own.stores.is_empty() {
            if let Some(reads) = plan_reads(ed, cx, &order, &accesses, &mut divergence, variable)
                && cx.may_apply(rule::READ_ORIGINAL)
            {
                for read in reads {
                    read.make(ed);
                    let root = read.root().local().filter(|it| accesses.contains_key(it));
                    root.into_iter().for_each(|root| is_stale[root] = true);
                }
                let copy = own.stores.iter().chain(&own.chains).chain([&variable]);
                copy.for_each(|&inst| ed.remove(inst));
            }
            continue;
        }
        let content = (ed.arg(variable, 0), ed.type_of(variable), ed.local(variable).decorations);
        if !content.0.is_none()
            && let table = *tables.entry(content).or_insert(variable)
            && table != variable
            && cx.may_apply(rule::CONSTANT_TABLE)
        {
            ed.replace(variable, table);
        }
    }
}

/// The debug instructions that describe each variable.
fn debug_declarations(ed: &Editor) -> HashMap<Ref, Vec<Local>> {
    let mut declarations: HashMap<_, Vec<_>> = HashMap::default();
    for declaration in debug_info::naming(ed, |ed, it| ed.op(it) == Op::Variable) {
        declarations.entry(debug_info::subject(ed, declaration)).or_default().push(declaration);
    }
    declarations
}

fn constant_of(
    ed: &mut Editor,
    cx: &Context,
    order: &Order,
    variable: Local,
    own: &Accesses,
) -> Option<Ref> {
    own.stores.iter().any(|&store| ed.is_constant(ed.arg(store, 1))).then_some(())?;
    Filling::of(ed, cx, order, variable, &own.stores, &own.loads)?.constant(ed)
}

/// How each load of the variable would read an original, if all can. The variable may be filled
/// several times, as when a loop was unrolled: each run of stores serves the run of loads after it.
fn plan_reads(
    ed: &mut Editor,
    cx: &Context,
    order: &Order,
    accesses: &HashMap<Local, Accesses>,
    divergence: &mut Divergence,
    variable: Local,
) -> Option<Vec<Read>> {
    let own = &accesses[&variable];
    let mut all = [&own.stores[..], &own.loads].concat();
    all.stable_sort_by_key(|&inst| order.position(inst));
    let runs: Vec<&[Local]> = all.chunk_by(|&a, &b| ed.op(a) == ed.op(b)).collect();
    // A kernel's loops need not be marked, so a later filling could come round unseen.
    (ed.op(all[0]) == Op::Store && (runs.len() <= 2 || cx.features.is_shader())).then_some(())?;

    let mut reads = Vec::new();
    for index in (0..runs.len()).step_by(2) {
        let run = |offset| index.checked_add_signed(offset).and_then(|it| runs.get(it).copied());
        let loads = run(1).unwrap_or_default();
        let filling = Filling::of(ed, cx, order, variable, runs[index], loads)?;
        let span = order.span(ed, filling.start(order)?, loads)?;
        let nearest_others = [run(-2).and_then(<[_]>::last), run(2).and_then(<[_]>::first)];
        let mut positions = nearest_others.into_iter().filter_map(|it| order.position(*it?));
        (!positions.any(|at| span.contains(&at))).then_some(())?;
        let original = Original::of(ed, order, &filling)
            .filter(|it| it.outlasts(ed, cx, order, accesses, loads))?;
        for &load in loads {
            reads.push(original.plan(ed, cx, divergence, load)?);
        }
    }
    Some(reads)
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
