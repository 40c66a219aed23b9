//! Unrolls the loops whose counters keep the module illegal, which `-O` has left as not worth it.
//!
//! From each value that ought to be constant, a backward slice finds the loops that it depends on.
//! Those marked `Unroll` are unrolled. The others are unrolled only if they are short, are not marked
//! `DontUnroll`, and nothing but counters and constants is in the slice.

use super::arms::Choices;
use super::indices::Arrays;
use super::{holds_resource, is_choice, offsets};
use crate::analysis::Loop;
use crate::grammar::spirv::{LoopControl, StorageClass};
use crate::grammar::{Effect, Op, Version};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::control::{
    Trips, Unrolling, bound_trips, count_trips, has_marked_loop, unroll_chosen,
};
use crate::passes::resources::Path;
use crate::passes::{Context, PassId};

/// The longest loop that is unrolled without a hint, or without an exact count.
const MOST_TRIPS: u32 = 256;
/// How many values one slice looks at.
const MOST_VALUES: usize = 512;

/// `cx` must allow phis of resources, which may have to carry one out of a loop.
pub fn unroll_for_constants(ed: &mut Editor, cx: &Context) {
    let demands: Vec<_> = ed.locals().filter_map(|inst| demand(ed, cx, inst)).collect();
    if !demands.iter().any(|&(_, is_required)| is_required) && !has_marked_loop(ed) {
        return;
    }
    let counted = |of: &Loop| (of.header, (*of, Count::of(ed, cx, of)));
    let loops: Counts = cx.loops(ed).iter().map(counted).collect();
    let mut chosen = HashSet::default();
    for (value, is_required) in demands {
        let slice = Slice::of(ed, cx, &loops, value);
        chosen.extend(slice.headers.into_iter().filter(|header| {
            let (of, count) = &loops[header];
            let hints = LoopControl::from_bits_retain(of.control);
            let is_allowed = *count != Count::Long && !hints.contains(LoopControl::DONT_UNROLL);
            hints.contains(LoopControl::UNROLL) || (is_required && slice.is_exact && is_allowed)
        }));
    }
    cx.run_as(ed, PassId::Unroll, |ed, cx| {
        unroll_chosen(ed, cx, Unrolling::Required(MOST_TRIPS), &chosen)
    });
}

/// The value that the instruction needs constant, and whether Vulkan itself requires that. An index
/// into descriptors need be constant only if their array is split later.
fn demand(ed: &Editor, cx: &Context, inst: Local) -> Option<(Ref, bool)> {
    let is_broadcast =
        matches!(ed.op(inst), Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
    let lane = (is_broadcast && cx.features.version < Version::v1(5)).then(|| ed.arg(inst, 2));
    let required = lane
        .or_else(|| offsets::computed(ed, inst))
        .or_else(|| is_choice(ed, cx.features, inst).then_some(inst.into()))
        .or_else(|| Some(Arrays::Illegal.find(ed, inst)?.selector));
    let welcome = || Some((Arrays::Descriptors.find(ed, inst)?.selector, false));
    required.map(|value| (value, true)).or_else(welcome)
}

#[derive(PartialEq, Eq)]
enum Count {
    /// At most `MOST_TRIPS`.
    Short,
    Long,
    Open,
}

impl Count {
    fn of(ed: &Editor, cx: &Context, of: &Loop) -> Self {
        match count_trips(ed, cx, of, MOST_TRIPS) {
            Some((_, Trips::Exactly(_))) => Self::Short,
            Some((_, Trips::MoreThanAsked)) => Self::Long,
            None => bound_trips(ed, cx, of, MOST_TRIPS).map_or(Self::Open, |_| Self::Short),
        }
    }
}

/// Each loop by its header.
type Counts = HashMap<Block, (Loop, Count)>;

/// What a value depends on.
struct Slice {
    headers: Vec<Block>,
    /// Whether the value is known once those loops are unrolled.
    is_exact: bool,
}

impl Slice {
    fn of(ed: &Editor, cx: &Context, loops: &Counts, value: Ref) -> Self {
        let mut slice = Self { headers: Vec::new(), is_exact: true };
        let (mut pending, mut seen) = (vec![value], HashSet::default());
        for _ in 0..MOST_VALUES {
            let Some(value) = pending.pop() else { return slice };
            let is_resource =
                holds_resource(ed, ed.type_of(value)) && Path::of(ed, value).is_some();
            match value.local() {
                None => slice.is_exact &= !ed.op(value).is_spec_constant(),
                Some(inst) if is_resource || !seen.insert(inst) => {}
                Some(inst) => slice.visit(ed, cx, loops, inst, &mut pending),
            }
        }
        Self { is_exact: false, ..slice }
    }

    fn visit(
        &mut self,
        ed: &Editor,
        cx: &Context,
        loops: &Counts,
        inst: Local,
        pending: &mut Vec<Ref>,
    ) {
        let is_local =
            |pointer| ed.storage_class(ed.type_of(pointer)) == Some(StorageClass::Function);
        let block = ed.block_of(inst).unwrap_or(Block::ENTRY);
        match ed.op(inst) {
            Op::Phi => {
                pending.extend(ed.incoming(inst).map(|(value, _)| value));
                match loops.get(&block) {
                    Some((of, count)) => {
                        self.headers.push(block);
                        if *count == Count::Open {
                            // The loops around it may decide its count.
                            pending.extend(first_test(ed, cx, of));
                        }
                    }
                    None => pending.extend(conditions(ed, cx, block)),
                }
            }
            Op::Variable => pending.extend(stored(ed, cx, inst)),
            Op::Load if is_local(ed.arg(inst, 0)) => pending.push(ed.arg(inst, 0)),
            _ if ed.inst(inst).effect == Effect::Pure => pending.extend(ed.args(inst)),
            _ => self.is_exact = false,
        }
    }
}

fn condition(ed: &Editor, block: Block) -> Option<Ref> {
    let branch = ed.terminator(block);
    matches!(ed.op(branch), Op::BranchConditional | Op::Switch).then(|| ed.arg(branch, 0))
}

fn first_test(ed: &Editor, cx: &Context, of: &Loop) -> Option<Ref> {
    let cfg = cx.cfg(ed);
    let exits = cfg.predecessors(of.merge).iter().copied();
    condition(ed, exits.min_by_key(|&exit| cfg.rank(exit))?)
}

/// The conditions that decide by which edge a block is entered.
fn conditions(ed: &Editor, cx: &Context, join: Block) -> Vec<Ref> {
    let (cfg, dominators) = (cx.cfg(ed), cx.dominators(ed));
    let above = |&from: &Block| {
        std::iter::successors(Some(from), |&block| dominators.parent(block))
            .take_while(|&block| dominators.depth(block) + 1 >= dominators.depth(join))
    };
    let blocks = cfg.predecessors(join).iter().flat_map(above).take(MOST_VALUES);
    blocks.filter_map(|block| condition(ed, block)).collect()
}

/// The pointers and values of the stores into a variable, directly or through one access chain.
fn stored(ed: &Editor, cx: &Context, variable: Local) -> Vec<Ref> {
    let users = cx.users(ed);
    let near = users.of_value(variable).iter().take(MOST_VALUES);
    let chains = near.clone().filter(|&&user| ed.op(user).is_access_chain());
    let accesses = near.chain(chains.flat_map(|&chain| users.of_value(chain)));
    accesses.filter_map(|&access| ed.defined_by::<2>(access, Op::Store)).flatten().collect()
}
