//! Array copy propagation: a variable that is only ever a copy is read from the original.
//!
//! The variable must be written once, as a whole. The original is a constant, read-only memory, or
//! another variable all of whose stores come before the copy. A constant becomes the variable's
//! initializer, and variables with the same one and the same decorations become one table.

use smallvec::SmallVec;

use super::Context;
use super::divergence::Divergence;
use crate::analysis::{Address, Dominators, Region, Users, Volatility};
use crate::grammar::limits::MAX_INDEXES;
use crate::grammar::{Effect, Op, Version};
use crate::hash::HashMap;
use crate::ir::{Draft, Editor, Intern, Local, Ref, Table, Traits, View};

pub fn propagate_array_copies(ed: &mut Editor, cx: &Context) {
    let is_whole_store =
        |store| ed.arg(store, 0).local().is_some_and(|to| ed.op(to) == Op::Variable);
    let has_candidates = ed.variables().next().is_some()
        && (ed.variables().any(|variable| !ed.args(variable).is_empty())
            || ed.locals_where(|head| head.op == Op::Store).any(is_whole_store));
    if !has_candidates {
        return;
    }
    let (users, dominators) = (cx.users(ed), cx.dominators(ed).snapshot());
    let mut positions = ed.local_table(0);
    dominators
        .preorder()
        .iter()
        .flat_map(|&block| ed.insts(block))
        .zip(1..)
        .for_each(|(inst, at)| positions[inst] = at);
    let order = Order { dominators: &dominators, positions };
    let accesses: HashMap<Local, Accesses> =
        ed.variables().filter_map(|v| Some((v, Accesses::of(ed, &users, v)?))).collect();

    let (mut tables, mut divergence) = (HashMap::default(), Divergence::default());
    // A variable that has gained or lost readers is no longer as `accesses` has it.
    let mut is_stale = ed.local_table(false);
    for variable in ed.variables().collect::<Vec<_>>() {
        let Some(own) = accesses.get(&variable).filter(|_| !is_stale[variable]) else { continue };
        match (ed.arg(variable, 0), &own.stores[..]) {
            (Ref::NONE, &[store]) if ed.arg(store, 0) == variable => {
                let value = ed.arg(store, 1);
                if ed.is_constant(value) {
                    ed.set_args(variable, &[value]);
                    ed.remove(store);
                } else if let Some(source) = stable_source(ed, cx, &order, &accesses, value)
                    && source.0.root.local().is_none_or(|root| ed.is_live(root))
                    && own.loads.iter().all(|&load| order.precedes(ed, store, load))
                    && own.redirect(ed, cx, &mut divergence, store, &source)
                {
                    source.0.root.local().into_iter().for_each(|root| is_stale[root] = true);
                    own.chains.iter().chain([&store, &variable]).for_each(|&inst| ed.remove(inst));
                    continue;
                } else {
                    continue;
                }
            }
            (initializer, []) if !initializer.is_none() => {}
            _ => continue,
        }
        let content = (ed.arg(variable, 0), ed.type_of(variable), ed.local(variable).decorations);
        ed.replace(variable, *tables.entry(content).or_insert(variable));
    }
}

struct Order<'a> {
    dominators: &'a Dominators,
    positions: Table<Local, u32>,
}

