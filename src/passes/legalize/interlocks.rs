//! Leaves an entry point with one critical section.
//!
//! A front end brackets each access to a rasterizer-ordered view, but an invocation must begin and
//! end its interlock exactly once. A wider section orders no less, so the one that is left runs from
//! the last place that every invocation passes before the first marker to the first such place after
//! the last.

use crate::analysis::CallGraph;
use crate::grammar::Op;
use crate::ir::{Block, Draft, Editor, Function, Local, Module, View};
use crate::passes::{Context, ModuleContext, PassId, control};

pub fn is_marker(op: Op) -> bool {
    matches!(op, Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)
}

/// Does nothing while a marker is in a function that is called, whose callers it cannot see.
pub fn place_interlocks(module: &mut Module, cx: &ModuleContext) {
    let has_markers = |f: &Function| f.locals().any(|inst| is_marker(f.local(inst).op));
    let marked: Vec<bool> = module.functions.iter().map(has_markers).collect();
    if !marked.contains(&true) {
        return;
    }
    let graph = CallGraph::of(module);
    if !graph.postorder().flat_map(|caller| graph.callees(caller)).any(|callee| marked[callee]) {
        graph.postorder().filter(|&f| marked[f]).for_each(|f| cx.edit(module, f, place_section));
    }
}

fn place_section(ed: &mut Editor, cx: &Context) {
    cx.run(ed, PassId::MergeReturn);
    if !control::has_one_exit(ed, cx) {
        return;
    }
    control::remove_unreachable(ed, cx);
    let (cfg, constructs) = (cx.cfg(ed), cx.constructs(ed));
    let code = cfg.order().iter().flat_map(|&block| ed.insts(block));
    let markers: Vec<Local> = code.filter(|&inst| is_marker(ed.op(inst))).collect();
    let (Some(&first), Some(&last)) = (markers.first(), markers.last()) else { return };
    let runs_once = |&block: &Block| {
        cfg.is_reachable(block) && constructs.parent(block).is_none() && !ed.is_loop_header(block)
    };
    let spine: Vec<Block> = cfg.order().iter().copied().filter(runs_once).collect();
    let rank = |marker| ed.block_of(marker).map_or(0, |block| cfg.rank(block));
    let begin = spine.iter().rfind(|&&block| cfg.rank(block) <= rank(first));
    let begin = begin.map(|&b| if cfg.rank(b) == rank(first) { first } else { ed.terminator(b) });
    let end = spine.iter().find(|&&block| cfg.rank(block) >= rank(last));
    let end = end.map(|&b| if cfg.rank(b) == rank(last) { last } else { ed.after_phis(b) });

    let mut kept = Vec::new();
    for (op, anchor) in
        [(Op::BeginInvocationInterlockEXT, begin), (Op::EndInvocationInterlockEXT, end)]
    {
        kept.extend(anchor.map(|anchor| match ed.op(anchor) == op {
            true => anchor,
            false => ed.insert_before(anchor, Draft::untyped(op, &[])),
        }));
    }
    markers
        .into_iter()
        .filter(|marker| !kept.contains(marker))
        .for_each(|marker| ed.remove(marker));
}
