//! Facts derived from the IR, computed on request and cached by revision.
//!
//! Nothing is invalidated by hand: a cached result is served only while the revision that it was
//! computed at still stands. A pass holds a snapshot, which it may knowingly go on using as it edits.

mod calls;
mod cfg;
mod check;
mod constructs;
mod dominators;
mod features;
mod joins;
mod lists;
mod loops;
mod memory;
mod poison;
mod uniformity;
mod users;
mod volatility;

use std::cell::RefCell;
use std::rc::Rc;

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use check::check_function;
pub use constructs::Constructs;
pub use dominators::Dominators;
pub use features::{Features, Float};
pub use joins::{Joins, Scoped};
pub use lists::Lists;
pub use loops::{Loop, Loops};
pub use memory::{Address, Footprint, Overlap, Region, root_of};
pub use poison::cannot_be_poison;
pub use uniformity::{Uniformity, uniform_operands};
pub use users::Users;
pub use volatility::Volatility;

use crate::ir::{Editor, Function};

pub struct Cached<T>(RefCell<Option<(u64, Rc<T>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<T> Cached<T> {
    fn current(&self, revision: u64) -> Option<Rc<T>> {
        let cached = self.0.borrow();
        cached.as_ref().filter(|(stamp, _)| *stamp == revision).map(|(_, value)| value.clone())
    }

    pub fn get(&self, revision: u64, compute: impl FnOnce() -> T) -> Rc<T> {
        self.current(revision).unwrap_or_else(|| {
            self.0.take();
            let value = Rc::new(compute());
            self.0.replace(Some((revision, value.clone())));
            value
        })
    }
}

/// The cached analyses of one function.
#[derive(Default)]
pub struct Analyses {
    cfg: Cached<Cfg>,
    dominators: Cached<Dominators>,
    constructs: Cached<Constructs>,
    loops: Cached<Loops>,
    users: Cached<Users>,
    uniformity: Cached<Uniformity>,
}

impl Analyses {
    pub fn cfg(&self, f: &Function) -> Rc<Cfg> {
        self.cfg.get(f.cfg_revision(), || Cfg::of(f))
    }

    pub fn dominators(&self, f: &Function) -> Rc<Dominators> {
        self.dominators.get(f.cfg_revision(), || Dominators::of(f, &self.cfg(f)))
    }

    pub fn constructs(&self, f: &Function) -> Rc<Constructs> {
        self.constructs.get(f.cfg_revision(), || Constructs::of(f, &self.cfg(f)))
    }

    pub fn loops(&self, f: &Function) -> Rc<Loops> {
        self.loops.get(f.cfg_revision(), || Loops::of(f, &self.cfg(f)))
    }

    pub fn users(&self, f: &Function) -> Rc<Users> {
        self.users.get(f.revision(), || Users::of(f))
    }

    pub fn uniformity(&self, ed: &Editor, features: &Features) -> Rc<Uniformity> {
        self.uniformity.get(ed.revision(), || {
            Uniformity::of(ed, features, &self.cfg(ed), &self.constructs(ed), &self.users(ed))
        })
    }
}
