//! Types, constants, global variables and the size of the workgroup.

use std::num::NonZeroU32;

use super::decoder::{Decoder, Origin, Typed, ensure, locate, malformed};
use super::pointers::Pointer;
use super::types::{Kind, MatrixLayout, Type};
use crate::binary::RawInst;
use crate::eval::{Scalar, to_f64};
use crate::grammar::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use crate::grammar::{Class, Op};
use crate::hash::HashSet;
use crate::interpret::place::{Resource, SCRATCH};
use crate::interpret::program::{Action, Grouping, SHARED, Slot, Stop, unmodelled};
use crate::interpret::run::compute;
use crate::interpret::source::join;

/// From here on, a sum with a constant cancels digits that a half does not have.
const LARGE: f64 = 64.0;

impl Decoder<'_> {
    pub(super) fn globals(&mut self) -> Result<(), Stop> {
        self.declare_pointers()?;
        self.has_workgroup_blocks =
            self.source.globals().iter().any(|inst| self.is_workgroup_block(inst));
        let interface: HashSet<u32> = self.entry.interface.iter().copied().collect();
        for inst in self.source.globals().iter().filter(|inst| inst.op.has_result()) {
            let outcome = match inst.op {
                op if op.is_variable() => {
                    self.global_variable(inst, interface.contains(&inst.result))
                }
                op if op.class() == Class::ExtInst => self.describe(inst),
                Op::TypePointer | Op::TypeFunction => Ok(()),
                op if op.has_type() => self.global_constant(inst),
                op if op.is_type() => self.declare_type(inst),
                _ => Ok(()),
            };
            if let Err(stop) = outcome {
                self.values.remove(&inst.result);
                self.failures.insert(inst.result, locate(inst, stop));
            }
        }
        self.float_modes = self.read_float_modes()?;
        self.program.workgroup = self.workgroup_size()?;
        self.program.grouping = self.grouping();
        Ok(())
    }

    fn is_workgroup_block(&self, inst: &RawInst) -> bool {
        const WORKGROUP: u32 = StorageClass::Workgroup as u32;
        let data_type = match (inst.op, inst.inputs) {
            (Op::UntypedVariableKHR, &[WORKGROUP, data_type, ..]) => Some(data_type),
            (Op::Variable, [WORKGROUP, ..]) => {
                match self.types.get(&inst.result_type).map(|ty| &ty.kind) {
                    Some(&Kind::Pointer { pointee, .. }) => pointee,
                    _ => None,
                }
            }
            _ => None,
        };
        data_type.is_some_and(|ty| self.source.decoration(ty, Decoration::Block).is_some())
    }

    fn grouping(&self) -> Grouping {
        let has = |mode| self.source.modes(self.entry.function, mode).next().is_some();
        match (self.entry.model, self.program.workgroup) {
            (Some(ExecutionModel::Vertex), _) => Grouping::Vertices,
            (Some(ExecutionModel::Fragment), _) => Grouping::Fragments,
            (_, Some([width, ..])) if has(ExecutionMode::DerivativeGroupQuadsKHR) => {
                Grouping::Workgroup { quad_row: Some(width) }
            }
            (_, Some(_)) => Grouping::Workgroup {
                quad_row: has(ExecutionMode::DerivativeGroupLinearKHR).then_some(2),
            },
            (_, None) => Grouping::Alone,
        }
    }

    fn global_constant(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let value = match inst.op {
            Op::SpecConstantOp => self.declare_result(inst)?,
            _ => self.declare(inst)?,
        };
        let literal = match (inst.op, inst.inputs) {
            (Op::Undef, _) => return Ok(()),
            (Op::ConstantNull | Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::Constant | Op::SpecConstant, words) => join(words),
            _ => return self.computed_constant(inst),
        };
        let mut bits = literal;
        if let Kind::Scalar(scalar) = value.ty.kind {
            if let Some(id) = self.source.decoration(inst.result, Decoration::SpecId) {
                bits = self.constants.value(id, scalar, literal, self.entry.has_workgroup());
            }
            bits &= scalar.mask();
            if self.marks.relaxed && scalar == (Scalar::Float { width: 32 }) {
                let large = Some(to_f64(bits, 32)).filter(|x| x.is_finite() && x.abs() >= LARGE);
                self.program.large_constants.extend(large);
            }
        } else {
            ensure(inst.op == Op::ConstantNull)?;
        }
        self.program.cells[value.slot.range()].fill(Some(bits));
        Ok(())
    }

    fn computed_constant(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let (op, inputs) = match (inst.op, inst.inputs) {
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                (Op::CompositeConstruct, parts)
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, part) => {
                (Op::CompositeConstructReplicateEXT, part)
            }
            (Op::SpecConstantOp, [code, args @ ..]) => {
                (Op::from_code(*code).ok_or_else(malformed)?, args)
            }
            _ => return unmodelled("it has no model"),
        };
        let first = self.program.steps.len();
        let decoded = self.instruction(&RawInst { op, inputs, ..*inst });
        let steps = self.program.steps.split_off(first);
        decoded?;
        for step in steps {
            let cells = &mut self.program.cells;
            match &step.action {
                Action::Pure(pure) => compute(pure, step.result, cells, None),
                Action::Narrow(narrow) => {
                    cells.copy_within(narrow.from.range(), step.result.start as usize)
                }
                Action::Require { .. } => {}
                _ => return unmodelled("it has no model"),
            }
        }
        Ok(())
    }

    fn global_variable(&mut self, inst: &RawInst, is_listed: bool) -> Result<(), Stop> {
        use StorageClass::{Input, Output, Workgroup};
        self.declare(inst)?;
        let (variable, initializer) = self.variable_and_initializer(inst)?;
        let pointer = self.pointer(&variable)?;
        let initializer = initializer.unwrap_or_default();
        self.program.uses_shared_memory |= pointer.class == Workgroup;
        let address = if pointer.is_in_buffer
            && (pointer.class == Workgroup || self.entry.is_kernel())
        {
            self.scratch_variable(&pointer, initializer, is_listed)?
        } else if pointer.is_in_buffer {
            self.has_descriptor_arrays |= pointer.pointee.is_descriptor_array();
            let is_restrict = self.is_restrict(inst.result, &pointer.pointee);
            let restrict = NonZeroU32::new(inst.result).filter(|_| is_restrict);
            self.set_origin(inst.result, Origin { is_uniform: true, restrict, ..variable.origin });
            self.resource(inst.result, pointer.class, pointer.pointee.holds_handles())?
        } else {
            let len = pointer.pointee.cells;
            ensure([0, len].contains(&initializer.len))?;
            let shares_outputs = self.entry.has_workgroup()
                || self.entry.model == Some(ExecutionModel::TessellationControl);
            let (start, space) =
                if pointer.class == Workgroup || pointer.class == Output && shares_outputs {
                    self.charge(len.into())?;
                    let (shared, cells) = (&mut self.program.shared, &self.program.cells);
                    let start = shared.len();
                    shared.extend(&cells[initializer.range()]);
                    shared.resize(start + len as usize, None);
                    (start, SHARED)
                } else {
                    let start = self.allocate(len, None)?.start as usize;
                    self.program.cells.copy_within(initializer.range(), start);
                    (start, 0)
                };
            if is_listed && matches!(pointer.class, Input | Output) {
                self.connect(inst.result, &pointer.pointee, pointer.class, start)?;
            }
            start as u64 | space
        };
        self.program.cells[variable.single()?] = Some(address);
        Ok(())
    }

    fn scratch_variable(
        &mut self,
        pointer: &Pointer,
        initializer: Slot,
        is_listed: bool,
    ) -> Result<u64, Stop> {
        let address = match pointer.class {
            StorageClass::Workgroup if !self.entry.is_kernel() => SCRATCH,
            StorageClass::Workgroup | StorageClass::UniformConstant => self.scratch_address()?,
            _ => return unmodelled("a kernel's global variable has no model"),
        };
        // The block of another entry point does not zero this one's memory.
        if initializer.len > 0 && (is_listed || self.entry.is_kernel()) {
            let layout = self.layout(&pointer.pointee, MatrixLayout::default())?;
            self.program.initializers.push((address, layout, initializer));
        }
        Ok(address)
    }

    pub(super) fn address_of(&mut self, resource: Resource) -> Result<u64, Stop> {
        self.names
            .address(resource)
            .map_or_else(|| unmodelled("the module has too many bindings"), Ok)
    }

    /// glslang puts the decoration on every member of the block.
    fn is_restrict(&self, variable: u32, block: &Type) -> bool {
        let on_member = self.source.member_decoration(block.id, 0, Decoration::Restrict);
        self.source.decoration(variable, Decoration::Restrict).or(on_member).is_some()
    }

    fn resource(&mut self, id: u32, class: StorageClass, is_image: bool) -> Result<u64, Stop> {
        use StorageClass::{AtomicCounter, StorageBuffer, Uniform, UniformConstant};
        let decoration = |kind| self.source.decoration(id, kind);
        let set = decoration(Decoration::DescriptorSet).unwrap_or(0);
        let resource = match (decoration(Decoration::Binding), decoration(Decoration::Location)) {
            _ if !matches!(class, UniformConstant | Uniform | StorageBuffer | AtomicCounter) => {
                Resource::Class(class as u32)
            }
            (Some(binding), _) if is_image => Resource::Image { set, binding },
            (Some(binding), _) => Resource::Buffer { set, binding },
            (None, Some(location)) => Resource::Uniform { location },
            (None, None) => return unmodelled("it has no binding"),
        };
        let address = self.address_of(resource)?;
        if decoration(Decoration::Aliased).is_some() && !self.program.aliased.contains(&address) {
            self.program.aliased.push(address);
        }
        Ok(address + u64::from(decoration(Decoration::Offset).unwrap_or(0)))
    }

    fn workgroup_size(&self) -> Result<Option<[u32; 3]>, Stop> {
        let mode = |mode| self.source.modes(self.entry.function, mode).next();
        let literal = |words: &[u32]| words.iter().map(|&word| Some(word.into())).collect();
        let size: Vec<_> = if self.entry.model == Some(ExecutionModel::TessellationControl) {
            let vertices = mode(ExecutionMode::OutputVertices).and_then(<[u32]>::first);
            literal(&[vertices.copied().unwrap_or(1), 1, 1])
        } else if !self.entry.has_workgroup() {
            return Ok(None);
        } else if let Some(built_in) = self.workgroup_size_constant() {
            self.program.cells[built_in.slot.range()].to_vec()
        } else if let Some(ids) = mode(ExecutionMode::LocalSizeId) {
            ids.iter().map(|&id| self.constant(id).ok()).collect()
        } else {
            // A kernel may leave its size to the host.
            let unstated = if self.entry.is_kernel() { &[4, 1, 1] } else { &[1; 3] };
            literal(mode(ExecutionMode::LocalSize).unwrap_or(unstated))
        };
        match size[..] {
            [Some(x @ 1..=4096), Some(y @ 1..=4096), Some(z @ 1..=4096)] if x * y * z <= 4096 => {
                Ok(Some([x, y, z].map(|side| side as u32)))
            }
            _ => unmodelled("the workgroup does not have 1 to 4096 invocations"),
        }
    }

    fn workgroup_size_constant(&self) -> Option<&Typed> {
        let is_size = |inst: &&RawInst| {
            matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && self.source.decoration(inst.result, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize as u32)
        };
        self.values.get(&self.source.globals().iter().find(is_size)?.result)
    }
}
