//! Divides variables into the parts that are accessed separately, and lists every access.

use smallvec::SmallVec;

use crate::grammar::spirv::Decoration;
use crate::grammar::{Effect, Op, debug};
use crate::hash::HashMap;
use crate::ir::{Block, Draft, Editor, Local, OperandTable, Ref, Traits, Type, View};
use crate::passes::Context;
use crate::passes::resources::is_opaque;

pub type PartId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Becomes an SSA value.
    Promoted,
    /// Lives on as its children.
    Split,
    /// Stays in memory.
    Pinned(Pin),
    /// Is within this pinned part.
    Inside(PartId),
}

impl Fate {
    pub fn is_pinned(self) -> bool {
        matches!(self, Self::Pinned(_))
    }
}

/// Why a part stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    /// The index is not a constant that is known to be in bounds.
    Index {
        chain: Local,
        index: Ref,
    },
    /// This instruction takes a pointer into the variable, which cannot be followed from there.
    Escapes(Local),
    AccessedAsWritten,
    Untyped,
    RayQuery,
    NestedTooDeep,
    /// It is also loaded or stored as a whole, and splitting those accesses would take too much code.
    TooManyParts,
    TooManyPhis,
    /// It needs a phi, and there can be none of its type.
    NoPhi,
    /// The run has made all the rewrites that it may.
    Stopped,
}

pub struct Part {
    pub ty: Type,
    pub variable: Local,
    /// The part that holds it, and its index there.
    pub parent: Option<(PartId, u32)>,
    pub depth: u32,
    pub fate: Fate,
    /// Sorted by index. Complete if the part is ever loaded or stored as a whole.
    pub children: SmallVec<[PartId; 4]>,
    whole_loads: u32,
    whole_stores: u32,
}

/// Where a pointer leads.
#[derive(Clone, Copy)]
pub struct Target {
    pub part: PartId,
    /// The index of one lane of the part, or `Ref::NONE`.
    pub lane: Ref,
}

impl Target {
    const NOWHERE: Self = Self { part: PartId::MAX, lane: Ref::NONE };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Load,
    Store,
    Chain,
    Declare,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub inst: Local,
    pub block: Block,
    pub target: Target,
    pub kind: Use,
}

pub struct Parts {
    /// Parents come before their children. The first `variable_count` are whole variables.
    pub all: Vec<Part>,
    pub variable_count: usize,
    /// In the dominator tree's preorder.
    pub accesses: Vec<Access>,
    targets: OperandTable<Local, Target>,
    by_index: HashMap<(PartId, u32), PartId>,
}

impl Parts {
    pub fn find(ed: &mut Editor, cx: &Context, variables: &[Local], limit: u32) -> Self {
        let mut parts = Self {
            all: Vec::with_capacity(2 * variables.len()),
            variable_count: variables.len(),
            accesses: Vec::with_capacity(ed.size() / 2),
            targets: ed.operand_table(Target::NOWHERE),
            by_index: HashMap::default(),
        };
        for &variable in variables {
            let part = parts.add(ed.pointee(ed.type_of(variable)), variable, None);
            parts.targets[variable] = Target { part, lane: Ref::NONE };
            parts.all[part as usize].whole_stores = u32::from(!ed.args(variable).is_empty());
            if ed.op(variable) != Op::Variable {
                parts.pin(part, Pin::Untyped);
            } else if is_accessed_as_written(ed, variable) {
                parts.pin(part, Pin::AccessedAsWritten);
            }
        }
        let mut phis = Vec::new();
        for &block in cx.dominators(ed).snapshot().preorder() {
            let mut cursor = ed.cursor_with_debug(block);
            while let Some(inst) = cursor.next(ed) {
                let it = ed.local(inst);
                let pointers = parts.targets.count_args(it, |target| target.part != PartId::MAX);
                if (pointers == 0) & (it.op != Op::Phi) {
                    continue;
                }
                let is_access = (it.effect == Effect::Reads)
                    | ((it.op == Op::Store) & (it.effect == Effect::Writes));
                match (it.op, parts.target(it.arg(0))) {
                    (_, Some(target)) if is_access & (pointers == 1) => {
                        let kind = if it.op == Op::Store { Use::Store } else { Use::Load };
                        parts.enter(Access { inst, block, target, kind });
                    }
                    (Op::Phi, _) => phis.push(inst),
                    (Op::CopyMemory, _) => parts.visit_copy(ed, block, inst),
                    _ => parts.visit(ed, block, inst),
                }
            }
        }
        phis.into_iter().for_each(|phi| parts.escape(phi, ed.args(phi)));
        for variable in &mut parts.all[..variables.len()] {
            if variable.fate == Fate::Promoted && !cx.may_rewrite() {
                variable.fate = Fate::Pinned(Pin::Stopped);
            }
        }
        parts.decide(ed, limit);
        parts
    }

