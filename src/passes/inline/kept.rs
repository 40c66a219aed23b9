//! Why calls stay, read off the survey that the inliner itself goes by.

use super::cost::Cost;
use super::survey::{MOST_CALL_DEPTH, Surroundings, Survey, ban_on_inlining};
use super::{Merger, merge_returns};
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Block, Local, Module, View};
use crate::passes::size::smaller_when_inlined;
use crate::passes::{ModuleContext, PassId};

/// Why a call is not inlined.
#[derive(Clone, Copy)]
pub enum Kept {
    /// The callee has no body, or the linker may replace it.
    Linked,
    DontInline,
    /// A parameter is `ByVal`.
    ByValue,
    Recursive,
    CallsNestTooDeep,
    /// The callee has an early return that is not merged.
    EarlyReturn,
    /// A parameter is more volatile or coherent than its argument.
    VolatileParameter,
    /// The caller's constructs would nest too deep.
    NestingLimit,
    AbortsInContinue,
    /// The module's code would multiply past its limit.
    Growth,
    /// The copies would be larger than the callee and its calls.
    Larger,
}

pub struct KeptCall {
    pub caller: usize,
    pub call: Local,
    /// `None` if the pass would inline it.
    pub why: Option<Kept>,
}

/// The calls in the functions that can run, as `pass` judges them. It may edit the module.
pub fn kept_calls(module: &mut Module, cx: &ModuleContext, pass: PassId) -> Vec<KeptCall> {
    let (merger, limit): (Merger, _) = match pass {
        PassId::Inline => (|_, _| {}, Cost::hard_limit(module)),
        PassId::InlineInStages => (merge_returns, Cost::soft_limit(module)),
        _ => (merge_returns, Cost::hard_limit(module)),
    };
    let smaller = (pass == PassId::InlineForSize).then(|| smaller_when_inlined(module));
    let is_chosen = |index: usize| smaller.as_ref().is_none_or(|smaller| smaller[index]);
    let survey = Survey::of(module, cx, merger, |_, index| is_chosen(index));
    let Survey { graph, summaries, .. } = &survey;
    let bans: Vec<_> = (0..summaries.len()).map(|index| ban_on_inlining(module, index)).collect();

    let mut kept = Vec::new();
    for caller in graph.postorder().rev() {
        let (f, own) = (module.view(caller), &summaries[caller]);
        let blocks: HashMap<Block, Surroundings> = own.blocks.iter().copied().collect();
        for call in f.locals().filter(|&inst| f.op(inst) == Op::FunctionCall) {
            let Some(index) = graph.index_of(f.arg(call, 0)) else { continue };
            let (callee, at) = (&summaries[index], f.block_of(call).and_then(|it| blocks.get(&it)));
            let why = match () {
                _ if bans[index].is_some() => bans[index],
                _ if graph.is_recursive(index) => Some(Kept::Recursive),
                _ if !is_chosen(index) => Some(Kept::Larger),
                _ if callee.call_depth >= MOST_CALL_DEPTH => Some(Kept::CallsNestTooDeep),
                _ if !callee.is_inlinable => Some(Kept::EarlyReturn),
                _ if !callee.is_satisfied_by(&f, call) => Some(Kept::VolatileParameter),
                _ if own.kept_calls.binary_search(&call).is_ok() => Some(Kept::NestingLimit),
                _ if at.is_some_and(|&at| callee.would_abort_in_continue(at)) => {
                    Some(Kept::AbortsInContinue)
                }
                _ => (!survey.cost.is_within(limit)).then_some(Kept::Growth),
            };
            kept.push(KeptCall { caller, call, why });
        }
    }
    kept
}
