//! The places where `RelaxedPrecision` lets a value pass through 16 bits.

use std::rc::Rc;

use super::decoder::{Decoder, Typed};
use super::types::{Kind, MatrixLayout, Type};
use crate::binary::RawInst;
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::grammar::spirv::Decoration;
use crate::interpret::program::{Action, Function, Narrow, Operand, Slot, Stop, Usage};

impl Decoder<'_> {
    pub(super) fn is_relaxed(&self, id: u32) -> bool {
        self.marks.relaxed && self.source.decoration(id, Decoration::RelaxedPrecision).is_some()
    }

    /// Narrows a result that is relaxed, or the relaxed members of any other.
    pub(super) fn narrow_result(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let is_relaxed = self.is_relaxed(inst.result)
            || matches!((inst.op, inst.inputs), (Op::FunctionCall, &[callee, ..]) if self.is_relaxed(callee));
        let Typed { slot, ty, .. } = self.value(inst.result)?;
        self.narrow(slot, slot, &ty, is_relaxed)
    }

    /// Copies a value, narrowing all of it or only its relaxed members.
    pub(super) fn narrow(
        &mut self,
        to: Slot,
        from: Slot,
        ty: &Type,
        is_relaxed: bool,
    ) -> Result<(), Stop> {
        if is_relaxed || ty.has_relaxed_member {
            self.charge(ty.walk_cost())?;
            let mut scalars = Vec::new();
            list_relaxed(ty, is_relaxed, &mut scalars);
            if to != from || scalars.iter().any(Option::is_some) {
                self.emit_narrow(to, Narrow { from, scalars: scalars.into(), usage: Usage::Value });
            }
        }
        Ok(())
    }

    /// Replaces the operands of a relaxed instruction with narrowed copies.
    pub(super) fn narrow_operands(
        &mut self,
        function: Function,
        args: &mut [Operand],
    ) -> Result<(), Stop> {
        use Op::{ShiftLeftLogical, ShiftRightArithmetic, ShiftRightLogical};
        let is_shift = matches!(
            function,
            Function::Core(ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)
        );
        for (position, arg) in args.iter_mut().enumerate() {
            let Some(scalar) = relaxable(arg.shape.scalar) else { continue };
            let usage = if is_shift && position == 1 { Usage::ShiftCount } else { Usage::Operand };
            let (from, scalars) = (arg.slot, Rc::from(vec![Some(scalar); arg.slot.len as usize]));
            arg.slot = self.allocate(from.len, None)?;
            self.emit_narrow(arg.slot, Narrow { from, scalars, usage });
        }
        Ok(())
    }

    fn emit_narrow(&mut self, result: Slot, narrow: Narrow) {
        self.program.is_relaxed = true;
        self.emit(result, Action::Narrow(narrow));
    }
}

fn relaxable(scalar: Scalar) -> Option<Scalar> {
    (scalar.width() == 32).then_some(scalar)
}

fn list_relaxed(ty: &Type, is_relaxed: bool, scalars: &mut Vec<Option<Scalar>>) {
    match ty.kind {
        Kind::Scalar(scalar) => scalars.push(relaxable(scalar).filter(|_| is_relaxed)),
        Kind::Handle | Kind::Pointer { .. } => scalars.push(None),
        _ if ty.cells == 0 => {}
        _ => {
            for part in (0..ty.count()).filter_map(|index| ty.part(index, MatrixLayout::default()))
            {
                list_relaxed(&part.ty, is_relaxed || part.is_relaxed, scalars);
            }
        }
    }
}
