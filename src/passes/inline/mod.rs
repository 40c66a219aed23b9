//! Inlining.
//!
//! Each function that stays is built afresh, by copying its body and, at every call, the callee's in
//! turn. No block is ever split and no instruction is copied twice, so the cost follows the size of
//! the result. A callee first gets one exit, where the caller's code goes on.
//!
//! A call stays if the callee is `DontInline` or recursive, if it could end the invocation and the
//! call is in a continue construct, or if it would pass a growth limit.

mod copier;
mod deferred;
mod scopes;
mod survey;

use survey::{Survey, allows_inlining};

use super::simplify::{Work, simplify};
use super::{ModuleContext, ssa};
use crate::analysis::CallGraph;
use crate::ir::{Editor, Function, Global, Module};

/// Inlining adds at most this many instructions, plus `GROWTH_FACTOR` times the module's code.
pub const GROWTH_ALLOWANCE: usize = 1 << 19;
pub const GROWTH_FACTOR: usize = 16;
pub const MOST_CALL_DEPTH: u32 = 128;

/// Which of the calls that can be inlined are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    /// A callee's costly calls stay if they are under a branch.
    OneStage,
}

pub fn inline_all(module: &mut Module, cx: &ModuleContext) {
    inline_chosen(module, cx, |_, _| true);
}

/// Inlines every call of the functions that `is_chosen` picks by their index.
pub fn inline_chosen(
    module: &mut Module,
    cx: &ModuleContext,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    if module.functions.len() > 1 {
        let survey = Survey::of(module, cx, is_chosen);
        inline_surveyed(module, cx, &survey, &mut room_in(module));
    }
}

/// As `inline_all`, but where the code would multiply, branches get a chance to fold before the
/// calls under them are copied. In layered material shaders most of those calls never run. The
/// functions that nothing names any more are removed.
pub fn inline_in_stages(module: &mut Module, cx: &ModuleContext) {
    const MOST_STAGES: usize = 4;
    if module.functions.len() < 2 {
        return;
    }
    let can_fold = !["ssa-rewrite", "simplify"].iter().any(|pass| cx.settings.is_disabled(pass));
    // Only a shader's loops are sure to be marked as such.
    let defers_variables = can_fold && cx.features(module).is_shader();
    let survey_of =
        |module: &mut Module| Survey { defers_variables, ..Survey::of(module, cx, |_, _| true) };
    let (mut survey, mut room) = (survey_of(module), room_in(module));
    for _ in 0..if can_fold { MOST_STAGES } else { 0 } {
        let mut roots: Vec<usize> = survey.graph.roots().collect();
        roots.sort_unstable();
        roots.dedup();
        roots.retain(|&root| survey.summaries[root].is_worth_a_stage());
        let stage = |&root: &usize| {
            Some((root, rebuild(module, cx, &survey, root, Reach::OneStage, &mut room).0?))
        };
        let rebuilt: Vec<(usize, Function)> = roots.iter().filter_map(stage).collect();
        if rebuilt.is_empty() {
            break;
        }
        for (root, function) in rebuilt {
            module.functions[root] = function;
            cx.edit(module, root, |ed, cx| {
                ssa::promote_variables(ed, cx);
                ed.resolve_uses();
                simplify(ed, cx, Work::all());
            });
        }
        survey = survey_of(module);
    }
    let mut is_named = inline_surveyed(module, cx, &survey, &mut room).into_iter();
    if !cx.settings.is_disabled("eliminate-dead-functions") {
        module.retain_functions(|_| is_named.next() == Some(true));
    }
}

/// The functions that it does not pay to clean before inlining: the entry points, and those that
/// are copied once or never. In a large module, all callees are better cleaned while they still fit
/// the cache and can go to different threads.
pub fn cleaned_later(module: &Module) -> Vec<Global> {
    const LARGE: usize = 12_000;
    let mut later: Vec<Global> = module.entry_functions().collect();
    if module.functions.len() > 1 && module.code_size() < LARGE {
        let graph = CallGraph::of(module);
        let mut copies = vec![0u32; module.functions.len()];
        let mut pays = vec![false; copies.len()];
        graph.roots().for_each(|root| copies[root] = 1);
        for caller in graph.postorder().rev() {
            let stays = !allows_inlining(module, caller);
            let bodies = if stays { 1 } else { copies[caller] };
            pays[caller] = stays || bodies > 1;
            for callee in graph.callees(caller) {
                copies[callee] = copies[callee].saturating_add(bodies);
            }
        }
        let others = module.functions.iter().zip(pays).filter(|&(_, pays)| !pays);
        later.extend(others.map(|(function, _)| function.declaration()));
    }
    later
}

fn room_in(module: &Module) -> usize {
    GROWTH_ALLOWANCE + GROWTH_FACTOR * module.code_size()
}

/// Rebuilds the roots and the functions that they still name, and tells which those are.
fn inline_surveyed(
    module: &mut Module,
    cx: &ModuleContext,
    survey: &Survey,
    room: &mut usize,
) -> Vec<bool> {
    let Survey { graph, summaries, .. } = survey;
    let mut is_queued = vec![false; summaries.len()];
    let mut queue: Vec<usize> = graph.roots().collect();
    let mut rebuilt = Vec::new();
    while let Some(index) = queue.pop() {
        if std::mem::replace(&mut is_queued[index], true) {
            continue;
        }
        if graph.callees(index).any(|callee| summaries[callee].is_inlinable) {
            let (function, still_named) = rebuild(module, cx, survey, index, Reach::All, room);
            queue.extend(still_named);
            rebuilt.extend(function.map(|function| (index, function)));
        } else {
            queue.extend(graph.callees(index));
        }
    }
    let mut is_rebuilt = vec![false; summaries.len()];
    for (index, function) in rebuilt {
        (module.functions[index], is_rebuilt[index]) = (function, true);
    }
    // A variable that was made only for a note must not pass for a use of the calls that stay.
    if survey.defers_variables && is_queued.iter().filter(|&&stays| stays).count() > 1 {
        cx.edit_side_by_side(module, |index, ed, cx| {
            if is_rebuilt[index] {
                ssa::promote_variables(ed, cx);
            }
        });
    }
    is_queued
}

/// The function's new body, unless nothing was inlined, and the functions that it still names.
fn rebuild(
    module: &mut Module,
    cx: &ModuleContext,
    survey: &Survey,
    index: usize,
    reach: Reach,
    room: &mut usize,
) -> (Option<Function>, Vec<usize>) {
    let (old, summary) = (&module.functions[index], &survey.summaries[index]);
    let size = if reach == Reach::All { summary.size } else { summary.size_after_a_stage };
    let mut function = old.successor(size.min(*room + old.size()));
    let mut ed = Editor::new(&mut function, &module.globals);
    let outcome = copier::copy_with_callees(&mut ed, module, survey, index, reach, room);
    let pool = ed.finish();
    if outcome.ran_out_of_room && reach == Reach::All {
        let limit = "inlining would make too much code, so some calls stay";
        cx.limits_reached.borrow_mut().push(limit.to_owned());
    }
    if outcome.inlined_any {
        module.globals.adopt(pool, &mut function);
    }
    (outcome.inlined_any.then_some(function), outcome.still_named)
}
