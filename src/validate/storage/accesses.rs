//! The instructions whose rules depend on how memory or their operands are decorated.

use super::offsets::Layouts;
use crate::binary::RawInst;
use crate::grammar::spirv::{
    AddressingModel, Capability, Decoration, FPFastMathMode, StorageClass,
};
use crate::grammar::{Context, ExtSet, Kind, Op};
use crate::hash::HashSet;
use crate::validate::annotations::{Applied, Decorations};
use crate::validate::error::{Check, Locate};
use crate::validate::module::{Module, Role};
use crate::validate::scan::Outline;
use crate::validate::ty::{FLOAT, Form, Id};

/// What a function does that only some entry points may do, by the place of one such instruction.
#[derive(Clone, Copy, Default)]
pub struct Accesses {
    pub reads_output: Option<usize>,
    pub writes_hit_attribute: Option<usize>,
    /// `NoContraction` or `Fast`, which `FPFastMathDefault` replaces.
    pub uses_old_float_controls: Option<usize>,
}

pub fn check(
    module: &Module,
    outline: &Outline,
    decorations: &Decorations,
    layouts: &mut Layouts,
) -> Check<Vec<Accesses>> {
    let is_rounded = |applied: &&Applied| {
        applied.decoration == Decoration::FPRoundingMode && module.has(Capability::Shader)
    };
    let rounded: HashSet<_> =
        decorations.applied.iter().filter(is_rounded).map(|a| a.target).collect();
    let has_free_pointers = module.features.addressing == AddressingModel::PhysicalStorageBuffer64
        || module.has(Capability::UntypedPointersKHR);
    let has_float_defaults = module.has(Capability::FloatControls2);
    let reads_all = has_free_pointers || has_float_defaults || !rounded.is_empty();
    let has_meshes = module.has(Capability::MeshShadingEXT);

    let mut all = Vec::with_capacity(outline.functions.len());
    for function in &outline.functions {
        let (mut accesses, mut at) = (Accesses::default(), function.inst.at);
        loop {
            // Most modules have only their stores and pointer arithmetic to be looked at.
            let (code, length) = (module.words[at] & 0xffff, (module.words[at] >> 16) as usize);
            if code == Op::FunctionEnd.code() {
                break;
            }
            let is_access = code == Op::Store.code()
                || code == Op::PtrAccessChain.code()
                || (has_meshes && code == Op::Load.code());
            if is_access || reads_all {
                let (inst, _) = RawInst::read(module.words, at)?;
                module.unit(accesses.check(module, decorations, &inst).at(at))?;
                if has_free_pointers {
                    require_layout(module, &inst, layouts);
                }
                if has_float_defaults && has_old_float_controls(decorations, inst.result) {
                    accesses.uses_old_float_controls = Some(at);
                }
                if !rounded.is_empty() {
                    module.unit(check_rounded_operands(module, &rounded, &inst).at(at))?;
                }
            }
            at += length;
        }
        all.push(accesses);
    }
    Ok(all)
}

impl Accesses {
    fn check(&mut self, module: &Module, decorations: &Decorations, inst: &RawInst) -> Check {
        use StorageClass::*;
        let Some(&pointer) = inst.inputs.first() else { return Ok(()) };
        let ty = module.ty(pointer);
        match inst.op {
            Op::Load if ty.points_into(Output) => self.reads_output = Some(inst.at),
            Op::Store if ty.points_into(HitAttributeKHR) => {
                self.writes_hit_attribute = Some(inst.at)
            }
            Op::Store if ty.points_into(Uniform) && module.is_vulkan() => {
                let block = module.without_array(module.ty(module.ty(root(module, pointer)).inner));
                ensure!(
                    !decorations.has(block.id, Decoration::Block),
                    vuid: "StandaloneSpirv-Uniform-06925",
                    "in Vulkan, a uniform buffer cannot be written"
                );
            }
            Op::PtrAccessChain if module.has(Capability::Shader) => {
                let is_laid_out = match ty.storage_class() {
                    Some(Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant) => true,
                    Some(Workgroup) => module.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
                    _ => false,
                };
                ensure!(
                    !is_laid_out || decorations.has(ty.id, Decoration::ArrayStride),
                    "the type %{} of the base needs an ArrayStride",
                    ty.id
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// The pointer that a chain of derived pointers starts from, or zero if the chain is absurdly long.
fn root(module: &Module, mut pointer: Id) -> Id {
    const LONGEST_CHAIN: usize = 256;
    for _ in 0..LONGEST_CHAIN {
        match module.def(pointer).op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => {
                pointer = module.inputs(pointer)[0];
            }
            Op::Variable => return pointer,
            _ => break,
        }
    }
    0
}

/// Physical and untyped pointers reach memory whose type no variable declares.
fn require_layout(module: &Module, inst: &RawInst, layouts: &mut Layouts) {
    let result = module.ty(inst.result_type);
    let untyped = |pointer: Id| Some(module.ty(pointer)).filter(|ty| ty.inner == 0);
    let (pointer, reached) = match (inst.op, inst.inputs) {
        (
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
            | Op::UntypedArrayLengthKHR,
            &[base_type, base, ..],
        ) => (Some(module.ty(base)), base_type),
        _ if result.points_into(StorageClass::PhysicalStorageBuffer) => {
            (Some(result), result.inner)
        }
        (Op::Load, &[pointer, ..]) => (untyped(pointer), result.id),
        (Op::Store, &[pointer, object, ..]) => (untyped(pointer), module.ty(object).id),
        _ => return,
    };
    if let Some(class) = pointer.and_then(|ty| ty.storage_class()) {
        layouts.require_for_access(reached, class, inst.at);
    }
}

fn has_old_float_controls(decorations: &Decorations, id: Id) -> bool {
    let mode = decorations.value(id, Decoration::FPFastMathMode).unwrap_or(0);
    decorations.has(id, Decoration::NoContraction) || mode & FPFastMathMode::FAST.bits() != 0
}

/// In a shader, a conversion has a rounding mode only on its way into 16-bit storage.
fn check_rounded_operands(module: &Module, rounded: &HashSet<Id>, inst: &RawInst) -> Check {
    use StorageClass::*;
    let mut operand = None;
    match (inst.op, inst.inputs) {
        (Op::FConvert | Op::Switch, _) => {}
        (Op::Store, &[pointer, object, ..]) if rounded.contains(&object) => {
            let (target, object) = (module.ty(pointer), module.ty(object));
            let is_shared = matches!(
                target.storage_class(),
                Some(
                    StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output
                )
            );
            ensure!(
                is_shared && (object.is(FLOAT.bits(16)) || object.form == Form::Cooperative),
                "a value with a rounding mode must be stored as 16-bit floats in a buffer or an output"
            );
        }
        (Op::ExtInst, &[set, _, ref operands @ ..]) => {
            if module.def(set).role == Role::Import(ExtSet::Glsl) {
                operand = operands.iter().copied().find(|id| rounded.contains(id));
            }
        }
        _ => inst.walk(Context::None, |kind, words| {
            if kind == Kind::Id && rounded.contains(&words[0]) {
                operand = Some(words[0]);
            }
        })?,
    }
    let Some(id) = operand else { return Ok(()) };
    fail!("%{id} has a rounding mode, so it can only be stored")
}
