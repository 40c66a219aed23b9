//! What the optimizer left undone, and why.
//!
//! Each reason comes from the predicate that the pass itself decides by, asked about the optimized
//! module. Where that predicate finds nothing in the way, the remark says just that.

use serde::Serialize;

use super::listing::Listing;
use super::source::Line;
use super::wording::{Reason, Wording};
use crate::grammar::Op;
use crate::grammar::spirv::SelectionControl;
use crate::hash::HashMap;
use crate::ir::{Editor, Local, Module, View};
use crate::passes::control::{self, Unrolling};
use crate::passes::inline::{KeptCall, kept_calls};
use crate::passes::ssa::{Pin, pinned_variables};
use crate::passes::{Context, ModuleContext, PassId};
use crate::sort::Sort;
use crate::{Error, Optimizer};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Variable,
    Loop,
    Call,
    Branch,
}

impl Kind {
    /// The passes that would do the work. If several run, the first of them judges.
    fn passes(self) -> &'static [PassId] {
        use PassId::*;
        match self {
            Self::Variable => &[Ssa, ScalarReplacement],
            Self::Loop => &[Unroll, UnrollThrifty, UnrollShort],
            Self::Call => &[InlineInStages, Inline, InlineForSize],
            Self::Branch => &[IfConversion],
        }
    }
}

#[derive(Serialize)]
pub struct Remark {
    pub kind: Kind,
    pub reason: &'static str,
    /// What was left undone.
    pub message: String,
    pub cause: String,
    pub function: String,
    pub place: Option<Line>,
    /// The index of the first word of each instruction that it is about, in the optimized module.
    /// Inlining and unrolling make copies of one line.
    pub words: Vec<usize>,
}

/// Sorted by kind, and then by place.
pub fn remarks(listing: &Listing, optimizer: &Optimizer) -> Result<Vec<Remark>, Error> {
    let mut remarks = Remarks { listing, optimizer, found: Vec::new(), seen: HashMap::default() };
    optimizer.examine(&listing.words, |module, cx| {
        remarks.on_calls(&mut module.clone(), cx);
        let has_loop_to_unroll = module.functions.iter().filter(|f| control::has_marked_loop(f));
        let functions_to_unroll = has_loop_to_unroll.count();
        cx.edit_each(module, |ed, cx| {
            control::remove_unreachable(ed, cx);
            ed.resolve_uses();
            remarks.on_loops(ed, &Context { functions_to_unroll, ..*cx });
            remarks.on_branches(ed, cx);
            // This one comes last, since it may edit the function.
            remarks.on_variables(ed, cx);
        });
    })?;
    let mut found = remarks.found;
    for Remark { words, .. } in &mut found {
        words.stable_sort();
        words.dedup();
    }
    found.stable_sort_by(|a, b| (a.kind, &a.place, &a.words).cmp(&(b.kind, &b.place, &b.words)));
    Ok(found)
}

struct Remarks<'a> {
    listing: &'a Listing,
    optimizer: &'a Optimizer,
    found: Vec<Remark>,
    /// The index of each message at each line, or in each function where there are no lines.
    seen: HashMap<([String; 2], Result<Line, u32>), usize>,
}

impl Remarks<'_> {
    fn on_variables(&mut self, ed: &mut Editor, cx: &Context) {
        let pins = pinned_variables(ed, cx);
        let words = Wording { ed, cx, listing: self.listing };
        let mut is_pinned = ed.local_table(false);
        pins.iter().for_each(|&(variable, _)| is_pinned[variable] = true);
        let free = ed.variables().filter(|&variable| !is_pinned[variable]).map(|it| (it, None));
        for (variable, pin) in pins.iter().map(|&(it, pin)| (it, Some(pin))).chain(free) {
            let cause = match pin {
                Some(Pin::Index { chain: user, .. } | Pin::Escapes(user)) => Some(user),
                _ => None,
            };
            let at = cause.filter(|&it| self.listing.find(ed, it).is_some()).unwrap_or(variable);
            let what = format!("{} stays in memory", words.variable(variable));
            self.add(Kind::Variable, ed, at, what, pin.map(|pin| words.pinned(pin)));
        }
    }

    fn on_loops(&mut self, ed: &Editor, cx: &Context) {
        let unrolling = match self.optimizer.first_enabled(Kind::Loop.passes()) {
            Some(PassId::UnrollThrifty) => Unrolling::Thrifty,
            Some(PassId::UnrollShort) => Unrolling::SHORT,
            _ => Unrolling::Always,
        };
        let words = Wording { ed, cx, listing: self.listing };
        for (found, why) in control::rolled_loops(ed, cx, unrolling) {
            let what = "a loop marked Unroll is not unrolled".to_owned();
            let why = why.map(|why| words.rolled(&found, why));
            self.add(Kind::Loop, ed, ed.terminator(found.header), what, why);
        }
    }

    /// A uniform branch is cheap, and gets a remark only if it asks to be flattened.
    fn on_branches(&mut self, ed: &Editor, cx: &Context) {
        let (cfg, uniformity) = (cx.cfg(ed), cx.uniformity(ed, cx.features));
        let words = Wording { ed, cx, listing: self.listing };
        for &header in cfg.order().iter().filter(|&&block| cfg.successors(block).len() == 2) {
            let branch = ed.terminator(header);
            let selection = ed.merge(header).filter(|merge| !merge.is_loop());
            let Some(merge) = selection.filter(|_| ed.op(branch) == Op::BranchConditional) else {
                continue;
            };
            let what = if merge.control == SelectionControl::FLATTEN.bits() {
                "a branch marked Flatten is not flattened"
            } else if ed.arg(branch, 0).local().is_some() && !uniformity.is_uniform(branch) {
                "a branch that may diverge is not flattened"
            } else {
                continue;
            };
            let why = control::why_unflattened(ed, cx, header).map(|why| words.unflattened(why));
            self.add(Kind::Branch, ed, branch, what.to_owned(), why);
        }
    }

    fn on_calls(&mut self, module: &mut Module, cx: &ModuleContext) {
        let pass = self.optimizer.first_enabled(Kind::Call.passes());
        let calls = kept_calls(module, cx, pass.unwrap_or(PassId::InlineInStages));
        for KeptCall { caller, call, why } in calls {
            module.edit(caller, |ed| {
                let callee = self.listing.name_or_id(ed.inst(ed.arg(call, 0)).id);
                let what = format!("a call of `{callee}` is not inlined");
                self.add(Kind::Call, ed, call, what, why.map(Wording::kept));
            });
        }
    }

    fn add(&mut self, kind: Kind, ed: &Editor, inst: Local, message: String, why: Option<Reason>) {
        let (reason, cause) = match (self.optimizer.first_enabled(kind.passes()), why) {
            (None, _) => {
                let pass = kind.passes()[0].name();
                ("not-run", format!("the flags run neither --{pass} nor a pass like it"))
            }
            (Some(pass), None) => (
                "no-obstacle",
                format!("nothing in the output would stop another --{}", pass.name()),
            ),
            (_, Some(reason)) => reason,
        };
        let (code, function) = (self.listing.find(ed, inst), ed.inst(ed.declaration()).id);
        let place = code.and_then(|code| code.line.clone());
        let key = ([message.clone(), cause.clone()], place.clone().ok_or(function));
        let index = *self.seen.entry(key).or_insert(self.found.len());
        if index == self.found.len() {
            let (function, words) = (self.listing.name_or_id(function), Vec::new());
            self.found.push(Remark { kind, reason, message, cause, function, place, words });
        }
        self.found[index].words.extend(code.map(|code| code.at));
    }
}
