//! Inlining.
//!
//! Each function that stays is built afresh, by copying its body and, at every call, the callee's in
//! turn. No block is ever split and no instruction is copied twice, so the cost follows the size of
//! the result. A callee first gets one exit, where the caller's code goes on.
//!
//! A call stays if the callee is `DontInline`, recursive or weak, if it could end the invocation and
//! the call is in a continue construct, if a parameter is more volatile than its argument, or if the
//! caller would pass one of SPIR-V's limits.
//!
//! Growth is judged for the whole module, before anything is copied. If the result would be too
//! large, only the functions with one call are inlined. Inlining until the budget ran out would
//! leave a larger module with the same problem, which the next run would multiply again.

mod copier;
mod cost;
mod deferred;
mod kept;
mod scopes;
mod survey;

use cost::Cost;
pub use kept::{Kept, KeptCall, kept_calls};
use survey::Survey;
pub use survey::{allows_inlining, is_replaceable};

use super::control::merge_returns_of_any_type;
use super::{Context, ModuleContext, Notice, PassId};
use crate::analysis::CallGraph;
use crate::grammar::limits::MAX_LOCAL_VARIABLES;
use crate::ir::{Editor, Function, Global, Module};
use crate::sort::Sort;

/// Gives a callee one exit, if it can.
type Merger = fn(&mut Editor, &Context);

/// Which of the inlinable calls are inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    /// A callee's costly calls stay if they are under a branch.
    OneStage,
}

pub fn inline_all(module: &mut Module, cx: &ModuleContext) {
    inline_as_they_are(module, cx, |_, _| true);
}

/// Inlines every call of the functions that `is_chosen` picks by their index, if they have one exit
/// already. Users leave out `--merge-return` because its wrapper crashes some drivers.
pub fn inline_as_they_are(
    module: &mut Module,
    cx: &ModuleContext,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    inline_merged(module, cx, |_, _| {}, is_chosen);
}

fn merge_returns(ed: &mut Editor, cx: &Context) {
    // Most callees have one block, and this spares them the way through the catalog.
    if !ed.is_one_block() {
        cx.run(ed, PassId::MergeReturn);
    }
}

/// As `inline_as_they_are`, but it first gives those functions one exit.
pub fn inline_chosen(
    module: &mut Module,
    cx: &ModuleContext,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    inline_merged(module, cx, merge_returns, is_chosen);
}

/// As `inline_chosen`, but images may go through variables, which the caller must remove again.
pub fn inline_for_legalizing(
    module: &mut Module,
    cx: &ModuleContext,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    let merger: Merger = |ed, cx| cx.run_as(ed, PassId::MergeReturn, merge_returns_of_any_type);
    inline_merged(module, cx, merger, is_chosen);
}

fn inline_merged(
    module: &mut Module,
    cx: &ModuleContext,
    merger: Merger,
    is_chosen: impl Fn(&Module, usize) -> bool,
) {
    if module.functions.len() > 1 {
        let mut survey = Survey::of(module, cx, merger, &is_chosen);
        if !survey.cost.is_within(Cost::hard_limit(module)) {
            survey = survey_without_growth(module, cx, merger, is_chosen);
        }
        inline_surveyed(module, cx, &survey);
    }
}

fn survey_without_growth(
    module: &mut Module,
    cx: &ModuleContext,
    merger: Merger,
    is_chosen: impl Fn(&Module, usize) -> bool,
) -> Survey {
    let limit = "inlining would make too much code, so some calls stay";
    cx.notify(Notice::GrowthLimit(limit.to_owned()));
    let mentions = CallGraph::of(module).mention_counts();
    // At worst, the variables of all functions end up in one.
    let variables: usize = module.functions.iter().map(|f| f.variables().count()).sum();
    Survey::of(module, cx, merger, |module, index| {
        mentions[index] == 1 && variables <= MAX_LOCAL_VARIABLES && is_chosen(module, index)
    })
}

