//! Writes one function.

use super::Writer;
use crate::grammar::Op;
use crate::ir::{Block, Function, Local, Location, Merge};

impl<'m> Writer<'m> {
    pub(super) fn function(&mut self, function: &'m Function) {
        self.ids.enter(function);
        self.locate(self.module.globals.origin(function.declaration()).location);
        self.global(function.declaration());
        for &parameter in function.parameters() {
            self.leading(function, parameter);
        }
        for &block in function.output_order().iter() {
            self.block(function, block);
        }
        self.raw(Op::FunctionEnd, &[]);
    }

    fn block(&mut self, function: &Function, block: Block) {
        let label = self.id(block.into(), Op::Label);
        self.raw(Op::Label, &[&[label]]);
        if block == Block::ENTRY {
            function.variables().for_each(|variable| self.leading(function, variable));
        }
        let terminator = function.terminator(block);
        let is_located = function.has_locations() || self.location != Location::NONE;
        for inst in function.insts_with_debug(block) {
            // The location goes first, since nothing may part a merge from its branch.
            if is_located {
                self.locate(location_of(function, inst));
            }
            if inst == terminator
                && let Some(merge) = function.merge(block)
            {
                self.merge(function, merge);
            }
            self.local(function, inst);
        }
        self.location = Location::default();
    }

    /// Writes a parameter or a variable.
    fn leading(&mut self, function: &Function, inst: Local) {
        self.locate(location_of(function, inst));
        self.local(function, inst);
    }

    #[inline(always)]
    fn local(&mut self, function: &Function, local: Local) {
        let inst = function.local(local);
        let result = if inst.op.has_result() { self.ids.of_result(local, inst.id) } else { 0 };
        self.stored(inst, function.local_type(local), result);
    }

    fn merge(&mut self, function: &Function, merge: Merge) {
        let op = if merge.is_loop() { Op::LoopMerge } else { Op::SelectionMerge };
        let block = self.id(merge.block.into(), op);
        let continue_target = merge.continue_target.map(|target| self.id(target.into(), op));
        let parameters = function.merge_parameters(merge);
        self.raw(op, &[&[block], continue_target.as_slice(), &[merge.control], parameters]);
    }
}

fn location_of(function: &Function, inst: Local) -> Location {
    let location = function.location(inst);
    if function.local_head(inst).op.takes_debug_line() { location } else { location.only_line() }
}
