//! Which values are dynamically uniform, and which instructions need some to be.
//!
//! An index into descriptors or push constants must be the same for all the invocations that use it
//! together. That can hold in each arm of a branch, or on each trip of a loop, and fail in the code
//! around. So such an instruction may move to where other invocations run it together only if the
//! index is uniform everywhere.
//!
//! The analysis spreads divergence forwards from what differs by invocation: to the users of a value,
//! and from a branch to the phis where its paths meet. A loop that invocations leave on different
//! trips makes its header's phis divergent too, so an answer holds after the loop as well as in it.

use smallvec::SmallVec;

use super::{Address, Cfg, Constructs, Features, Lists, Region, Users, root_of};
use crate::grammar::spirv::{BuiltIn, Decoration, StorageClass};
use crate::grammar::{Effect, Op};
use crate::ir::{Block, Editor, Local, Ref, Table, Traits, View};

/// The values that must be uniform where the instruction runs, and that are not so by nature.
pub fn uniform_operands(view: &impl View, inst: Local) -> SmallVec<[Local; 2]> {
    let mut operands = SmallVec::new();
    if view.traits(inst).contains(Traits::UNIFORM) {
        operands.push(inst);
    }
    let own_pointer = view.op(inst).is_access_chain().then_some(inst);
    let args = view.inst(inst).resolved_args().filter_map(Ref::local);
    for operand in args.chain(own_pointer) {
        let ty = view.type_of(operand);
        let is_excused = view.traits(operand).contains(Traits::NON_UNIFORM);
        match view.storage_class(ty) {
            Some(StorageClass::PushConstant) => {}
            _ if is_excused => continue,
            Some(
                StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer,
            ) => {}
            _ => {
                operands.extend(view.is_handle(ty).then_some(operand));
                continue;
            }
        }
        let address = Address::of(view, operand.into());
        let indices = address.uniform_indices(view).iter().chain([&address.root]);
        operands.extend(indices.filter_map(|index| index.local()));
    }
    operands
}

#[derive(Debug, PartialEq, Eq)]
pub struct Uniformity {
    is_uniform: Table<Local, bool>,
}

impl Uniformity {
    pub fn of(
        ed: &Editor,
        features: &Features,
        cfg: &Cfg,
        constructs: &Constructs,
        users: &Users,
    ) -> Self {
        // Without structured control flow, it is not known where paths meet again.
        let is_uniform = ed.local_table(features.is_shader());
        let mut spread = Spread::new(ed, cfg, constructs, is_uniform);
        for inst in ed.locals().filter(|&inst| is_source_of_divergence(ed, features, inst)) {
            spread.diverge(inst);
        }
        while let Some(inst) = spread.pending.pop() {
            users.of_value(inst).iter().for_each(|&user| spread.diverge(user));
            if let Some(block) = ed.block_of(inst).filter(|_| ed.op(inst).is_branch()) {
                spread.split(block);
            }
        }
        Self { is_uniform: spread.is_uniform }
    }

    /// Whether the value is the same in all invocations that compute it. For a terminator, whether
    /// they all take the same edge. An instruction that is newer than the analysis is not known to
    /// be uniform.
    pub fn is_uniform(&self, value: Local) -> bool {
        self.is_uniform.get(value) == Some(&true)
    }
}

/// What the analysis would say of a value, if a short walk over its operands can tell. It cannot
/// tell of a phi, which also depends on control flow.
pub fn uniformity_by_operands(ed: &Editor, features: &Features, value: Local) -> Option<bool> {
    const MOST_STEPS: usize = 32;
    let (mut pending, mut is_certain) = (SmallVec::<[Local; 8]>::from_elem(value, 1), true);
    for _ in 0..MOST_STEPS {
        match pending.pop() {
            None => return is_certain.then_some(features.is_shader()),
            Some(inst) if is_source_of_divergence(ed, features, inst) => return Some(false),
            Some(inst) if ed.op(inst) == Op::Phi => is_certain = false,
            Some(inst) => pending.extend(ed.local(inst).resolved_args().filter_map(Ref::local)),
        }
    }
    None
}

