//! Writes the code that is to stand for one instruction.

use crate::grammar::{ExtSet, Glsl, Op};
use crate::ir::{Draft, Editor, Intern, Local, Ref, Type, View};

pub struct Builder<'e, 'm> {
    pub ed: &'e mut Editor<'m>,
    /// The instruction that is being replaced.
    pub original: Local,
    glsl_import: Ref,
}

impl<'e, 'm> Builder<'e, 'm> {
    pub fn new(ed: &'e mut Editor<'m>, original: Local, glsl_import: Ref) -> Self {
        Self { ed, original, glsl_import }
    }

    pub fn result_type(&self) -> Type {
        self.ed.type_of(self.original)
    }

    /// The first operands of the original, with [`Ref::NONE`] for those that it lacks.
    pub fn operands<const N: usize>(&self) -> [Ref; N] {
        let operands = self.ed.inst(self.original).operands();
        std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default())
    }

    pub fn add(&mut self, draft: Draft) -> Ref {
        self.ed.insert_before(self.original, draft).into()
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Ref]) -> Ref {
        self.add(Draft::new(op, ty, args))
    }

    pub fn glsl(&mut self, instruction: Glsl, ty: Type, operands: &[Ref]) -> Ref {
        let args = [&[self.glsl_import], operands].concat();
        self.add(Draft::extended(ExtSet::Glsl, ty, &args, &[instruction as u32]))
    }

    pub fn test(&mut self, op: Op, left: Ref, right: Ref) -> Ref {
        let ty = self.ed.bool_type();
        self.op(op, ty, &[left, right])
    }

    pub fn lane(&mut self, vector: Ref, lane: u32) -> Ref {
        let ty = self.ed.part_type(self.ed.type_of(vector), lane);
        self.add(Draft::new(Op::CompositeExtract, ty, &[vector]).literals(&[lane]))
    }

    /// Before SPIR-V 1.4, a select of vectors takes a condition for each lane.
    pub fn select(&mut self, mut condition: Ref, if_true: Ref, if_false: Ref) -> Ref {
        let (ty, boolean) = (self.ed.type_of(if_true), self.ed.bool_type());
        if let Some(lanes) = self.ed.part_count(ty) {
            let mask = self.ed.vector_type(boolean, lanes);
            condition = self.op(Op::CompositeConstruct, mask, &vec![condition; lanes as usize]);
        }
        self.op(Op::Select, ty, &[condition, if_true, if_false])
    }

    /// The original becomes the instruction that made `value`, and so keeps its id and decorations.
    pub fn finish(&mut self, value: Ref) {
        let (original, last) = (self.original, value.local().expect("the builder made it"));
        let decorations = self.ed.inst(original).decorations;
        self.ed.with_copy(last, |ed, draft| ed.rewrite(original, draft.decorated(decorations)));
        self.ed.remove(last);
    }
}
