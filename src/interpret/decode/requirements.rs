//! What instructions require of their operands: uniform descriptors and values, and divisors.

use super::decoder::{Decoder, Typed};
use crate::grammar::Op;
use crate::grammar::spirv::{Decoration, Scope, StorageClass};
use crate::interpret::place::ELEMENT;
use crate::interpret::program::{Action, Function, Operand, Requirement, Slot, Stop};

impl Decoder<'_> {
    pub(super) fn require(&mut self, requirement: Requirement) {
        self.program.requires_uniformity |= matches!(requirement, Requirement::Uniform { .. });
        self.emit(Slot::default(), Action::Require { requirement, word: self.word });
    }

    /// For an access through a pointer. To load an image's handle is not yet to access the image.
    pub(super) fn require_uniform_pointer(&mut self, pointer: &Typed, class: StorageClass) {
        use StorageClass::{Image, PushConstant, StorageBuffer, Uniform};
        match class {
            PushConstant if !pointer.origin.is_uniform => {
                let otherwise = "reads an array of push constants at an index that is not uniform";
                self.require(Requirement::Uniform { value: pointer.slot, unit: 1, otherwise });
            }
            Uniform | StorageBuffer | Image => self.require_uniform_descriptor(pointer),
            _ => {}
        }
    }

    /// For an access to a buffer, or to an image with its sampler.
    pub(super) fn require_uniform_descriptor(&mut self, operand: &Typed) {
        if self.has_descriptor_arrays && !operand.origin.is_uniform && !operand.is_non_uniform {
            let otherwise = "uses a descriptor that is not uniform, without NonUniform";
            self.require(Requirement::Uniform { value: operand.slot, unit: ELEMENT, otherwise });
        }
    }

    pub(super) fn require_uniform_if_marked(&mut self, id: u32) -> Result<(), Stop> {
        let is_marked = match self.source.decoration(id, Decoration::UniformId) {
            Some(scope) => self.constant(scope)? != Scope::Invocation as u64,
            None => self.source.decoration(id, Decoration::Uniform).is_some(),
        };
        if is_marked {
            let otherwise = "has a value that is marked Uniform and is not";
            self.require(Requirement::Uniform { value: self.value(id)?.slot, unit: 1, otherwise });
        }
        Ok(())
    }

    pub(super) fn require_divisor(&mut self, function: Function, args: &[Operand]) {
        use Op::{SDiv, SMod, SRem, UDiv, UMod};
        if let (Function::Core(UDiv | SDiv | UMod | SRem | SMod), [_, divisor]) = (function, args)
            && !self.program.cells[divisor.slot.range()].iter().all(|it| matches!(it, Some(1..)))
        {
            self.require(Requirement::NonZero(divisor.slot));
        }
    }
}