/// Whether the result may differ by invocation although the local operands do not.
fn is_source_of_divergence(ed: &Editor, features: &Features, inst: Local) -> bool {
    let it = ed.local(inst);
    match it.effect {
        Effect::Pure => it.op == Op::Undef || it.resolved_args().any(|arg| ed.is_undef(arg)),
        Effect::Reads => !reads_uniform_memory(ed, features, it.arg(0)),
        Effect::Terminator => false,
        _ => true,
    }
}

fn reads_uniform_memory(ed: &Editor, features: &Features, pointer: Ref) -> bool {
    let root = root_of(ed, pointer);
    let is_shared = match ed.storage_class(ed.type_of(root)) {
        Some(
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant,
        ) => true,
        Some(StorageClass::Input) => {
            let built_in = ed.decoration(root, Decoration::BuiltIn);
            let built_in = built_in.and_then(|words| BuiltIn::from_u32(*words.first()?));
            matches!(built_in, Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups))
        }
        _ => false,
    };
    is_shared && Region::of(ed, features, root) == Region::ReadOnly
}

struct Spread<'a> {
    ed: &'a Editor<'a>,
    constructs: &'a Constructs,
    is_uniform: Table<Local, bool>,
    pending: Vec<Local>,
    /// For each header, whether invocations may diverge somewhere in its construct.
    is_split: Table<Block, bool>,
    /// For each header, whether a path leaves its construct other than through its merge.
    has_escape: Table<Block, bool>,
    /// For each header, the blocks where the paths through its construct meet.
    joins: Lists<Block>,
}

impl<'a> Spread<'a> {
    fn new(
        ed: &'a Editor<'a>,
        cfg: &Cfg,
        constructs: &'a Constructs,
        is_uniform: Table<Local, bool>,
    ) -> Self {
        let (mut joins, mut has_escape) = (Vec::new(), ed.block_table(false));
        // For each header, the depth of the outermost construct that a path from inside it leaves for.
        let mut outermost = ed.block_table(u32::MAX);
        let depth = |block| constructs.nesting(block).depth;
        for &block in cfg.order().iter().rev() {
            let roles = [constructs.merge_of(block), constructs.continue_of(block)];
            let own_loop = ed.is_loop_header(block).then_some(block);
            let fall_through = constructs.parent(block).filter(|_| !constructs.is_named(block));
            let owners =
                roles.into_iter().chain([own_loop, fall_through.filter(|_| own_loop.is_none())]);
            joins.extend(owners.flatten().map(|header| (header.number(), block)));

            let left_for = cfg.successors(block).iter().flat_map(|&(target, _)| {
                [constructs.merge_of(target), constructs.continue_of(target)].into_iter().flatten()
            });
            outermost[block] = left_for.map(depth).fold(outermost[block], u32::min);
            has_escape[block] = outermost[block] < depth(block);
            if let Some(parent) = constructs.parent(block) {
                outermost[parent] = outermost[parent].min(outermost[block]);
            }
        }
        let (is_split, joins) = (ed.block_table(false), Lists::group(&joins));
        Self { ed, constructs, is_uniform, pending: Vec::new(), is_split, has_escape, joins }
    }

    fn diverge(&mut self, inst: Local) {
        if std::mem::take(&mut self.is_uniform[inst]) {
            self.pending.push(inst);
        }
    }

    /// Records that invocations may diverge at the end of the block.
    fn split(&mut self, block: Block) {
        let (ed, constructs) = (self.ed, self.constructs);
        let mut next =
            if ed.merge(block).is_some() { Some(block) } else { constructs.parent(block) };
        while let Some(header) = next.filter(|&header| !self.is_split[header]) {
            self.is_split[header] = true;
            for index in 0..self.joins.get(header.number()).len() {
                let join = self.joins.get(header.number())[index];
                ed.phis(join).for_each(|phi| self.diverge(phi));
            }
            next = constructs.parent(header).filter(|_| self.has_escape[header]);
        }
    }
}
