//! The recipes, as lists of passes.
//!
//! A list may repeat passes freely: the driver skips a function pass unless another has given it
//! new work since it last saw the function. The repeats are the cap on how long a recipe goes on.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use super::catalog::{Action, Pass, legalize};
use crate::passes::inline;

/// Function passes, by their numbers.
pub type PassSet = u64;

#[derive(Clone)]
pub struct Step {
    pub pass: &'static Pass,
    /// See [`Pass::number`].
    pub number: usize,
    pub argument: Option<String>,
    /// Leaves out the functions that are better cleaned after inlining.
    pub only_callees: bool,
    /// A repeat is skipped unless one of these passes has made a change.
    pub repeats_after: PassSet,
    /// A run of such steps is undone if it makes the module larger.
    pub must_not_grow: bool,
}

impl Step {
    pub fn new(pass: &'static Pass, argument: Option<String>) -> Self {
        let (number, repeats_after) = (Pass::number(pass.name), PassSet::MAX);
        Self { pass, number, argument, only_callees: false, repeats_after, must_not_grow: false }
    }

    /// Free of addresses, so that it is the same in every process.
    fn identity(&self) -> (&str, Option<&str>, [bool; 2], PassSet) {
        (
            self.pass.name,
            self.argument.as_deref(),
            [self.only_callees, self.must_not_grow],
            self.repeats_after,
        )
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

pub(super) fn steps(names: &[&str]) -> impl Iterator<Item = Step> + Clone {
    names.iter().map(|name| {
        let pass = Pass::named(name).expect("recipes name real passes");
        let providers = providers(name).iter().map(|name| 1 << Pass::number(name));
        let repeats_after = providers.reduce(|a, b| a | b).unwrap_or(PassSet::MAX);
        Step { repeats_after, ..Step::new(pass, None) }
    })
}

/// The passes whose changes give this one new work often enough to be worth another run. If
/// none is named, any may.
fn providers(name: &str) -> &'static [&'static str] {
    const SIMPLIFY: &str = "simplify";
    const SSA: &str = "ssa-rewrite";
    const CFG: &str = "cfg-cleanup";
    const DEAD_CODE: &str = "eliminate-dead-code";
    const UNROLL: [&str; 2] = ["loop-unroll", "loop-unroll-thrifty"];
    match name {
        SSA => &[SIMPLIFY, "copy-propagate-arrays"],
        SIMPLIFY => &[
            SSA,
            UNROLL[0],
            UNROLL[1],
            "if-conversion",
            "copy-propagate-arrays",
            "vector-dce",
            "hoist-common-code",
        ],
        DEAD_CODE => &[
            SSA,
            SIMPLIFY,
            UNROLL[0],
            UNROLL[1],
            "copy-propagate-arrays",
            "eliminate-dead-stores",
            "hoist-common-code",
            "if-conversion",
            "vector-dce",
            "vectorize",
        ],
        CFG => &[SIMPLIFY, DEAD_CODE, UNROLL[0], UNROLL[1], "if-conversion", "hoist-common-code"],
        "vector-dce"
        | "eliminate-dead-stores"
        | "copy-propagate-arrays"
        | "hoist-common-code"
        | "loop-invariant-code-motion"
        | "vectorize" => &[SSA, UNROLL[0], UNROLL[1]],
        _ => &[],
    }
}

/// Makes callees small before they are copied.
const CLEAN_CALLEE: &[&str] = &[
    "merge-return",
    "ssa-rewrite",
    "simplify",
    "eliminate-dead-code",
    "cfg-cleanup",
    "if-conversion",
];

/// Named as the pass that it stands in for, which `--disable` goes by.
static INLINE_IN_STAGES: Pass = Pass::new(
    "inline-entry-points-exhaustive",
    Action::Module(inline::inline_in_stages),
    "Inline every call that is not DontInline and can run",
);

const FIRST_ROUND: &[&str] = &["ssa-rewrite", "simplify", "eliminate-dead-code", "cfg-cleanup"];

const ROUND: &[&str] = &[
    "copy-propagate-arrays",
    "loop-unroll-thrifty",
    "ssa-rewrite",
    "hoist-common-code",
    "if-conversion",
    "loop-invariant-code-motion",
    "vector-dce",
    "simplify",
    "vectorize",
    "eliminate-dead-stores",
    "eliminate-dead-code",
    "cfg-cleanup",
];

pub fn performance() -> Vec<Step> {
    PERFORMANCE.clone()
}

static PERFORMANCE: LazyLock<Vec<Step>> = LazyLock::new(|| {
    let mut recipe: Vec<Step> = steps(&["unify-const"]).collect();
    recipe.extend(steps(CLEAN_CALLEE).map(|step| Step { only_callees: true, ..step }));
    recipe.push(Step::new(&INLINE_IN_STAGES, None));
    recipe.extend(steps(&["eliminate-dead-functions", "private-to-local"]));
    // Promotion shows which arguments and results are really used.
    let (promotion, rest) = FIRST_ROUND.split_at(1);
    recipe.extend(steps(promotion).chain(steps(&["simplify-signatures"])).chain(steps(rest)));
    recipe.extend(std::iter::repeat_n(Vec::from_iter(steps(ROUND)), 4).flatten());
    recipe.extend(steps(&["eliminate-dead-functions", "eliminate-dead-variables"]));
    recipe
});

/// Functions are weighed once they are clean. Cleaning them again after inlining, with what is then
/// known of their arguments, may tip the balance for more.
const WEIGH_CALLS: &[&str] = &[
    "simplify-signatures",
    "merge-functions",
    "inline-for-size",
    "eliminate-dead-functions",
    "private-to-local",
];

const SHRINK_GLOBALS: &[&str] =
    &["eliminate-dead-variables", "eliminate-dead-members", "unify-types", "merge-functions"];

/// These only ever remove, so they also serve a module that the rest would have made larger.
const TRIM: &[&str] =
    &["eliminate-dead-functions", "eliminate-dead-variables", "trim-capabilities", "compact-ids"];

pub fn size() -> Vec<Step> {
    let round = || steps(ROUND).filter(|step| !step.pass.name.starts_with("loop-unroll"));
    let mut recipe: Vec<Step> = steps(&["eliminate-dead-functions", "unify-types"]).collect();
    recipe.extend(steps(FIRST_ROUND));
    for _ in 0..3 {
        recipe.extend(round().chain(steps(WEIGH_CALLS)).chain(steps(FIRST_ROUND)));
    }
    recipe.extend(std::iter::repeat_n(round(), 3).flatten());
    recipe.extend(steps(SHRINK_GLOBALS));
    recipe.iter_mut().for_each(|step| step.must_not_grow = true);
    recipe.extend(steps(TRIM));
    recipe
}

/// What only legalization does, once each resource is traced to its variable.
const LEGALIZE: &[&str] = &[
    "fix-storage-class",
    "copy-propagate-arrays",
    "interp-fixup",
    "eliminate-dead-code",
    "descriptor-composite-scalar-replacement",
    "legalize-multidim-array",
    "dedupe-interlock-invocation",
];

pub fn legalization() -> Vec<Step> {
    let mut recipe = vec![Step::new(&legalize::PREPARE, None)];
    recipe.extend(performance());
    recipe.push(Step::new(&legalize::RESOLVE, None));
    recipe.extend(steps(LEGALIZE).chain(steps(FIRST_ROUND)));
    recipe.push(Step::new(&legalize::DROP_STATICS, None));
    recipe.extend(steps(&["eliminate-dead-variables"]));
    recipe
}
