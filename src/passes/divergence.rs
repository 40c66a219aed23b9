//! Whether an instruction may move to where a different set of invocations runs it together.

use super::Context;
use crate::analysis::{Snapshot, Uniformity, uniform_operands, uniformity_by_operands};
use crate::ir::{Editor, Local};

/// Answers for one run of a pass. The analysis is made only when a value comes up whose operands do
/// not settle the question.
#[derive(Default)]
pub struct Divergence(Option<Snapshot<Uniformity>>);

impl Divergence {
    pub fn is_uniform(&mut self, ed: &Editor, cx: &Context, value: Local) -> bool {
        uniformity_by_operands(ed, cx.features, value).unwrap_or_else(|| {
            self.0
                .get_or_insert_with(|| cx.uniformity(ed, cx.features).snapshot())
                .is_uniform(value)
        })
    }

    /// Whether every operand that the instruction needs uniform is uniform everywhere.
    pub fn is_indifferent(&mut self, ed: &Editor, cx: &Context, inst: Local) -> bool {
        uniform_operands(ed, inst).into_iter().all(|operand| self.is_uniform(ed, cx, operand))
    }
}
