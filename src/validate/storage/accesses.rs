//! The instructions whose rules depend on how memory or their operands are decorated.

use smallvec::SmallVec;

use super::handles;
use super::offsets::Layouts;
use crate::binary::RawInst;
use crate::grammar::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FPFastMathMode, StorageClass,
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
    pub uses_workgroup_size: Option<usize>,
    /// `NoContraction` or `Fast`, which `FPFastMathDefault` replaces.
    pub uses_old_float_controls: Option<usize>,
}

/// What the module has of the things that need more than its stores to be looked at.
struct Checker<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    /// Physical or untyped pointers, or other uses of a layout that no variable declares.
    has_free_layouts: bool,
    has_float_defaults: bool,
    has_marked_handles: bool,
    /// The conversions with a rounding mode.
    rounded: HashSet<Id>,
    /// The built-in constant, if some entry point may not use it.
    workgroup_size: Option<Id>,
}

pub fn check(
    module: &Module,
    outline: &Outline,
    decorations: &Decorations,
    layouts: &mut Layouts,
) -> Check<Vec<Accesses>> {
    let checker = Checker::new(module, outline, decorations);
    let (reads_all, has_meshes) = (checker.reads_all(), module.has(Capability::MeshShadingEXT));
    let mut all = vec![Accesses::default(); outline.functions.len()];
    if !(reads_all || has_meshes || outline.has_special_accesses) {
        return Ok(all);
    }
    for (function, accesses) in outline.functions.iter().zip(&mut all) {
        let mut at = function.inst.at;
        while let Some(&first) =
            module.words.get(at).filter(|&first| first & 0xffff != Op::FunctionEnd.code())
        {
            let is = |op: Op| first & 0xffff == op.code();
            if reads_all || is(Op::Store) || is(Op::PtrAccessChain) || (has_meshes && is(Op::Load))
            {
                let (inst, _) = RawInst::read(module.words, at)?;
                module.unit(accesses.check(module, decorations, &inst).at(at))?;
                if reads_all {
                    module.unit(checker.check(&inst, accesses, layouts).at(at))?;
                }
            }
            at += (first >> 16) as usize;
        }
    }
    Ok(all)
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, outline: &Outline, decorations: &'a Decorations) -> Self {
        let is_rounded = |applied: &&Applied| {
            applied.decoration == Decoration::FPRoundingMode && module.has(Capability::Shader)
        };
        let rounded = decorations.applied.iter().filter(is_rounded).map(|applied| applied.target);
        let is_compute =
            |entry: &RawInst| entry.inputs.first() == Some(&(ExecutionModel::GLCompute as u32));
        Self {
            module,
            decorations,
            has_free_layouts: module.features.addressing
                == AddressingModel::PhysicalStorageBuffer64
                || module.has(Capability::UntypedPointersKHR)
                || module.features.has_extension("SPV_KHR_abort"),
            has_float_defaults: module.has(Capability::FloatControls2),
            has_marked_handles: handles::CAPABILITIES.into_iter().any(|one| module.has(one)),
            rounded: rounded.collect(),
            workgroup_size: decorations
                .workgroup_size
                .filter(|_| module.is_vulkan() && !outline.entry_points.iter().all(is_compute)),
        }
    }

    fn reads_all(&self) -> bool {
        self.has_free_layouts
            || self.has_float_defaults
            || self.has_marked_handles
            || self.watches_operands()
    }

    fn watches_operands(&self) -> bool {
        !self.rounded.is_empty() || self.workgroup_size.is_some()
    }

    fn check(&self, inst: &RawInst, accesses: &mut Accesses, layouts: &mut Layouts) -> Check {
        let Self { module, decorations, .. } = *self;
        if self.has_free_layouts {
            require_layout(module, inst, layouts);
        }
        if self.has_float_defaults && has_old_float_controls(decorations, inst.result) {
            accesses.uses_old_float_controls = Some(inst.at);
        }
        if self.has_marked_handles {
            handles::check(module, decorations, inst)?;
        }
        if self.watches_operands() {
            for id in operands(module, inst)? {
                if Some(id) == self.workgroup_size {
                    accesses.uses_workgroup_size = Some(inst.at);
                } else if self.rounded.contains(&id) {
                    check_rounded(module, inst, id)?;
                }
            }
        }
        Ok(())
    }
}

