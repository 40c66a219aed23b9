//! Gives the results of a function their cells, in proportion to the size of the module.

use super::decoder::{Decoder, Typed, locate};
use crate::binary::RawInst;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::interpret::program::{Stop, unmodelled};

/// Results may take this many cells, and this many more for each instruction of the module.
const RESULT_CELLS: (u64, u64) = (1 << 19, 32);
/// From this many cells on, it pays to look whether an insertion can work in place.
const LARGE: u32 = 64;

impl Decoder<'_> {
    pub(super) fn declare_results(&mut self, body: &[RawInst]) {
        let mut uses = None;
        for block in body.chunk_by(|_, next| next.op != Op::Label) {
            // The results of the block's insertions that have one use. Each is made afresh before
            // the rest of the block runs, so an insertion there may overwrite it.
            let mut spare = HashMap::default();
            for inst in block.iter().filter(|inst| inst.op.has_type()) {
                let whole = inst.inputs.get(1).filter(|_| inst.op == Op::CompositeInsert);
                let declared = match whole.and_then(|whole| spare.remove(whole)) {
                    Some(value) => Ok(self.declare_as(inst, value)),
                    None => self.declare_result(inst),
                };
                match declared {
                    Ok(value) if whole.is_some() && value.slot.len >= LARGE => {
                        let uses = uses.get_or_insert_with(|| count_words(body));
                        if uses.get(&inst.result) == Some(&1) {
                            spare.insert(inst.result, value);
                        }
                    }
                    Ok(_) => {}
                    Err(stop) => drop(self.failures.insert(inst.result, locate(inst, stop))),
                }
            }
        }
    }

    pub(super) fn declare_result(&mut self, inst: &RawInst) -> Result<Typed, Stop> {
        let limit = RESULT_CELLS.0 + RESULT_CELLS.1 * self.source.len() as u64;
        let cells = self.result_cells + u64::from(self.ty(inst.result_type)?.cells);
        if cells > limit {
            return unmodelled(format!("its results take more than {limit} scalars"));
        }
        self.result_cells = cells;
        self.declare(inst)
    }
}

/// At least the number of uses of each id. A literal counts too, unless it indexes an insertion.
fn count_words(body: &[RawInst]) -> HashMap<u32, u32> {
    let mut counts = HashMap::default();
    for inst in body {
        let ids = if inst.op == Op::CompositeInsert { 2 } else { usize::MAX };
        inst.inputs.iter().take(ids).for_each(|&word| *counts.entry(word).or_default() += 1);
    }
    counts
}