    #[inline]
    pub fn get(&self, part: PartId) -> &Part {
        &self.all[part as usize]
    }

    /// The first reason stands.
    pub fn pin(&mut self, part: PartId, why: Pin) {
        if !self.get(part).fate.is_pinned() {
            self.all[part as usize].fate = Fate::Pinned(why);
        }
    }

    /// Whether the part's variable, or a member that holds the part, is `RelaxedPrecision`.
    pub fn is_relaxed(&self, ed: &Editor, part: PartId) -> bool {
        let parents = std::iter::successors(self.get(part).parent, |&(it, _)| self.get(it).parent);
        let mut members = parents.map(|(parent, index)| (self.get(parent).ty, index));
        ed.traits(self.get(part).variable).contains(Traits::RELAXED)
            || members.any(|(ty, index)| is_relaxed_member(ed, ty, index))
    }

    /// The promoted and pinned parts that make up this one.
    pub fn leaves(&self, part: PartId) -> impl Iterator<Item = PartId> {
        let mut pending = SmallVec::<[PartId; 8]>::from_elem(part, 1);
        std::iter::from_fn(move || {
            loop {
                let part = pending.pop()?;
                if self.get(part).fate != Fate::Split {
                    return Some(part);
                }
                pending.extend(self.get(part).children.iter().rev().copied());
            }
        })
    }

    fn add(&mut self, ty: Type, variable: Local, parent: Option<(PartId, u32)>) -> PartId {
        let depth = parent.map_or(0, |(parent, _)| self.get(parent).depth + 1);
        let (fate, children) = (Fate::Promoted, SmallVec::new());
        self.all.push(Part {
            ty,
            variable,
            parent,
            depth,
            fate,
            children,
            whole_loads: 0,
            whole_stores: 0,
        });
        self.all.len() as PartId - 1
    }

    fn child(&mut self, ed: &Editor, parent: PartId, index: u32) -> PartId {
        if let Some(&child) = self.by_index.get(&(parent, index)) {
            return child;
        }
        let &Part { ty, variable, .. } = self.get(parent);
        let child = self.add(ed.part_type(ty, index), variable, Some((parent, index)));
        self.all[parent as usize].children.push(child);
        self.by_index.insert((parent, index), child);
        child
    }

    #[inline]
    pub fn target(&self, pointer: Ref) -> Option<Target> {
        Some(self.targets[pointer]).filter(|target| target.part != PartId::MAX)
    }

    /// A pointer that goes where it cannot be followed pins its whole variable.
    #[inline]
    fn escape(&mut self, user: Local, args: &[Ref]) {
        for &arg in args {
            if let Some(target) =
                self.target(arg).and_then(|t| self.target(self.get(t.part).variable.into()))
            {
                self.pin(target.part, Pin::Escapes(user));
            }
        }
    }

