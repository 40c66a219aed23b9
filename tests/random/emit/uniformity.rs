//! Which values are the same in all invocations that compute them together.
//!
//! Some are so only where they stand: a selector within its arm, and a counter on one trip of its
//! loop. An index that is made of those needs no mark, and must not be used anywhere else.

use spvopt::rspirv::spirv::{Capability, Decoration, Op};

use super::interface::DESCRIPTORS;
use super::{Emitter, Value};
use crate::random::ast::{Expr, Home, Node};
use crate::random::types::UINT;

#[derive(Clone)]
pub enum Agreed {
    Value(Value),
    Counter(Expr),
}

impl Emitter<'_> {
    /// Offers an integer to the code that follows, if it has 32 bits.
    pub(super) fn agree(&mut self, agreed: Agreed) {
        let (Agreed::Value(Value { ty, .. }) | Agreed::Counter(Expr { ty, .. })) = &agreed;
        if ty.scalar().width() == 32 {
            self.agreed.push(agreed);
        }
    }

    pub(super) fn agreed_word(&mut self, skipped: usize) -> Value {
        let value = match self.agreed.iter().rev().cycle().nth(skipped).cloned() {
            Some(Agreed::Value(value)) => value,
            Some(Agreed::Counter(counter)) => self.expr(&counter),
            None => self.number(&UINT, skipped as i64),
        };
        self.cast(value, &UINT)
    }

    pub(super) fn is_uniform(&self, expr: &Expr) -> bool {
        !expr.any(&|inner| match inner.node {
            Node::Variable(at) => {
                let home = self.program.variables[at].home;
                !matches!(home, Home::UniformBuffer { .. } | Home::PushConstant)
            }
            Node::Constant(_) | Node::Spec(_) | Node::Agreed(_) | Node::Narrow => false,
            Node::Member(_) | Node::Element | Node::Op(..) | Node::Glsl(_) => false,
            _ => true,
        })
    }

    /// An index for an array of push constants, where no mark can allow one that is not uniform.
    pub(super) fn uniform_index(&mut self, index: &Expr, limit: u32) -> u32 {
        let instead = Expr::new(&UINT, Node::Agreed(0), Vec::new());
        self.below(if self.is_uniform(index) { index } else { &instead }, limit).id
    }

    /// An index for an array of descriptors, and whether what it selects must be marked
    /// `NonUniform`. The capabilities are those for a dynamic index and for a marked one.
    pub(super) fn descriptor_index(
        &mut self,
        index: &Expr,
        [dynamic, non_uniform]: [Capability; 2],
    ) -> (u32, bool) {
        self.globals.capabilities.insert(dynamic);
        let value = self.below(index, DESCRIPTORS);
        if self.is_uniform(index) {
            return (value.id, false);
        }
        self.globals.capabilities.extend([Capability::ShaderNonUniform, non_uniform]);
        self.extend_before(5, "SPV_EXT_descriptor_indexing");
        let marked = self.compute(Op::CopyObject, &value.ty, &[value.id]).id;
        self.mark_non_uniform_if(true, marked);
        (marked, true)
    }

    pub(super) fn mark_non_uniform_if(&mut self, is_non_uniform: bool, id: u32) {
        if is_non_uniform {
            self.globals.decorate(id, Decoration::NonUniform, &[]);
        }
    }

    pub(super) fn mark_uniform(&mut self, expr: &Expr, value: &Value) {
        if self.settings.has_uniform_marks && expr.style.has(6, 2) && self.is_uniform(expr) {
            self.globals.decorate(value.id, Decoration::Uniform, &[]);
        }
    }
}
