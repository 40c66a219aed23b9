//! The order of blocks, which follows from the control flow.

use std::borrow::Cow;

use super::{Block, Function};

impl Function {
    /// Reverse postorder, with each header's merge and continue target taken as its first edges.
    ///
    /// A construct is then the run of blocks from its header to just before its merge, and a
    /// continue construct is the end of its loop's run. Blocks that not even those edges reach are
    /// left out.
    pub fn structured_order(&self) -> Vec<Block> {
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut is_entered = self.block_table(false);
        // A block, and whether it is being left.
        let mut stack = Vec::with_capacity(32);
        stack.extend(self.has_body().then_some((Block::ENTRY, false)));
        while let Some((block, is_leaving)) = stack.pop() {
            if is_leaving {
                postorder.push(block);
            } else if !std::mem::replace(&mut is_entered[block], true) {
                stack.push((block, true));
                let mut enter = |target| stack.push((target, false));
                self.targets(block).filter(|&target| !is_entered[target]).for_each(&mut enter);
                if let Some(merge) = self.merge(block) {
                    merge.continue_target.into_iter().for_each(&mut enter);
                    enter(merge.block);
                }
            }
        }
        postorder.reverse();
        postorder
    }

    /// The input's order while the control flow is untouched, and the structured order after.
    pub fn output_order(&self) -> Cow<'_, [Block]> {
        let (input, revision) = &self.input_order;
        if *revision == self.cfg_revision() {
            return input.into();
        }
        let mut order = self.structured_order();
        let mut is_listed = self.block_table(false);
        order.iter().for_each(|&block| is_listed[block] = true);
        order.extend(self.blocks().filter(|&block| !is_listed[block]));
        order.into()
    }
}