    #[inline(never)]
    fn visit(&mut self, ed: &Editor, block: Block, inst: Local) {
        let it = ed.inst(inst);
        let (kind, pointer, rest) = match (it.op, it.effect, it.args()) {
            (_, Effect::Reads, [pointer, ..]) => (Use::Load, pointer, &[][..]),
            (Op::Store, Effect::Writes, [pointer, rest @ ..]) => (Use::Store, pointer, rest),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, _, [base, rest @ ..]) => {
                (Use::Chain, base, rest)
            }
            (_, Effect::Debug, [_, _, pointer, ..]) if it.debug_kind() == Some(debug::DECLARE) => {
                (Use::Declare, pointer, &[][..])
            }
            (_, Effect::Debug, _) => return,
            // These touch only the ray query that they point to, so the parts beside it are free.
            (op, _, [query, rest @ ..]) if op.uses_ray_query() => {
                self.target(*query).into_iter().for_each(|it| self.pin(it.part, Pin::RayQuery));
                return self.escape(inst, rest);
            }
            (_, _, args) => return self.escape(inst, args),
        };
        self.escape(inst, rest);
        let Some(mut target) = self.target(*pointer) else { return };
        if kind == Use::Chain {
            target = self.descend(ed, inst, target, rest);
            self.targets[inst] = target;
        }
        self.enter(Access { inst, block, target, kind });
    }

    #[inline]
    fn enter(&mut self, access: Access) {
        let part = &mut self.all[access.target.part as usize];
        part.whole_loads += u32::from(access.kind == Use::Load);
        part.whole_stores += u32::from(access.kind == Use::Store);
        self.accesses.push(access);
    }

    /// A plain copy to or from a variable becomes a load and a store.
    fn visit_copy(&mut self, ed: &mut Editor, block: Block, copy: Local) {
        let (to, from) = (ed.arg(copy, 0), ed.arg(copy, 1));
        let ty = ed.pointee(ed.type_of(from));
        let is_ours = self.target(to).or(self.target(from)).is_some();
        if !is_ours
            || !ed.literals(copy).is_empty()
            || ty.is_none()
            || ty != ed.pointee(ed.type_of(to))
        {
            return self.escape(copy, &[to, from]);
        }
        let load = ed.insert_before(copy, Draft::new(Op::Load, ty, &[from]));
        ed.rewrite(copy, Draft::untyped(Op::Store, &[to, load.into()]));
        self.visit(ed, block, load);
        self.visit(ed, block, copy);
    }

    fn descend(
        &mut self,
        ed: &Editor,
        chain: Local,
        mut target: Target,
        indices: &[Ref],
    ) -> Target {
        const MOST_DEPTH: u32 = 32;
        for &index in indices {
            let &Part { ty, depth, .. } = self.get(target.part);
            let (op, literal, count) = (ed.op(ty), ed.index_value(index), ed.part_count(ty));
            let is_in_bounds = literal.is_some() && literal < count;
            match (op, literal) {
                _ if !target.lane.is_none() || depth == MOST_DEPTH => {
                    self.pin(target.part, Pin::NestedTooDeep)
                }
                (Op::TypeVector, _) if is_in_bounds || !ed.is_constant(index) => {
                    target.lane = index
                }
                (_, Some(_)) if ed.is_cooperative_matrix(ty) => target.lane = index,
                (_, Some(literal)) if is_in_bounds => {
                    target.part = self.child(ed, target.part, literal)
                }
                _ => {
                    // The lane now only says that the pointer is somewhere inside.
                    self.pin(target.part, Pin::Index { chain, index });
                    target.lane = index;
                }
            }
        }
        target
    }

    /// Settles each part's fate, from the variables down.
    fn decide(&mut self, ed: &Editor, limit: u32) {
        // Splitting multiplies whole accesses, so their total is held to a multiple of the code.
        let mut budget = (1 << 16) + 32 * self.accesses.len();
        let mut id = 0;
        while (id as usize) < self.all.len() {
            if let Some((parent, _)) = self.get(id).parent {
                let &Part { fate, whole_loads, whole_stores, .. } = self.get(parent);
                let part = &mut self.all[id as usize];
                part.whole_loads += whole_loads;
                part.whole_stores += whole_stores;
                match fate {
                    Fate::Pinned(_) => part.fate = Fate::Inside(parent),
                    Fate::Inside(_) => part.fate = fate,
                    _ => {}
                }
            }
            if self.get(id).fate == Fate::Promoted && self.wants_splitting(ed, id) {
                let part = self.get(id);
                let count = ed.part_count(part.ty).unwrap_or(0);
                let work = count as usize * (part.whole_loads + part.whole_stores) as usize;
                if work == 0 || (count <= limit && work <= budget) {
                    budget -= work;
                    self.split(ed, id, if work == 0 { 0 } else { count });
                } else if !part.children.is_empty() {
                    self.pin(id, Pin::TooManyParts);
                }
            }
            id += 1;
        }
    }

    /// A struct is split even if only copied, when a phi of it would hide its members.
    fn wants_splitting(&self, ed: &Editor, id: PartId) -> bool {
        let part = self.get(id);
        let is_struct = ed.op(part.ty) == Op::TypeStruct && !ed.args(part.ty).is_empty();
        !part.children.is_empty() || (is_struct && part.whole_stores > 1 && part.depth < 8)
    }

    fn split(&mut self, ed: &Editor, id: PartId, complete_to: u32) {
        for index in 0..complete_to {
            self.child(ed, id, index);
        }
        let mut children = std::mem::take(&mut self.all[id as usize].children);
        children.sort_unstable_by_key(|&child| self.get(child).parent);
        let part = &mut self.all[id as usize];
        (part.fate, part.children) = (Fate::Split, children);
    }
}

pub fn is_relaxed_member(view: &impl View, ty: Type, member: u32) -> bool {
    let mut decorations = view.decorations(ty).iter();
    view.traits(ty).contains(Traits::RELAXED)
        && decorations.any(|it| it.member == Some(member) && it.is(Decoration::RelaxedPrecision))
}

/// Whether the variable or a member of it is `Volatile` or `Coherent`. On a copy of a resource,
/// `Coherent` describes the resource and not the variable, and is ignored.
pub fn is_accessed_as_written(view: &impl View, variable: impl Into<Ref>) -> bool {
    let variable = variable.into();
    let has = |wanted| {
        let is_marked = |value| view.traits(value).contains(wanted);
        view.decoration_sets().all_traits().contains(wanted)
            && (is_marked(variable) || view.holds(view.pointee(view.type_of(variable)), is_marked))
    };
    let is_resource = |ty| is_opaque(view, ty) || view.storage_class(ty).is_some();
    has(Traits::VOLATILE)
        || (has(Traits::COHERENT) && !view.holds(view.pointee(view.type_of(variable)), is_resource))
}
