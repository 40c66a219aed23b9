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
        enum Step {
            Enter(Block),
            Leave(Block),
        }
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut is_entered = self.block_table(false);
        let mut stack = Vec::with_capacity(32);
        stack.extend(self.has_body().then_some(Step::Enter(Block::ENTRY)));
        while let Some(step) = stack.pop() {
            match step {
                Step::Leave(block) => postorder.push(block),
                Step::Enter(block) if is_entered[block] => {}
                Step::Enter(block) => {
                    is_entered[block] = true;
                    stack.push(Step::Leave(block));
                    stack.extend(self.targets(block).map(Step::Enter));
                    if let Some(merge) = self.merge(block) {
                        stack.extend(merge.continue_target.map(Step::Enter));
                        stack.push(Step::Enter(merge.block));
                    }
                }
            }
        }
        postorder.reverse();
        postorder
    }

    /// The input's order while the control flow is untouched, and the structured order after.
    pub fn output_order(&self) -> Cow<'_, [Block]> {
        let (input, revision) = &self.input_order;
        if *revision == self.cfg_revision {
            return input.into();
        }
        let mut order = self.structured_order();
        let mut is_listed = self.block_table(false);
        order.iter().for_each(|&block| is_listed[block] = true);
        order.extend(self.blocks().filter(|&block| !is_listed[block]));
        order.into()
    }
}
