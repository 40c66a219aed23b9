//! Walks over the globals, along what each one names.

use crate::ir::{Function, Global, Globals, Local, Ref, Table, View};

/// The globals that some roots lead to.
pub struct Reach<'m> {
    globals: &'m Globals,
    is_reached: Table<Global, bool>,
    pending: Vec<Global>,
}

impl<'m> Reach<'m> {
    pub fn new(globals: &'m Globals) -> Self {
        Self { globals, is_reached: globals.table(false), pending: Vec::new() }
    }

    pub fn add(&mut self, root: impl Into<Ref>) {
        if let Some(global) = root.into().global()
            && !std::mem::replace(&mut self.is_reached[global], true)
        {
            self.pending.push(global);
        }
    }

    /// Adds what an instruction of a function names.
    pub fn add_uses(&mut self, function: &Function, user: Local) {
        let inst = function.local(user);
        inst.args().iter().for_each(|&arg| self.add(arg));
        self.add(function.local_type(user));
        let decorations = self.globals.decoration_sets().get(inst.decorations);
        decorations.iter().flat_map(|decoration| decoration.refs()).for_each(|id| self.add(id));
    }

    pub fn finish(mut self) -> Table<Global, bool> {
        while let Some(global) = self.pending.pop() {
            named_by(self.globals, global).for_each(|named| self.add(named));
        }
        self.is_reached
    }
}

fn named_by(globals: &Globals, global: Global) -> impl Iterator<Item = Global> {
    let in_decorations = globals.decorations(global).iter().flat_map(|it| it.refs());
    let operands = globals.args(global).iter().copied().chain([globals.type_of(global)]);
    operands.chain(in_decorations).filter_map(Ref::global)
}

/// Every live global, after all that it names unless they are on a cycle.
pub fn operands_first(globals: &Globals) -> Vec<Global> {
    let (mut order, mut is_entered) = (Vec::new(), globals.table(false));
    let mut stack = Vec::new();
    for root in globals.all() {
        stack.push((root, false));
        while let Some((global, is_leaving)) = stack.pop() {
            if is_leaving {
                order.push(global);
            } else if globals.is_live(global) && !std::mem::replace(&mut is_entered[global], true) {
                stack.push((global, true));
                stack.extend(named_by(globals, global).map(|named| (named, false)));
            }
        }
    }
    order
}
