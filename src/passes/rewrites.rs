//! Numbers the rewrites of a run, and stops it after any of them, as optimization fuel does.
//!
//! A pass that works in independent units asks before each one, and leaves it undone if refused. Any
//! other run of a pass is one rewrite, if the revisions show that it changed something. What a pass
//! does around its units, such as removing unreachable blocks, goes with the first of them.
//!
//! Nothing is refused before the limit and everything after it, so the first rewrites do not depend
//! on the limit. A run that counts uses one thread, and a run that does not pays one test for each
//! question.

use std::sync::{Mutex, MutexGuard};

use super::{Context, ModuleContext, PassId, Settings};
use crate::ir::Editor;

macro_rules! rules {
    ($($id:ident = $name:literal,)*) => {
        /// The kinds of rewrite that have a name for `--disable`, besides the algebraic rules.
        pub mod rule {
            $(pub const $id: &str = $name;)*
            pub const ALL: &[&str] = &[$($name,)*];
        }
    };
}

rules! {
    FOLD_CONSTANTS = "fold-constants",
    KNOWN_SELECT = "select-on-known-condition",
    EQUAL_VALUE = "reuse-equal-value",
    EQUAL_LOAD = "reuse-equal-load",
    FORWARD_STORE = "forward-store-to-load",
    REDUNDANT_STORE = "drop-redundant-store",
    TRIVIAL_PHI = "drop-trivial-phi",
    NEGATED_BRANCH = "swap-negated-branch",
    KNOWN_BRANCH = "decide-known-branch",
    EMPTY_BLOCKS = "bypass-empty-blocks",
    WRAPPERS = "dissolve-wrappers",
    MERGES_IN_CASES = "add-merges-in-cases",
    COMMON_VALUE = "hoist-common-value",
    COMMON_STORE = "sink-common-store",
    CONSTANT_TABLE = "make-constant-table",
    READ_ORIGINAL = "read-original-of-copy",
    BOUNDS_CHECK = "drop-bounds-check",
    LOOP_GUARD = "drop-loop-guard",
}

/// What made one rewrite.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewrite {
    /// The pass comes last, after those that it ran inside. Empty for the driver's own.
    pub passes: Vec<PassId>,
    pub rule: Option<&'static str>,
}

/// The state of a run that counts.
#[derive(Debug, Default)]
pub struct Counter {
    pub made: u64,
    pub latest: Rewrite,
    limit: u64,
    disabled: Vec<&'static str>,
    /// The passes under way, each with the count and the revision that it started from.
    running: Vec<(PassId, u64, u64)>,
}

impl Counter {
    /// `None` if the settings never refuse a rewrite.
    pub fn for_settings(settings: &Settings) -> Option<Mutex<Self>> {
        let (limit, disabled) = (settings.stop_after, &settings.disabled_steps);
        (limit.is_some() || !disabled.is_empty()).then(|| {
            let (limit, disabled) = (limit.unwrap_or(u64::MAX), disabled.clone());
            Mutex::new(Self { limit, disabled, ..Self::default() })
        })
    }

    fn allows(&self, rule: Option<&str>) -> bool {
        self.made < self.limit && rule.is_none_or(|rule| !self.disabled.contains(&rule))
    }

    fn count(&mut self, rule: Option<&'static str>) {
        self.made += 1;
        self.latest.rule = rule;
        self.latest.passes.clear();
        self.latest.passes.extend(self.running.iter().map(|&(pass, ..)| pass));
    }

    /// Counts the work of a pass that failed before its end, unless the limit has been reached.
    pub fn count_unfinished(&mut self) {
        if !self.running.is_empty() && self.allows(None) {
            self.count(None);
        }
    }
}

/// A run's counter, if it has one.
#[derive(Clone, Copy, Default)]
pub struct Rewrites<'a>(pub Option<&'a Mutex<Counter>>);

#[cold]
fn lock(counter: &Mutex<Counter>) -> MutexGuard<'_, Counter> {
    counter.lock().expect("nothing panics while it counts")
}

#[cold]
fn ask(counter: &Mutex<Counter>, rule: Option<&'static str>) -> bool {
    let mut counter = lock(counter);
    counter.allows(rule).then(|| counter.count(rule)).is_some()
}

impl Rewrites<'_> {
    /// Whether one more rewrite may be made, which is then counted.
    #[inline]
    pub fn allow(self, rule: Option<&'static str>) -> bool {
        self.0.is_none_or(|counter| ask(counter, rule))
    }

    #[inline]
    pub fn have_stopped(self) -> bool {
        self.0.is_some_and(|counter| !lock(counter).allows(None))
    }

    #[inline]
    pub(super) fn enter(self, pass: PassId, revision: impl FnOnce() -> u64) {
        if let Some(mut counter) = self.0.map(lock) {
            let made = counter.made;
            counter.running.push((pass, made, revision()));
        }
    }

    #[inline]
    pub(super) fn leave(self, revision: impl FnOnce() -> u64) {
        if let Some(mut counter) = self.0.map(lock) {
            let &(_, made, before) = counter.running.last().expect("a pass was entered");
            if made == counter.made && before != revision() {
                counter.count(None);
            }
            counter.running.pop();
        }
    }
}

impl Context<'_> {
    /// Whether the pass may do one more unit of its work. It asks once it knows that it would.
    #[inline]
    pub fn may_rewrite(&self) -> bool {
        self.rewrites.allow(None)
    }

    /// As `may_rewrite`, for a kind of rewrite that has a name.
    #[inline]
    pub fn may_apply(&self, rule: &'static str) -> bool {
        self.rewrites.allow(Some(rule))
    }

    /// Does `work`, which cannot tell beforehand whether it will change anything, as one rewrite.
    pub fn apply(&self, ed: &mut Editor, rule: &'static str, work: fn(&mut Editor, &Context)) {
        let Some(counter) = self.rewrites.0 else { return work(ed, self) };
        if lock(counter).allows(Some(rule)) {
            let revision = ed.revision();
            work(ed, &self.within_rewrite());
            if ed.revision() != revision {
                lock(counter).count(Some(rule));
            }
        }
    }

    /// The context for work that completes a rewrite, and so is neither counted nor refused.
    pub fn within_rewrite(&self) -> Self {
        Self { rewrites: Rewrites::default(), ..*self }
    }
}

impl ModuleContext<'_> {
    /// As [`Context::may_rewrite`].
    pub fn may_rewrite(&self) -> bool {
        self.rewrites.allow(None)
    }
}