impl Accesses {
    fn check(&mut self, module: &Module, decorations: &Decorations, inst: &RawInst) -> Check {
        use StorageClass::*;
        let position = usize::from(inst.op == Op::UntypedPtrAccessChainKHR);
        let Some(&pointer) = inst.inputs.get(position) else { return Ok(()) };
        let ty = module.ty(pointer);
        match inst.op {
            Op::Load if ty.points_into(Output) => self.reads_output = Some(inst.at),
            Op::Store if ty.points_into(HitAttributeKHR) => {
                self.writes_hit_attribute = Some(inst.at)
            }
            Op::Store if ty.points_into(Uniform) && module.is_vulkan() => {
                let Some(variable) = root(module, pointer) else { return Ok(()) };
                let block = module.without_array(module.ty(module.ty(variable).inner));
                ensure!(
                    !decorations.has(block.id, Decoration::Block),
                    vuid: "StandaloneSpirv-Uniform-06925",
                    "in Vulkan, a uniform buffer cannot be written"
                );
            }
            Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR if module.has(Capability::Shader) => {
                let is_laid_out = match ty.storage_class() {
                    Some(Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant) => true,
                    Some(Workgroup) => module.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
                    _ => false,
                };
                ensure!(
                    !is_laid_out || decorations.has_stride(ty.id),
                    "the type %{} of the base needs an ArrayStride",
                    ty.id
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// The variable that a pointer is derived from, if that is plain to see.
pub(super) fn root(module: &Module, mut pointer: Id) -> Option<Id> {
    // The limit keeps the time linear.
    const LONGEST_CHAIN: usize = 64;
    for _ in 0..LONGEST_CHAIN {
        let base = match module.def(pointer).op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => 0,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 1,
            op => return op.is_variable().then_some(pointer),
        };
        pointer = *module.inputs(pointer).get(base)?;
    }
    None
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
        (Op::AbortKHR, &[message_type, ..]) => {
            return layouts.require_scalar(message_type, inst.at);
        }
        _ if inst.op == Op::BufferPointerEXT
            || result.points_into(StorageClass::PhysicalStorageBuffer) =>
        {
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

/// The ids that an instruction computes with.
fn operands(module: &Module, inst: &RawInst) -> Check<SmallVec<[Id; 8]>> {
    let mut ids = SmallVec::new();
    match (inst.op, inst.inputs) {
        (Op::Switch, _) => {}
        (Op::ExtInst, &[set, _, ref operands @ ..]) => {
            if module.def(set).role == Role::Import(ExtSet::Glsl) {
                ids.extend_from_slice(operands);
            }
        }
        _ => inst.walk(Context::None, |kind, words| {
            if kind == Kind::Id {
                ids.push(words[0]);
            }
        })?,
    }
    Ok(ids)
}

/// In a shader, a conversion has a rounding mode only on its way into 16-bit storage.
fn check_rounded(module: &Module, user: &RawInst, id: Id) -> Check {
    use StorageClass::*;
    if user.op == Op::FConvert {
        return Ok(());
    }
    ensure!(user.op == Op::Store, "%{id} has a rounding mode, so it can only be stored");
    let is_shared = matches!(
        module.ty(user.inputs[0]).storage_class(),
        Some(StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output)
    );
    let ty = module.ty(id);
    ensure!(
        is_shared && (ty.is(FLOAT.bits(16)) || ty.form == Form::Cooperative),
        "a value with a rounding mode must be stored as 16-bit floats in a buffer or an output"
    );
    Ok(())
}
