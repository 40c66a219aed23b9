//! The recipes, as lists of passes.
//!
//! A list may repeat passes freely: the driver skips a function pass if the function has not changed
//! since that pass last saw it. The repeats are the cap on how long a recipe goes on.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::catalog::Pass;

#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    pub argument: Option<String>,
    /// Leaves out the entry points, which have their turn once their calls are inlined.
    pub only_callees: bool,
}

impl Step {
    pub fn new(pass: &'static Pass, argument: Option<String>) -> Self {
        Self { pass, argument, only_callees: false }
    }

    /// Free of addresses, so that it is the same in every process.
    fn identity(&self) -> (&str, Option<&str>, bool) {
        (self.pass.name, self.argument.as_deref(), self.only_callees)
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

fn steps(names: &[&str]) -> impl Iterator<Item = Step> + Clone {
    names.iter().map(|name| Step::new(Pass::named(name).expect("recipes name real passes"), None))
}

/// Makes callees small before they are copied.
const CLEAN_CALLEE: &[&str] =
    &["merge-return", "ssa-rewrite", "simplify", "eliminate-dead-code", "cfg-cleanup"];

const FIRST_ROUND: &[&str] = &["ssa-rewrite", "simplify", "eliminate-dead-code", "cfg-cleanup"];

const ROUND: &[&str] = &[
    "copy-propagate-arrays",
    "loop-unroll",
    "ssa-rewrite",
    "if-conversion",
    "vector-dce",
    "simplify",
    "eliminate-dead-stores",
    "eliminate-dead-code",
    "cfg-cleanup",
];

pub fn performance() -> Vec<Step> {
    let mut recipe: Vec<Step> = steps(&["eliminate-dead-functions", "unify-const"]).collect();
    recipe.extend(steps(CLEAN_CALLEE).map(|step| Step { only_callees: true, ..step }));
    recipe.extend(steps(&[
        "inline-entry-points-exhaustive",
        "eliminate-dead-functions",
        "private-to-local",
    ]));
    recipe.extend(steps(FIRST_ROUND));
    recipe.extend(std::iter::repeat_n(steps(ROUND), 4).flatten());
    recipe.extend(steps(&["eliminate-dead-functions", "eliminate-dead-variables"]));
    recipe
}

pub fn size() -> Vec<Step> {
    let mut recipe: Vec<Step> = steps(&["eliminate-dead-functions", "unify-const"]).collect();
    recipe.extend(steps(FIRST_ROUND));
    let round = steps(ROUND).filter(|step| step.pass.name != "loop-unroll");
    recipe.extend(std::iter::repeat_n(round, 4).flatten());
    recipe.extend(steps(&["eliminate-dead-functions", "eliminate-dead-variables"]));
    recipe
}