impl Order<'_> {
    fn precedes(&self, ed: &Editor, first: Local, second: Local) -> bool {
        let blocks = ed.block_of(first).zip(ed.block_of(second));
        blocks.is_some_and(|(a, b)| self.dominators.dominates(a, b))
            && self.positions.get(first) < self.positions.get(second)
    }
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
                    _ if it.arg(0) != pointer || !it.literals().is_empty() => return None,
                    Op::Load => found.loads.push(user),
                    Op::Store => found.stores.push(user),
                    op if op.is_access_chain() && found.chains.len() <= ed.size() => {
                        found.chains.push(user);
                        pending.push(user);
                    }
                    _ => return None,
                }
            }
        }
        Some(found)
    }

    /// Lets every load read the source instead, if all can.
    fn redirect(
        &self,
        ed: &mut Editor,
        cx: &Context,
        divergence: &mut Divergence,
        copy: Local,
        (source, literals): &Source,
    ) -> bool {
        let Some(class) = ed.storage_class(ed.type_of(source.root)) else { return false };
        let mut plans = Vec::new();
        for &load in &self.loads {
            let mut address = source.clone();
            address.path.extend(literals.iter().map(|&index| ed.uint(index)));
            let inherited = address.path.len();
            address.path.extend(Address::of(ed, ed.arg(load, 0)).path);
            let part = |ty, &index: &Ref| ed.part_type(ty, ed.index_value(index).unwrap_or(0));
            let ty = address.path.iter().fold(ed.pointee(ed.type_of(source.root)), part);

            // The original's indices were uniform where it was copied. The load's own had to be so
            // only if they pick a handle.
            let blocks = ed.block_of(copy).zip(ed.block_of(load));
            let is_converged = blocks.is_some_and(|(copied, read)| {
                cx.constructs(ed).stays_inside(ed, &cx.cfg(ed), copied, read)
            });
            let stays_uniform = |(position, index): (usize, &Ref)| {
                ed.is_handle(ty)
                    || (position < inherited && is_converged)
                    || index.local().is_none_or(|index| divergence.is_uniform(ed, cx, index))
            };
            // The original may have a layout that the copy's type lacks.
            let can_convert = || {
                cx.features.version >= Version::v1(4) && ed.logically_matches(ty, ed.type_of(load))
            };
            if !address.uniform_indices(ed).iter().enumerate().all(stays_uniform)
                || address.path.len() > MAX_INDEXES
                || (ty != ed.type_of(load) && !can_convert())
            {
                return false;
            }
            let args: SmallVec<[Ref; 8]> = [source.root].into_iter().chain(address.path).collect();
            plans.push((load, ty, args));
        }
        for (load, ty, args) in plans {
            let pointer_type = ed.pointer_type(class, ty);
            let pointer = ed.insert_before(load, Draft::new(Op::AccessChain, pointer_type, &args));
            if ty == ed.type_of(load) {
                ed.set_arg(load, 0, pointer);
            } else {
                let (original, copy_type) = (
                    ed.insert_before(load, Draft::new(Op::Load, ty, &[pointer.into()])),
                    ed.type_of(load),
                );
                ed.rewrite(load, Draft::new(Op::CopyLogical, copy_type, &[original.into()]));
            }
        }
        true
    }
}

/// An address, and literal indices that lead on from it.
type Source = (Address, Path);
type Path = SmallVec<[u32; 4]>;

const MOST_STEPS: u32 = 8;

/// The memory that `value` was loaded from, if it holds that value for as long as the copy does.
fn stable_source(
    ed: &Editor,
    cx: &Context,
    order: &Order,
    accesses: &HashMap<Local, Accesses>,
    value: Ref,
) -> Option<Source> {
    let (whole, literals) = as_part(ed, value, MOST_STEPS);
    let load = whole
        .local()
        .filter(|&load| ed.head(load).effect == Effect::Reads && ed.literals(load).is_empty())?;
    let address = Address::of(ed, ed.arg(load, 0));
    let is_stable = match address.root.local() {
        Some(root) => {
            accesses.get(&root)?.stores.iter().all(|&store| order.precedes(ed, store, load))
        }
        None => Region::of(ed, cx.features, address.root) == Region::ReadOnly,
    };
    let is_uniform = !ed.decoration_sets().all_traits().contains(Traits::NON_UNIFORM)
        || address.path.iter().all(|&index| ed.is_constant(index));
    (is_stable && is_uniform).then_some((address, literals))
}

/// The value that this one is a part of, but for its layout, and the way to that part.
fn as_part(ed: &Editor, value: Ref, steps: u32) -> (Ref, Path) {
    let it = ed.inst(value);
    let inner = |arg| as_part(ed, arg, steps - 1);
    let found = match it.op {
        _ if steps == 0 => None,
        Op::CopyLogical | Op::CompositeExtract => {
            let (whole, mut path) = inner(it.arg(0));
            path.extend_from_slice(it.literals());
            Some((whole, path))
        }
        // Before `OpCopyLogical`, a change of layout is spelled out part by part.
        Op::CompositeConstruct if !ed.is_vector(ed.type_of(value)) => {
            let (whole, mut path) = inner(it.arg(0));
            let is_in_place = |(part, index): (Ref, u32), prefix: &[u32]| {
                let (other, own) = inner(part);
                other == whole && own.split_last() == Some((&index, prefix))
            };
            let shape = |ty| (ed.op(ty), ed.part_count(ty));
            let part_type = |path: &[u32]| {
                path.iter().fold(ed.type_of(whole), |ty, &index| ed.part_type(ty, index))
            };
            let is_copy = path.pop() == Some(0)
                && ed.part_count(ed.type_of(value)).is_some()
                && shape(part_type(&path)) == shape(ed.type_of(value))
                && it.resolved_args().zip(0..).skip(1).all(|part| is_in_place(part, &path));
            is_copy.then_some((whole, path))
        }
        _ => None,
    };
    found.unwrap_or((value, Path::new()))
}
