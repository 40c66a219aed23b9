//! Analyses, cached by the stamp of what they were computed from.
//!
//! Nothing is invalidated by hand: a result is served only while its stamp is current. It borrows
//! the function, so using it after an edit does not compile, unless the pass takes a snapshot.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

use super::{Cfg, Constructs, Dominators, Features, Loops, Uniformity, Users};
use crate::ir::{Editor, Function, Stamp};

/// An analysis of a function that cannot be edited for as long as this is in use.
pub struct Current<'f, T>(Snapshot<T>, PhantomData<&'f Function>);

impl<T> Current<'_, T> {
    /// Keeps the analysis across edits. It will still describe the function as it was at this call.
    pub fn snapshot(self) -> Snapshot<T> {
        self.0
    }
}

impl<T> Deref for Current<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// An analysis of the state that it was taken in, whatever has been edited since.
pub struct Snapshot<T>(Rc<T>);

impl<T> Clone for Snapshot<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Snapshot<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Cached<T>(RefCell<Option<(Stamp, Snapshot<T>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<T> Cached<T> {
    /// Returns what would be served for the stamp without computing it.
    pub(super) fn peek(&self, stamp: Stamp) -> Option<Snapshot<T>> {
        let cached = self.0.borrow();
        cached.as_ref().filter(|(own, _)| *own == stamp).map(|(_, value)| value.clone())
    }

    pub fn get(&self, stamp: Stamp, compute: impl FnOnce() -> T) -> Snapshot<T> {
        self.peek(stamp).unwrap_or_else(|| {
            // The old result goes first, so that the new one can have its memory.
            self.0.take();
            let value = Snapshot(Rc::new(compute()));
            self.0.replace(Some((stamp, value.clone())));
            value
        })
    }

    fn lend<'f>(&self, stamp: Stamp, compute: impl FnOnce() -> T) -> Current<'f, T> {
        Current(self.get(stamp, compute), PhantomData)
    }
}

/// The latest analyses of functions.
#[derive(Default)]
pub struct Analyses {
    pub(super) cfg: Cached<Cfg>,
    pub(super) dominators: Cached<Dominators>,
    pub(super) constructs: Cached<Constructs>,
    pub(super) loops: Cached<Loops>,
    pub(super) users: Cached<Users>,
    pub(super) uniformity: Cached<Uniformity>,
}

impl Analyses {
    pub fn cfg<'f>(&self, f: &'f Function) -> Current<'f, Cfg> {
        self.cfg.lend(f.cfg_stamp(), || Cfg::of(f))
    }

    pub fn dominators<'f>(&self, f: &'f Function) -> Current<'f, Dominators> {
        self.dominators.lend(f.cfg_stamp(), || Dominators::of(f, &self.cfg(f)))
    }

    pub fn constructs<'f>(&self, f: &'f Function) -> Current<'f, Constructs> {
        self.constructs.lend(f.cfg_stamp(), || Constructs::of(f, &self.cfg(f)))
    }

    pub fn loops<'f>(&self, f: &'f Function) -> Current<'f, Loops> {
        self.loops.lend(f.cfg_stamp(), || Loops::of(f, &self.cfg(f)))
    }

    pub fn users<'f>(&self, f: &'f Function) -> Current<'f, Users> {
        self.users.lend(f.stamp(), || Users::of(f))
    }

    pub fn uniformity<'f>(&self, ed: &'f Editor, features: &Features) -> Current<'f, Uniformity> {
        self.uniformity.lend(ed.stamp(), || {
            Uniformity::of(ed, features, &self.cfg(ed), &self.constructs(ed), &self.users(ed))
        })
    }
}
