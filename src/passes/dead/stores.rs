//! Removes stores that are overwritten before anything can read them.

use bumpalo::collections::Vec as BumpVec;

use crate::analysis::{Footprint, Overlap, Region, root_of};
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Effect, Op, is_plain_access};
use crate::hash::HashSet;
use crate::ir::{Block, Editor, Local, Ref, View};
use crate::passes::Context;

/// How many unread stores are remembered at a time.
const MOST_PENDING: usize = 32;

pub fn remove_dead_stores(ed: &mut Editor, cx: &Context) {
    let mut unread = Vec::new();
    let mut store_counts = ed.block_table(0u32);
    let mut output_stores = 0;
    for store in ed.locals_where(|head| head.op == Op::Store) {
        ed.block_of(store).into_iter().for_each(|block| store_counts[block] += 1);
        output_stores += usize::from(is_output(ed, ed.arg(store, 0)));
    }
    for &block in cx.cfg(ed).snapshot().order().iter().filter(|&&block| store_counts[block] > 1) {
        unread.clear();
        overwritten_in_block(ed, cx, block, &mut unread);
    }
    if output_stores > 1 {
        overwritten_outputs(ed, cx);
    }
}

fn is_output(ed: &Editor, pointer: Ref) -> bool {
    ed.storage_class(ed.type_of(pointer)) == Some(StorageClass::Output)
}

/// An earlier store and where it went. The root stands for the region if that is one variable.
struct Unread {
    store: Local,
    footprint: Footprint,
    region: Region,
}

fn overwritten_in_block(ed: &mut Editor, cx: &Context, block: Block, unread: &mut Vec<Unread>) {
    let mut cursor = ed.cursor(block);
    while let Some(inst) = cursor.next(ed) {
        if ed.local_head(inst).effect < Effect::Reads {
            continue;
        }
        let it = ed.local(inst);
        let is_store = it.op == Op::Store
            && it.effect == Effect::Writes
            && it.literal(0).is_none_or(is_plain_access);
        if unread.is_empty() && !is_store {
            continue;
        }
        if !is_store && it.effect != Effect::Reads {
            unread.clear();
            continue;
        }
        let footprint = Footprint::of(ed, it.arg(0));
        let root = footprint.address.root;
        let region = Region::of(ed, cx.features, root);
        let overlap = |earlier: &Unread| match region {
            Region::Unknown => Overlap::Possible,
            _ if region != earlier.region
                || (region == Region::Variable && root != earlier.footprint.address.root) =>
            {
                Overlap::None
            }
            _ => footprint.overlap(&earlier.footprint),
        };
        if !is_store {
            unread.retain(|earlier| overlap(earlier) == Overlap::None);
        } else if region != Region::Unknown {
            unread.retain(|earlier| {
                let is_dead = matches!(overlap(earlier), Overlap::Same | Overlap::Contains);
                (is_dead && cx.may_rewrite()).then(|| ed.remove(earlier.store)).is_none()
            });
            if unread.len() == MOST_PENDING {
                unread.remove(0);
            }
            unread.push(Unread { store: inst, footprint, region });
        }
    }
}

/// An output that the function never reads is seen only at its end. So a store that every return
/// comes after makes the earlier ones dead, in whatever blocks they are.
fn overwritten_outputs(ed: &mut Editor, cx: &Context) {
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed).snapshot());

    let mut stores = BumpVec::new_in(cx.scratch);
    let mut read = HashSet::default();
    let mut returns = BumpVec::new_in(cx.scratch);
    for &block in cfg.order() {
        for inst in ed.insts(block).filter(|&inst| ed.local_head(inst).effect >= Effect::Reads) {
            let it = ed.local(inst);
            match it.op {
                Op::Store if is_output(ed, it.arg(0)) => stores.push((block, inst)),
                Op::Load if is_output(ed, it.arg(0)) => drop(read.insert(root_of(ed, it.arg(0)))),
                Op::Store | Op::Load => {}
                op if op.is_return() => returns.push(block),
                _ if matches!(it.effect, Effect::Anything | Effect::Writes) => return,
                _ => {}
            }
        }
    }
    let is_tracked = |ed: &Editor, root| Region::of(ed, cx.features, root) == Region::Variable;
    if returns.len() != 1
        || !cx.features.is_shader()
        || !read.iter().all(|&root| is_tracked(ed, root))
    {
        return;
    }
    let dominators = cx.dominators(ed).snapshot();
    let mut overwritten = HashSet::default();
    for &(block, store) in stores.iter().rev() {
        let pointer = ed.arg(store, 0);
        let root = root_of(ed, pointer);
        if read.contains(&root) || !is_tracked(ed, root) || ed.local(store).effect != Effect::Writes
        {
            continue;
        }
        let is_in_loop = ed.is_loop_header(block) || constructs.nesting(block).inner_loop.is_some();
        let is_fixed = ed.block_of(pointer).is_none()
            || ed.args(pointer).iter().all(|arg| arg.global().is_some());
        if (overwritten.contains(&pointer) || overwritten.contains(&root)) && cx.may_rewrite() {
            ed.remove(store);
        } else if is_fixed && !is_in_loop && dominators.dominates(block, returns[0]) {
            overwritten.insert(pointer);
        }
    }
}
