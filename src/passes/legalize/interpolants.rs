//! Lets `InterpolateAt*` name the input itself, where a front end has passed its loaded value.
//!
//! Interpolation works lane by lane and leaves a constant as it is. So it moves up through whatever
//! only picks or gathers lanes, until it meets the load.

use smallvec::SmallVec;

use crate::grammar::spirv::StorageClass;
use crate::grammar::{Glsl, Op};
use crate::ir::{Draft, Editor, Intern, Local, Ref, View};
use crate::passes::Context;

/// How many instructions are looked at for one interpolation.
const FUEL: u32 = 64;
/// The argument of the extended instruction that holds the interpolant.
const INTERPOLANT: usize = 1;

/// Whether the instruction interpolates something that is no pointer.
pub fn takes_value(view: &impl View, inst: Local) -> bool {
    use Glsl::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
    let it = view.inst(inst);
    matches!(it.glsl(), Some(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset))
        && view.storage_class(view.type_of(it.arg(INTERPOLANT))).is_none()
}

pub fn fix_interpolants(ed: &mut Editor, _: &Context) {
    for inst in ed.locals().filter(|&inst| takes_value(ed, inst)).collect::<Vec<_>>() {
        let interpolant = ed.arg(inst, INTERPOLANT);
        if let Some(value) = (Interpolation { inst, fuel: FUEL }).of(ed, interpolant) {
            ed.replace(inst, value);
        }
    }
}

struct Interpolation {
    inst: Local,
    fuel: u32,
}

impl Interpolation {
    fn of(&mut self, ed: &mut Editor, value: Ref) -> Option<Ref> {
        self.fuel = self.fuel.checked_sub(1)?;
        let Some(source) = value.local() else { return Some(value) };
        let (ty, is_of_vector) = (ed.type_of(value), ed.is_vector(ed.type_of(ed.arg(value, 0))));
        let lane_operands = match ed.op(source) {
            Op::CopyObject | Op::VectorExtractDynamic => 1,
            Op::CompositeExtract if is_of_vector => 1,
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
                ed.inst(source).arg_count()
            }
            _ => {
                let pointer = self.pointer_to(ed, value)?;
                let copy = self.repeat(ed, self.inst, ty);
                ed.set_arg(copy, INTERPOLANT, pointer);
                return Some(copy.into());
            }
        };
        let mut args = SmallVec::<[Ref; 4]>::from_slice(ed.args(source));
        for arg in args.iter_mut().take(lane_operands) {
            *arg = self.of(ed, *arg)?;
        }
        let copy = self.repeat(ed, source, ty);
        ed.set_args(copy, &args);
        Some(copy.into())
    }

    fn repeat(&self, ed: &mut Editor, model: Local, ty: Ref) -> Local {
        ed.with_copy(model, |ed, draft| ed.insert_before(self.inst, Draft { ty, ..draft }))
    }

    /// The place among the inputs that a value was loaded from.
    fn pointer_to(&mut self, ed: &mut Editor, value: Ref) -> Option<Ref> {
        self.fuel = self.fuel.checked_sub(1)?;
        let source = ed.arg(value, 0);
        match ed.op(value) {
            Op::Load => (ed.storage_class(ed.type_of(source)) == Some(StorageClass::Input))
                .then_some(source),
            Op::CopyObject => self.pointer_to(ed, source),
            Op::CompositeExtract => {
                let mut args = vec![self.pointer_to(ed, source)?];
                args.extend(ed.literals(value).to_vec().into_iter().map(|index| ed.uint(index)));
                let ty = ed.pointer_type(StorageClass::Input, ed.type_of(value));
                Some(ed.insert_before(self.inst, Draft::new(Op::AccessChain, ty, &args)).into())
            }
            _ => None,
        }
    }
}
