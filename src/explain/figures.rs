//! What is counted and estimated of one module.

use std::collections::BTreeMap;

use serde::Serialize;

use super::accesses::Accesses;
use super::listing::Listing;
use super::mix::Category;
use super::pressure;
use super::resources::{Resource, resources};
use super::source::Line;
use crate::ir::{Editor, View};
use crate::passes::Context;
use crate::sort::Sort;
use crate::{Error, Optimizer};

/// What every driver does first. Until then all values are in memory, where they take no registers
/// and nothing is known to be uniform.
const AS_A_DRIVER_SEES_IT: [&str; 7] = [
    "--skip-validation",
    "--inline-in-stages",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--ssa-rewrite",
    "--redundancy-elimination",
    "--eliminate-dead-code",
];

#[derive(Default, Serialize)]
pub struct Figures {
    pub bytes: u64,
    pub instructions: u64,
    pub registers: u64,
    /// Where the most registers are needed.
    pub peak: Option<Line>,
    pub branches: u64,
    pub divergent_branches: u64,
    pub mix: BTreeMap<Category, u64>,
    #[serde(flatten)]
    pub accesses: Accesses,
    /// Largest first.
    pub functions: Vec<FunctionSize>,
    #[serde(serialize_with = "as_list")]
    pub lines: BTreeMap<Line, LineFigures>,
    pub resources: Vec<Resource>,
}

#[derive(Serialize)]
pub struct FunctionSize {
    pub name: String,
    pub instructions: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct LineFigures {
    pub instructions: u64,
    pub divergent_branches: u64,
}

fn as_list<S: serde::Serializer>(
    lines: &BTreeMap<Line, LineFigures>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        line: &'a Line,
        #[serde(flatten)]
        figures: &'a LineFigures,
    }
    serializer.collect_seq(lines.iter().map(|(line, figures)| Entry { line, figures }))
}

impl Figures {
    pub fn of(listing: &Listing, optimizer: &Optimizer) -> Result<Self, Error> {
        let mut figures = Self::default();
        figures.count(listing);
        optimizer.examine(&listing.words, |module, _| {
            figures.accesses = Accesses::of(module);
            figures.resources = resources(&module.globals, listing);
        })?;
        let lowered = Optimizer::new().flags(AS_A_DRIVER_SEES_IT)?.run(&listing.words)?;
        let lowered = Listing::of(lowered.words);
        optimizer.examine(&lowered.words, |module, cx| {
            cx.edit_each(module, |ed, cx| figures.estimate(ed, cx, &lowered));
        })?;
        Ok(figures)
    }

    pub fn of_line(&self, line: &Line) -> LineFigures {
        self.lines.get(line).copied().unwrap_or_default()
    }

    fn count(&mut self, listing: &Listing) {
        self.bytes = 4 * listing.words.len() as u64;
        for code in listing.code() {
            self.instructions += 1;
            *self.mix.entry(code.category).or_default() += 1;
            if let Some(line) = code.line.clone() {
                self.lines.entry(line).or_default().instructions += 1;
            }
        }
        for body in &listing.functions {
            let (name, instructions) = (listing.name_or_id(body.id), body.code.len() as u64);
            self.functions.push(FunctionSize { name, instructions });
        }
        self.functions.stable_sort_by_key(|function| std::cmp::Reverse(function.instructions));
    }

    fn estimate(&mut self, ed: &Editor, cx: &Context, listing: &Listing) {
        let (cfg, uniformity) = (cx.cfg(ed), cx.uniformity(ed, cx.features));
        let forks = cfg.order().iter().filter(|&&block| cfg.successors(block).len() > 1);
        for branch in forks.map(|&block| ed.terminator(block)) {
            self.branches += 1;
            if ed.arg(branch, 0).local().is_some() && !uniformity.is_uniform(branch) {
                self.divergent_branches += 1;
                if let Some(line) = listing.line(ed, branch) {
                    self.lines.entry(line).or_default().divergent_branches += 1;
                }
            }
        }
        if let Some((registers, at)) = pressure::peak(ed, cx)
            && u64::from(registers) > self.registers
        {
            (self.registers, self.peak) = (registers.into(), listing.line(ed, at));
        }
    }
}