/// As `inline_chosen` for all functions, but where the code would multiply, branches get a chance
/// to fold before the calls under them are copied. In layered material shaders most of those calls
/// never run.
pub fn inline_in_stages(module: &mut Module, cx: &ModuleContext) {
    const MOST_STAGES: usize = 4;
    if !CallGraph::may_have_calls(module) {
        return;
    }
    let can_fold =
        ![PassId::Ssa, PassId::Simplify].into_iter().any(|pass| cx.settings.is_disabled(pass));
    // Only a shader's loops are sure to be marked as such.
    let defers_variables = can_fold && cx.features(module).is_shader();
    let survey_of = |module: &mut Module| Survey {
        defers_variables,
        ..Survey::of(module, cx, merge_returns, |_, _| true)
    };
    let (mut survey, limit) = (survey_of(module), Cost::soft_limit(module));
    let mut replaced = Vec::new();
    for _ in 0..if can_fold { MOST_STAGES } else { 0 } {
        let mut roots: Vec<usize> = survey.graph.roots().collect();
        roots.stable_sort();
        roots.dedup();
        roots.retain(|&root| survey.summaries[root].is_worth_a_stage());
        let cost: Cost = roots.iter().map(|&root| survey.summaries[root].after_a_stage).sum();
        if !cost.is_within(limit) {
            break;
        }
        let stage =
            |&root: &usize| Some((root, rebuild(module, cx, &survey, root, Reach::OneStage).0?));
        let rebuilt: Vec<(usize, Function)> = roots.iter().filter_map(stage).collect();
        if rebuilt.is_empty() {
            break;
        }
        for (root, function) in rebuilt {
            replaced.push((root, module.functions.replace(root, function)));
            cx.edit(module, root, |ed, cx| {
                cx.run(ed, PassId::Ssa);
                cx.run(ed, PassId::Simplify);
            });
        }
        if cx.rewrites.have_stopped() {
            return;
        }
        survey = survey_of(module);
    }
    if !survey.cost.is_within(limit) {
        // The stages have folded too little, so the old bodies are restored.
        replaced
            .into_iter()
            .rev()
            .for_each(|(root, function)| drop(module.functions.replace(root, function)));
        survey = survey_without_growth(module, cx, merge_returns, |_, _| true);
    }
    inline_surveyed(module, cx, &survey);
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

/// Rebuilds the roots and the functions that they still name.
fn inline_surveyed(module: &mut Module, cx: &ModuleContext, survey: &Survey) {
    let Survey { graph, summaries, .. } = survey;
    let mut is_queued = vec![false; summaries.len()];
    let mut queue: Vec<usize> = graph.roots().collect();
    let mut rebuilt = Vec::new();
    while let Some(index) = queue.pop() {
        if std::mem::replace(&mut is_queued[index], true) {
            continue;
        }
        if graph.callees(index).any(|callee| summaries[callee].is_inlinable) {
            let (function, still_named) = rebuild(module, cx, survey, index, Reach::All);
            queue.extend(still_named);
            rebuilt.extend(function.map(|function| (index, function)));
        } else {
            queue.extend(graph.callees(index));
        }
    }
    rebuilt
        .into_iter()
        .for_each(|(index, function)| drop(module.functions.replace(index, function)));
}

/// The function's new body, unless nothing was inlined, and the functions that it still names.
fn rebuild(
    module: &mut Module,
    cx: &ModuleContext,
    survey: &Survey,
    index: usize,
    reach: Reach,
) -> (Option<Function>, Vec<usize>) {
    let (old, summary) = (&module.functions[index], &survey.summaries[index]);
    let cost = if reach == Reach::All { summary.whole } else { summary.after_a_stage };
    let mut function = old.successor(cost.size);
    let mut ed = Editor::new(&mut function, &module.globals);
    let outcome = copier::copy_with_callees(&mut ed, module, survey, index, reach, cx.rewrites);
    let added = ed.finish();
    if outcome.inlined_any {
        module.globals.adopt(added, &mut function);
    }
    (outcome.inlined_any.then_some(function), outcome.still_named)
}
