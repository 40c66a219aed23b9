//! The memory that a variable was filled from, and reading that in its place.

use smallvec::SmallVec;

use super::filling::{Filling, Piece};
use super::{Accesses, Order};
use crate::analysis::{Address, Region};
use crate::grammar::limits::MAX_INDEXES;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Op, Version};
use crate::hash::HashMap;
use crate::ir::{Decorations, Draft, Editor, Intern, Local, Ref, Traits, Type, View};
use crate::passes::Context;
use crate::passes::divergence::Divergence;
use crate::passes::load_size::{MemoryOperands, is_divisible, is_non_uniform, operands_of_part};

/// How many extracts, copies and constructs may lie between a load and a store.
const MOST_STEPS: u32 = 8;

type Path = SmallVec<[u32; 4]>;

pub struct Original {
    address: Address,
    /// Where the copying begins.
    start: Local,
    /// If one load read all of it: that load, and how many of the indices its pointer holds.
    whole: Option<(Local, usize)>,
    /// Whether the descriptor is marked as differing between invocations.
    is_non_uniform: bool,
}

impl Original {
    /// The place that holds each piece where the variable does.
    pub fn of(ed: &mut Editor, order: &Order, filling: &Filling) -> Option<Self> {
        filling.precedes_loads.then_some(())?;
        let mut pieces = filling.pieces.iter();
        let first = pieces.next()?;
        let mut found = Self::of_value(ed, order, first.value, &first.indices, first.start)?;
        for &Piece { value, ref indices, start, .. } in pieces {
            let other = Self::of_value(ed, order, value, indices, start)?;
            found = found.join(ed, order, &other)?;
        }
        Some(found)
    }

    fn join(mut self, ed: &Editor, order: &Order, other: &Self) -> Option<Self> {
        self.start = earlier(order, self.start, other.start);
        self.whole = self.whole.filter(|_| other.whole == self.whole);
        self.is_non_uniform |= other.is_non_uniform;
        (other.root() == self.root() && are_same(ed, &other.address.path, &self.address.path))
            .then_some(self)
    }

    /// The place that holds `value` at these indices. Its store begins at `start`.
    fn of_value(
        ed: &mut Editor,
        order: &Order,
        value: Ref,
        indices: &[Ref],
        start: Local,
    ) -> Option<Self> {
        let (whole, literals) = as_part(ed, value, MOST_STEPS);
        let ty = ed.type_of(whole);
        let is_list = ed.op(whole) == Op::CompositeConstruct
            && matches!(ed.op(ty), Op::TypeArray | Op::TypeStruct)
            && ed.part_count(ty).is_some();
        if is_list && literals.is_empty() && indices.len() < MOST_STEPS as usize {
            let mut found: Option<Self> = None;
            for (part, index) in ed.inst(whole).resolved_args().zip(0..).collect::<Vec<_>>() {
                let indices = [indices, &[ed.uint(index)]].concat();
                let own = Self::of_value(ed, order, part, &indices, start)?;
                found = Some(match found {
                    Some(found) => found.join(ed, order, &own)?,
                    None => own,
                });
            }
            return found;
        }
        let load = whole.local().filter(|&load| is_divisible(ed, load))?;
        let pointer = ed.arg(load, 0);
        let mut address = Address::of(ed, pointer);
        let (depth, descriptors) = (address.path.len(), address.uniform_indices(ed).len());
        address.path.extend(literals.iter().map(|&index| ed.uint(index)));
        let shared = address.path.len().checked_sub(indices.len())?;

        // Descriptors that were picked one by one need not allow a variable index.
        let class = ed.storage_class(ed.type_of(address.root))?;
        let picks_descriptor = shared < descriptors && class != StorageClass::PushConstant;
        // An alignment can be worked out only for what lies within one load.
        let whole = (depth <= shared).then_some((load, depth));
        let is_plain = whole.is_some() || class != StorageClass::PhysicalStorageBuffer;
        (are_same(ed, &address.path[shared..], indices) && is_plain && !picks_descriptor)
            .then_some(())?;
        address.path.truncate(shared);

        let start = earlier(order, load, start);
        let is_at_hand = |value: &Ref| match value.local() {
            Some(local) if !matches!(ed.op(local), Op::Variable | Op::FunctionParameter) => {
                order.dominates(ed, local, start)
            }
            _ => true,
        };
        let is_non_uniform = is_non_uniform(ed, load);
        (order.position(load).is_some()
            && address.path.iter().chain([&address.root]).all(is_at_hand))
        .then_some(Self { address, start, whole, is_non_uniform })
    }

    fn root(&self) -> Ref {
        self.address.root
    }

    /// Whether it still holds what was copied when each of the loads runs.
    pub fn outlasts(
        &self,
        ed: &Editor,
        cx: &Context,
        order: &Order,
        variables: &HashMap<Local, Accesses>,
        loads: &[Local],
    ) -> bool {
        let local = self.root().local().and_then(|root| variables.get(&root));
        let has_ended = |&store: &Local| order.dominates(ed, store, self.start);
        match Region::of(ed, cx.features, self.root()) {
            Region::ReadOnly => true,
            Region::Unknown => false,
            // A kernel's loops need not be marked.
            _ if !cx.features.is_shader() => {
                local.is_some_and(|it| it.stores.iter().all(has_ended))
            }
            _ => order.span(ed, self.start, loads).is_some_and(|span| {
                let is_outside =
                    |&it: &Local| order.position(it).is_some_and(|at| !span.contains(&at));
                match local {
                    Some(accesses) => accesses.stores.iter().all(is_outside),
                    None => !order.may_write(ed, cx, &span, self.root()),
                }
            }),
        }
    }

