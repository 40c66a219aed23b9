//! Merges functions that are the same but for their ids and debug information.
//!
//! Callees are merged before their callers are compared, so whole call trees merge at once. Entry
//! points, exported functions and whatever a global names keep their own bodies.
//!
//! A merged body runs for several source functions, so it no longer shows any one's variables.

use crate::analysis::CallGraph;
use crate::grammar::{Op, debug};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Function, FunctionView, Local, Module, Ref, View};
use crate::passes::{ModuleContext, PassId};

pub fn merge_functions(module: &mut Module, cx: &ModuleContext) {
    let graph = CallGraph::of(module);
    let mut is_root = vec![false; module.functions.len()];
    graph.roots().for_each(|root| is_root[root] = true);
    let mut first_with_body = HashMap::default();
    let mut replacements = HashMap::default();
    for index in graph.postorder() {
        redirect_calls(module.functions.get_mut(index), &replacements);
        let f = module.view(index);
        if f.has_body() && !is_root[index] {
            let own = Ref::from(f.declaration());
            let first = *first_with_body.entry(spell_out(f)).or_insert(own);
            replacements.extend((first != own).then_some((own, first)));
        }
    }
    if replacements.is_empty() {
        return;
    }
    let shared: HashSet<Ref> = replacements.into_values().collect();
    let functions = module.functions.iter_mut();
    functions.filter(|f| shared.contains(&f.declaration().into())).for_each(forget_variables);
    cx.run(module, PassId::DeadFunctions);
}

fn forget_variables(f: &mut Function) {
    let shows_variable = |&debug_inst: &Local| {
        matches!(f.local(debug_inst).debug_kind(), Some(debug::VALUE | debug::DECLARE))
    };
    let debug_insts: Vec<Local> = f.debug_insts().filter(shows_variable).collect();
    debug_insts.into_iter().for_each(|debug_inst| f.remove(debug_inst));
}

fn redirect_calls(f: &mut Function, replacements: &HashMap<Ref, Ref>) {
    let calls = f.locals().filter(|&inst| f.local(inst).op == Op::FunctionCall);
    let moved = calls.filter_map(|call| Some((call, *replacements.get(&f.local(call).arg(0))?)));
    moved
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|(call, replacement)| f.set_arg(call, 0, replacement));
}

/// Words that two functions share if and only if they are the same.
fn spell_out(f: FunctionView) -> Vec<u32> {
    let blocks = f.output_order();
    let code = blocks.iter().flat_map(|&block| f.insts(block));
    let insts: Vec<_> = f.parameters().iter().copied().chain(f.variables()).chain(code).collect();
    let (mut local_places, mut block_places) = (f.local_table(0), f.block_table(0));
    insts.iter().zip(0..).for_each(|(&inst, place)| local_places[inst] = place);
    blocks.iter().zip(insts.len() as u32..).for_each(|(&it, place)| block_places[it] = place);
    // A place is below the tag bits, so it never reads as a global.
    let spell = |value: Ref| match (value.local(), value.block()) {
        (Some(local), _) => local_places[local],
        (_, Some(block)) => block_places[block],
        _ => value.bits(),
    };

    let mut words = vec![insts.len() as u32];
    for value in [f.declaration().into()].into_iter().chain(insts.into_iter().map(Ref::from)) {
        let it = f.draft(value);
        let lengths = [it.args.len() as u32, it.literals.len() as u32];
        words.extend([it.op as u32, it.ty.bits(), it.decorations.bits()].iter().chain(&lengths));
        words.extend(it.args.iter().map(|&arg| spell(arg)));
        words.extend(it.literals);
    }
    for (block, merge) in blocks.iter().filter_map(|&block| Some((block, f.merge(block)?))) {
        let continue_target = merge.continue_target.map_or(Ref::NONE, Ref::from);
        words.extend([block.into(), merge.block.into(), continue_target].map(spell));
        words.push(merge.control);
        words.extend(f.merge_parameters(merge));
    }
    words
}
