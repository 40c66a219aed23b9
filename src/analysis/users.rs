//! Who uses each local value. Debug instructions are not users.

use super::Lists;
use crate::ir::{Function, Local, Ref};

#[derive(Debug, PartialEq, Eq)]
pub struct Users(Lists<Local>);

impl Users {
    pub fn of(f: &Function) -> Self {
        let mut uses = Vec::with_capacity(f.size() * 2);
        for user in f.locals() {
            for value in f.local(user).resolved_args().filter_map(Ref::local) {
                uses.push((value.number(), user));
            }
        }
        Self(Lists::group(&uses))
    }

    /// One entry for each use, so a user may appear twice.
    #[inline]
    pub fn of_value(&self, value: Local) -> &[Local] {
        self.0.get(value.number())
    }
}