    /// How a load of the copy would read the original instead, if it can.
    pub fn plan(
        &self,
        ed: &Editor,
        cx: &Context,
        divergence: &mut Divergence,
        load: Local,
    ) -> Option<Read> {
        let (mut address, inherited) = (self.address.clone(), self.address.path.len());
        address.path.extend(Address::of(ed, ed.arg(load, 0)).path);
        let part = |ty, &index: &Ref| {
            let literal = ed.index_value(index);
            (literal.is_some() || ed.op(ty) != Op::TypeStruct)
                .then(|| ed.part_type(ty, literal.unwrap_or(0)))
        };
        let ty = address.path.iter().try_fold(ed.pointee(ed.type_of(self.root())), part)?;

        // The original's indices were uniform where it was copied, unless they are marked. The
        // load's own had to be so only if they pick a handle.
        let class = ed.storage_class(ed.type_of(self.root()))?;
        let (copied, read) = ed.block_of(self.start).zip(ed.block_of(load))?;
        let may_inherit = (self.is_non_uniform && class != StorageClass::PushConstant)
            || cx.constructs(ed).stays_inside(ed, &cx.cfg(ed), copied, read);
        let stays_uniform = |(position, index): (usize, &Ref)| {
            ed.is_handle(ty)
                || (position < inherited && may_inherit)
                || index.local().is_none_or(|index| divergence.is_uniform(ed, cx, index))
        };
        // The original may have a layout that the copy's type lacks.
        let can_convert =
            || cx.features.version >= Version::v1(4) && ed.logically_matches(ty, ed.type_of(load));
        let can_read = address.uniform_indices(ed).iter().enumerate().all(stays_uniform)
            && address.path.len() <= MAX_INDEXES
            && (ty == ed.type_of(load) || can_convert());
        let operands = match self.whole {
            Some((whole, depth)) => operands_of_part(ed, whole, &address.path[depth..])?,
            None if class == StorageClass::PhysicalStorageBuffer => return None,
            None => MemoryOperands::new(),
        };
        let is_non_uniform = self.is_non_uniform || (ed.is_handle(ty) && is_non_uniform(ed, load));
        can_read.then_some(Read { load, ty, class, address, operands, is_non_uniform })
    }
}

/// A load of the copy, as it will read the original.
pub struct Read {
    load: Local,
    ty: Type,
    class: StorageClass,
    address: Address,
    operands: MemoryOperands,
    is_non_uniform: bool,
}

impl Read {
    pub fn root(&self) -> Ref {
        self.address.root
    }

    pub fn make(&self, ed: &mut Editor) {
        let &Self { load, ty, .. } = self;
        let args: SmallVec<[Ref; 8]> =
            [self.address.root].into_iter().chain(self.address.path.iter().copied()).collect();
        let mark = if self.is_non_uniform { Traits::NON_UNIFORM } else { Traits::empty() };
        let chain = Draft::new(Op::AccessChain, ed.pointer_type(self.class, ty), &args);
        let pointer = [ed.insert_before(load, chain.decorated(Decorations::marks(mark))).into()];
        let read = Draft::new(Op::Load, ty, &pointer).literals(&self.operands);
        if ty != ed.type_of(load) {
            let (original, copy_type) = (ed.insert_before(load, read), ed.type_of(load));
            ed.rewrite(load, Draft::new(Op::CopyLogical, copy_type, &[original.into()]));
        } else if self.is_non_uniform && ed.is_handle(ty) {
            let marks = Decorations::marks(ed.traits(load) | mark);
            ed.rewrite(load, read.decorated(marks));
        } else {
            let own = ed.local(load).decorations;
            ed.rewrite(load, read.decorated(own));
        }
    }
}

fn earlier(order: &Order, a: Local, b: Local) -> Local {
    std::cmp::min_by_key(a, b, |&inst| order.position(inst))
}

/// Constant indices may differ in type.
fn are_same(ed: &Editor, a: &[Ref], b: &[Ref]) -> bool {
    let key = |&index: &Ref| ed.index_value(index).ok_or(index);
    a.iter().map(key).eq(b.iter().map(key))
}

/// The value that this one is a part of, and the way to that part.
fn as_extract(ed: &Editor, value: Ref, steps: u32) -> (Ref, Path) {
    let it = ed.inst(value);
    if steps == 0 || !matches!(it.op, Op::CopyObject | Op::CopyLogical | Op::CompositeExtract) {
        return (value, Path::new());
    }
    let (whole, mut path) = as_extract(ed, it.arg(0), steps - 1);
    path.extend_from_slice(it.literals());
    (whole, path)
}

/// The same, but for its layout. What an extract takes from is not looked into, since each of the
/// other parts would have it looked into again.
fn as_part(ed: &Editor, value: Ref, steps: u32) -> (Ref, Path) {
    let it = ed.inst(value);
    let inner = |arg| as_part(ed, arg, steps - 1);
    let found = match it.op {
        _ if steps == 0 => None,
        Op::CopyObject | Op::CopyLogical => Some(inner(it.arg(0))),
        Op::CompositeExtract => Some(as_extract(ed, value, steps)),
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
