//! What is particular to OpenCL kernels: arguments, variables as bytes, and OpenCL.std.
//!
//! A kernel may cast any pointer, so all of its memory but the built-ins is addressed by byte.

use super::decoder::{Decoder, Typed, malformed};
use super::types::{Kind, MatrixLayout};
use crate::binary::RawInst;
use crate::grammar::spirv::{Decoration, GlslStd450Op as Glsl, StorageClass};
use crate::grammar::{ExtSet, Op};
use crate::interpret::place::{ELEMENT, PRIVATE_BYTES, RESOURCE, Resource, SCRATCH};
use crate::interpret::program::{Access, Action, Function, Pure, Stop, unmodelled};

impl Decoder<'_> {
    /// A pointer leads to a seeded buffer of its own, and any other argument is read from one.
    pub(super) fn kernel_argument(&mut self, id: u32, position: u32) -> Result<(), Stop> {
        let argument = self.value(id)?;
        let mut address = self.address_of(Resource::Argument(position))?;
        match argument.ty.kind {
            Kind::Pointer { class: Some(StorageClass::Function), .. } => {
                return unmodelled("a struct that is passed by value has no model");
            }
            Kind::Pointer { class: Some(StorageClass::Workgroup), .. } => {
                self.program.uses_shared_memory = true;
                address = self.scratch_address()?;
            }
            Kind::Pointer { .. } => {
                let promises = [Decoration::FuncParamAttr, Decoration::Restrict];
                if promises.iter().all(|&kind| self.source.decoration(id, kind).is_none()) {
                    self.program.aliased.push(address);
                }
            }
            _ => {
                let pointer = self.allocate(1, Some(address))?.start as usize;
                let layout = Some(self.layout(&argument.ty, MatrixLayout::default())?);
                self.emit(
                    argument.slot,
                    Action::Load { pointer, layout, access: Access::default() },
                );
                return Ok(());
            }
        }
        self.program.cells[argument.single()?] = Some(address);
        Ok(())
    }

    /// The first element of scratch memory is left to the Workgroup blocks.
    pub(super) fn scratch_address(&mut self) -> Result<u64, Stop> {
        self.scratch_variables += 1;
        match self.scratch_variables * ELEMENT {
            RESOURCE.. => unmodelled("the kernel has too many variables"),
            offset => Ok(SCRATCH + offset),
        }
    }

    pub(super) fn kernel_variable(&mut self, variable: &Typed) -> Result<(), Stop> {
        let ty = self.pointer(variable)?.pointee;
        if ty.size > PRIVATE_BYTES {
            return unmodelled(format!("it takes more than {PRIVATE_BYTES} bytes"));
        }
        let (address, layout) =
            (self.scratch_address()?, self.layout(&ty, MatrixLayout::default())?);
        self.emit(variable.slot, Action::Allocate { address, layout });
        Ok(())
    }

    /// The address of a variable differs from module to module, so it must not become a number.
    pub(super) fn refuse_to_show_address(&self, result: &Typed, value: &Typed) -> Result<(), Stop> {
        match (&result.ty.kind, &value.ty.kind) {
            (Kind::Pointer { .. }, _) => Ok(()),
            (_, &Kind::Pointer { class, .. })
                if self.entry.is_kernel() && class != Some(StorageClass::CrossWorkgroup) =>
            {
                unmodelled("the address of a variable has no model")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_decorated_conversion(&self, inst: &RawInst) -> Result<(), Stop> {
        let has = |kind| self.source.decoration(inst.result, kind).is_some();
        if self.entry.is_kernel()
            && (has(Decoration::SaturatedConversion) || has(Decoration::FPRoundingMode))
        {
            return unmodelled("saturation and directed rounding have no model");
        }
        Ok(())
    }

    pub(super) fn opencl(&mut self, inst: &RawInst, number: u32, args: &[u32]) -> Result<(), Stop> {
        let result = self.value(inst.result)?;
        match (ExtSet::OpenCl.find(number).map_or("", |entry| entry.name), args) {
            ("vloadn", &[index, pointer, _]) => {
                let pointer = self.vector_address(pointer, index, &result)?;
                self.load(&pointer, result.slot)
            }
            ("vstoren", &[vector, index, pointer]) => {
                let vector = self.value(vector)?;
                let pointer = self.vector_address(pointer, index, &vector)?;
                self.store(&pointer, vector.slot)
            }
            (name, _) => match equivalent(name) {
                Some(function) => self.arithmetic(inst, function, &result, args),
                None => self.opaque(inst),
            },
        }
    }

    /// The vectors of `vloadn` and `vstoren` lie one after another, without padding.
    fn vector_address(&mut self, base: u32, index: u32, vector: &Typed) -> Result<Typed, Stop> {
        let base = self.pointer_to(base, vector.ty.id)?;
        let stride =
            vector.ty.part(vector.ty.count(), MatrixLayout::default()).ok_or_else(malformed)?.byte;
        let (address, indices) =
            (self.temporary(base.ty.clone())?, [self.index(index, stride, None)?].into());
        self.emit(
            address.slot,
            Action::Pure(Pure::Chain { base: base.single()?, offset: 0, indices }),
        );
        Ok(address)
    }
}

/// The instruction that computes the same as one of OpenCL.std, wherever it is defined.
fn equivalent(name: &str) -> Option<Function> {
    Some(Function::Glsl(match name {
        "popcount" => return Some(Function::Core(Op::BitCount)),
        "fabs" => Glsl::FAbs,
        "floor" => Glsl::Floor,
        "ceil" => Glsl::Ceil,
        "trunc" => Glsl::Trunc,
        "rint" => Glsl::RoundEven,
        "sqrt" => Glsl::Sqrt,
        "rsqrt" => Glsl::InverseSqrt,
        "sin" => Glsl::Sin,
        "cos" => Glsl::Cos,
        "tan" => Glsl::Tan,
        "exp" => Glsl::Exp,
        "exp2" => Glsl::Exp2,
        "log" => Glsl::Log,
        "log2" => Glsl::Log2,
        "powr" => Glsl::Pow,
        "fma" | "mad" => Glsl::Fma,
        "mix" => Glsl::FMix,
        "fmin" => Glsl::NMin,
        "fmax" => Glsl::NMax,
        "fclamp" => Glsl::NClamp,
        "s_abs" => Glsl::SAbs,
        "s_min" => Glsl::SMin,
        "s_max" => Glsl::SMax,
        "s_clamp" => Glsl::SClamp,
        "u_min" => Glsl::UMin,
        "u_max" => Glsl::UMax,
        "u_clamp" => Glsl::UClamp,
        "length" => Glsl::Length,
        "distance" => Glsl::Distance,
        _ => return None,
    }))
}
