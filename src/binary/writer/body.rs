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
        for inst in function.insts_with_notes(block) {
            if function.local_head(inst).op == Op::Phi {
                self.leading(function, inst);
                continue;
            }
            // The location goes first, since nothing may part a merge from its branch.
            self.locate(function.location(inst));
            if inst == terminator
                && let Some(merge) = function.merge(block)
            {
                self.merge(function, merge);
            }
            self.local(function, inst);
        }
        self.location = Location::default();
    }

    /// Writes a parameter, variable or phi, which only an `OpLine` may precede.
    fn leading(&mut self, function: &Function, inst: Local) {
        self.locate(Location { line: function.location(inst).line, ..Location::default() });
        self.local(function, inst);
    }

    #[inline]
    fn local(&mut self, function: &Function, local: Local) {
        let draft = function.local(local).draft(function.local_type(local));
        let has_result = draft.op.has_result();
        let result =
            if has_result { self.ids.of_result(local, function.origin(local).id) } else { 0 };
        self.instruction(&draft, result);
    }

    fn merge(&mut self, function: &Function, merge: Merge) {
        let op = if merge.is_loop() { Op::LoopMerge } else { Op::SelectionMerge };
        let block = self.id(merge.block.into(), op);
        let continue_target = merge.continue_target.map(|target| self.id(target.into(), op));
        let parameters = function.merge_parameters(merge);
        self.raw(op, &[&[block], continue_target.as_slice(), &[merge.control], parameters]);
    }
}
