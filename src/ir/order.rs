//! The order of blocks, which follows from the control flow.

use std::borrow::Cow;

use super::{Block, Function, Table};

/// The edges out of every block, gathered once so that graph searches need not read terminators.
pub struct Edges {
    /// For each block, three offsets: the start of its branch targets, the start of its merge and
    /// continue target, and the end.
    bounds: Table<Block, [u32; 3]>,
    blocks: Vec<Block>,
}

impl Edges {
    pub fn of(f: &Function) -> Self {
        let mut bounds = f.block_table([0; 3]);
        let mut blocks = Vec::with_capacity(2 * f.block_bound());
        for block in f.blocks() {
            let start = blocks.len() as u32;
            for target in f.targets(block) {
                blocks.push(target);
            }
            let middle = blocks.len() as u32;
            if let Some(merge) = f.merge(block) {
                blocks.extend(merge.continue_target);
                blocks.push(merge.block);
            }
            bounds[block] = [start, middle, blocks.len() as u32];
        }
        Self { bounds, blocks }
    }

    /// Leaves only the edges of branches.
    pub fn forget_merges(&mut self) {
        self.bounds.values_mut().iter_mut().for_each(|[_, middle, end]| *end = *middle);
    }

    /// As [`Function::targets`].
    #[inline]
    pub fn targets(&self, block: Block) -> &[Block] {
        let [start, middle, _] = self.bounds[block];
        &self.blocks[start as usize..middle as usize]
    }

    /// Reverse postorder, with each header's merge and continue target taken as its first edges.
    ///
    /// A construct is then the run of blocks from its header to just before its merge, and a
    /// continue construct is the end of its loop's run. Blocks that not even those edges reach are
    /// left out.
    pub fn structured_order(&self, f: &Function) -> Vec<Block> {
        let mut postorder = Vec::with_capacity(f.block_bound());
        let mut is_entered = f.block_table(false);
        // Each block on the path, with those of its edges that are still to be taken.
        let mut path = Vec::with_capacity(32);
        let mut next = f.has_body().then_some(Block::ENTRY);
        while let Some(mut block) = next {
            is_entered[block] = true;
            let [start, _, end] = self.bounds[block];
            let mut edges = &self.blocks[start as usize..end as usize];
            next = loop {
                match edges.split_off_last() {
                    Some(&target) if is_entered[target] => {}
                    Some(&target) => {
                        path.push((block, edges));
                        break Some(target);
                    }
                    None => {
                        postorder.push(block);
                        let Some(outer) = path.pop() else { break None };
                        (block, edges) = outer;
                    }
                }
            };
        }
        postorder.reverse();
        postorder
    }
}

impl Function {
    /// The input's order while the control flow is untouched, and the structured order after.
    pub fn output_order(&self) -> Cow<'_, [Block]> {
        let (input, revision) = &self.input_order;
        if *revision == self.cfg_revision() {
            return input.into();
        }
        let mut order = Edges::of(self).structured_order(self);
        let mut is_listed = self.block_table(false);
        order.iter().for_each(|&block| is_listed[block] = true);
        order.extend(self.blocks().filter(|&block| !is_listed[block]));
        order.into()
    }
}
