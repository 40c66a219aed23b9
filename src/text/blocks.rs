//! The order and the nesting of a function's blocks in a listing. Any control flow is taken: what
//! the entry does not reach comes last, and a branch to no block is ignored.

use std::ops::Range;

use super::listing::Line;
use crate::grammar::Op;
use crate::hash::HashMap;

/// Deeper blocks are indented no further, or the text would grow quadratically.
const MOST_DEPTH: usize = 128;

#[derive(Default)]
struct Block {
    lines: Range<usize>,
    /// Each successor, and how much deeper it lies. The merge and the continue target come first.
    edges: Vec<(usize, usize)>,
}

pub struct Blocks(Vec<Block>);

impl Blocks {
    /// `body` runs from a function's first label up to its `OpFunctionEnd`.
    pub fn of(body: &[Line]) -> Self {
        let starts: Vec<usize> = (0..body.len()).filter(|&at| body[at].is(Op::Label)).collect();
        let by_label: HashMap<u32, usize> =
            starts.iter().enumerate().map(|(index, &at)| (body[at].result, index)).collect();
        let ends = starts.iter().skip(1).copied().chain([body.len()]);
        let block = |(&start, end)| {
            let mut edges = Vec::new();
            for line in &body[start..end] {
                let targets = line.ids.iter().filter_map(|id| by_label.get(id).copied());
                match line.op {
                    Some(Op::SelectionMerge | Op::LoopMerge) => edges.extend(targets.zip([0, 1])),
                    Some(op) if op.is_branch() => {
                        let step = if op == Op::Branch && edges.is_empty() { 0 } else { 2 };
                        edges.extend(targets.rev().map(|target| (target, step)));
                    }
                    _ => {}
                }
            }
            Block { lines: start..end, edges }
        };
        Self(starts.iter().zip(ends).map(block).collect())
    }

    /// Reverse postorder, in which a construct's blocks lie between its header and its merge.
    fn structured_order(&self) -> Vec<&Block> {
        let mut is_entered: Vec<bool> = (0..self.0.len()).map(|index| index == 0).collect();
        let mut path = Vec::from_iter(self.0.first().map(|entry| (entry, entry.edges.iter())));
        let mut order = Vec::new();
        while let Some((block, edges)) = path.last_mut() {
            if let Some(&(next, _)) = edges.find(|&&(next, _)| !is_entered[next]) {
                is_entered[next] = true;
                path.push((&self.0[next], self.0[next].edges.iter()));
            } else {
                order.push(*block);
                path.pop();
            }
        }
        order.reverse();
        let unreached = self.0.iter().zip(is_entered).filter(|&(_, is_entered)| !is_entered);
        order.extend(unreached.map(|(block, _)| block));
        order
    }

    /// Sets each line's depth. A block's code lies one deeper than its label.
    pub fn nest(&self, body: &mut [Line]) {
        let mut depths = HashMap::default();
        for block in self.structured_order() {
            let depth: usize = *depths.entry(block.lines.start).or_default();
            for &(next, step) in &block.edges {
                depths.entry(self.0[next].lines.start).or_insert((depth + step).min(MOST_DEPTH));
            }
            for line in &mut body[block.lines.clone()] {
                line.depth = depth + usize::from(!line.is(Op::Label));
            }
        }
    }

    pub fn reorder(&self, body: &mut [Line]) {
        let places = self.structured_order().into_iter().flat_map(|block| block.lines.clone());
        let lines: Vec<Line> = places.map(|at| std::mem::take(&mut body[at])).collect();
        body.iter_mut().zip(lines).for_each(|(place, line)| *place = line);
    }
}
