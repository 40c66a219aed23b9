//! Names and decorations: that their targets exist and are of the right kind.

mod index;
mod meaning;

pub use index::{Applied, Decorations};
pub use meaning::check_fast_math;

use index::WHOLE;

use super::error::{Check, Locate};
use super::module::{Module, Role};
use super::scan::Outline;
use super::ty::{Form, Id};
use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, Decoration, StorageClass};
use crate::grammar::{Context, Enumeration, Kind, Op};
use crate::hash::HashMap;

pub fn check<'w>(module: &Module, outline: &Outline<'w>) -> Check<Decorations<'w>> {
    for inst in &outline.names {
        module.unit(name(module, inst).at(inst.at))?;
    }
    let mut decorations = Decorations::with_capacity(outline.decorations.len());
    let mut approved = 0;
    for inst in &outline.decorations {
        check_operands(module, inst, &mut approved).at(inst.at)?;
        let verdict = decorate(module, inst, &mut decorations).at(inst.at);
        // A wrong decoration is left out of the index, but groups are applied as they stand.
        let is_of_group = matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
        if is_of_group { verdict? } else { module.unit(verdict)? }
    }
    if module.is_full() {
        apply_groups(module, outline, &mut decorations)?;
        meaning::check(module, &decorations)?;
    }
    Ok(decorations)
}

#[inline]
fn expect_target(module: &Module, id: Id) -> Check {
    ensure!(module.def(id).role != Role::Undefined, "%{id} is never defined");
    Ok(())
}

#[inline]
fn name(module: &Module, inst: &RawInst) -> Check {
    match (inst.op, inst.inputs) {
        (Op::Name, &[target, ref name @ ..]) if is_one_string(name) => {
            expect_target(module, target)
        }
        (Op::MemberName, &[target, member, ref name @ ..]) if is_one_string(name) => {
            check_member(module, target, member)
        }
        // The grammar words the complaint.
        _ => module.check_operands(inst, Context::None, |_| Ok(())),
    }
}

/// Most decorations are a handful of kinds with at most one number, and each kind need be checked
/// against the grammar only once. `approved` has a bit for each kind and length that passed.
#[inline]
fn check_operands(module: &Module, inst: &RawInst, approved: &mut u128) -> Check {
    let (kind, numbers) = match (inst.op, inst.inputs) {
        (Op::Decorate, &[_, kind, ref numbers @ ..])
        | (Op::MemberDecorate, &[_, _, kind, ref numbers @ ..]) => (kind, numbers.len()),
        _ => (u32::MAX, 0),
    };
    let is_plain = kind <= Decoration::XfbStride as u32
        && kind != Decoration::BuiltIn as u32
        && kind != Decoration::UniformId as u32
        && numbers <= 1;
    let bit = if is_plain { 1 << (2 * kind + numbers as u32) } else { 0 };
    if *approved & bit != 0 {
        return expect_target(module, inst.inputs[0]);
    }
    *approved |= bit;
    module.check_operands(inst, Context::None, |id| expect_target(module, id))
}

#[inline]
fn decorate<'w>(module: &Module, inst: &RawInst<'w>, decorations: &mut Decorations<'w>) -> Check {
    let applied = |target, member, value, parameters| {
        let decoration = Decoration::from_u32(value)?;
        Some(Applied { at: inst.at, target, member, decoration, parameters })
    };
    match (inst.op, inst.inputs) {
        (
            Op::Decorate | Op::DecorateId | Op::DecorateString,
            &[target, value, ref parameters @ ..],
        ) => {
            let Some(applied) = applied(target, WHOLE, value, parameters) else {
                return meaning::check_newer(module, target, value);
            };
            check_opcode(inst.op, value)?;
            check_target(module, &applied)?;
            if module.is_vulkan() {
                check_vulkan_class(module, &applied)?;
            }
            record(module, inst.op, applied, decorations)
        }
        (Op::MemberDecorateString, &[target, member, ..]) => {
            let exists = check_member(module, target, member).is_ok();
            rely_on!(module, exists, "%{target} must be a struct with a member {member}");
            Ok(())
        }
        (Op::MemberDecorateIdEXT, _) if !module.is_full() => Ok(()),
        (
            Op::MemberDecorate | Op::MemberDecorateIdEXT,
            &[target, member, value, ref parameters @ ..],
        ) => {
            check_member(module, target, member)?;
            let Some(applied) = applied(target, member, value, parameters) else { return Ok(()) };
            let decoration = applied.decoration;
            let is_refused = module.is_full()
                && matches!(decoration, Decoration::ArrayStrideIdEXT | Decoration::MaxByteOffsetId);
            ensure!(
                fits_member(decoration) && !is_refused,
                "{decoration:?} cannot decorate a member"
            );
            record(module, inst.op, applied, decorations)
        }
        (Op::GroupDecorate | Op::GroupMemberDecorate, &[group, ref targets @ ..]) => {
            let is_group = |id: Id| module.def(id).op == Op::DecorationGroup;
            ensure!(is_group(group), "%{group} is not a decoration group");
            if inst.op == Op::GroupMemberDecorate {
                let (members, _) = targets.as_chunks();
                return members
                    .iter()
                    .try_for_each(|&[target, member]| check_member(module, target, member));
            }
            ensure!(!targets.iter().copied().any(is_group), "a group cannot be applied to a group");
            if decorations.linked.contains(&group) {
                decorations.linked.extend(targets);
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

#[inline]
fn record<'w>(
    module: &Module,
    op: Op,
    applied: Applied<'w>,
    decorations: &mut Decorations<'w>,
) -> Check {
    use Decoration::*;
    let may_repeat = matches!(
        applied.decoration,
        UserSemantic | FuncParamAttr | CacheControlLoadINTEL | CacheControlStoreINTEL
    );
    if matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT) && module.is_full() {
        check_order(module, &applied)?;
    }
    let is_listed = match op {
        _ if may_repeat => false,
        Op::Decorate | Op::MemberDecorate => {
            decorations.add_once(&applied)?;
            module.is_full()
        }
        _ => module.is_full() && decorations.add(&applied),
    };
    if is_listed {
        decorations.list(applied);
    }
    Ok(())
}

fn check_order(module: &Module, applied: &Applied) -> Check {
    let target = applied.target;
    for &id in applied.parameters {
        let is_earlier = module.def(id).at < module.def(target).at;
        ensure!(is_earlier, "the parameter %{id} must be defined before the target %{target}");
    }
    Ok(())
}

/// Gives the decorations of each group to its targets, in place of the group.
fn apply_groups(module: &Module, outline: &Outline, decorations: &mut Decorations) -> Check {
    let is_use = |inst: &&RawInst| matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
    let is_shared = |applied: &mut Applied| module.def(applied.target).op == Op::DecorationGroup;
    let mut groups = HashMap::<Id, Vec<Applied>>::default();
    for applied in decorations.applied.extract_if(.., is_shared) {
        groups.entry(applied.target).or_default().push(applied);
    }
    for inst in outline.decorations.iter().filter(is_use) {
        let words_per_target = if inst.op == Op::GroupDecorate { 1 } else { 2 };
        for words in inst.inputs[1..].chunks(words_per_target) {
            let (target, member) = (words[0], words.get(1).copied().unwrap_or(WHOLE));
            for shared in groups.get(&inst.inputs[0]).into_iter().flatten() {
                let applied = Applied { at: inst.at, target, member, ..*shared };
                let verdict = check_target_of_group(module, &applied);
                if verdict.is_ok() && decorations.add(&applied) {
                    decorations.list(applied);
                }
                module.unit(verdict.at(inst.at))?;
            }
        }
    }
    Ok(())
}

/// spirv-val follows only some decorations through a group.
fn check_target_of_group(module: &Module, applied: &Applied) -> Check {
    use Decoration::*;
    match applied.decoration {
        _ if applied.is_member() => Ok(()),
        Block | BufferBlock | Component | Location | NonReadable | NonWritable | NoSignedWrap
        | NoUnsignedWrap | RelaxedPrecision | Uniform => check_target(module, applied),
        Invariant if module.is_vulkan() => check_vulkan_class(module, applied),
        _ => Ok(()),
    }
}

/// Whether the last word, and no other, holds a zero byte.
#[inline]
fn is_one_string(words: &[u32]) -> bool {
    let has_zero = |word: &u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    words.split_last().is_some_and(|(last, rest)| has_zero(last) && !rest.iter().any(has_zero))
}

#[inline]
fn check_member(module: &Module, target: Id, member: u32) -> Check {
    ensure!(module.def(target).op == Op::TypeStruct, "%{target} is not a struct type");
    let exists = (member as usize) < module.inputs(target).len();
    ensure!(exists, "the struct %{target} has no member {member}");
    Ok(())
}

fn check_opcode(op: Op, decoration: u32) -> Check {
    let Some(entry) = Enumeration::Decoration.find(decoration) else { return Ok(()) };
    let takes_ids = entry.operands.iter().any(|operand| operand.kind == Kind::Id);
    match op {
        Op::DecorateId => ensure!(takes_ids, "{} takes no ids, and needs OpDecorate", entry.name),
        Op::Decorate => ensure!(!takes_ids, "{} takes ids, and needs OpDecorateId", entry.name),
        _ => {}
    }
    Ok(())
}

fn fits_member(decoration: Decoration) -> bool {
    use Decoration::*;
    !matches!(
        decoration,
        SpecId
            | Block
            | BufferBlock
            | ArrayStride
            | GLSLShared
            | GLSLPacked
            | CPacked
            | Aliased
            | Constant
            | Uniform
            | UniformId
            | SaturatedConversion
            | Index
            | Binding
            | DescriptorSet
            | FuncParamAttr
            | FPRoundingMode
            | FPFastMathMode
            | LinkageAttributes
            | NoContraction
            | InputAttachmentIndex
            | Alignment
            | MaxByteOffset
            | NoSignedWrap
            | NoUnsignedWrap
            | NonUniform
            | RestrictPointer
            | AliasedPointer
            | CounterBuffer
    )
}

#[inline]
fn check_target(module: &Module, applied: &Applied) -> Check {
    use Decoration::*;
    let (target, decoration) = (module.def(applied.target), applied.decoration);
    if target.op == Op::DecorationGroup {
        return Ok(());
    }
    let is_type = target.role == Role::Type;
    let is_memory_object = target.is_variable()
        || (target.op == Op::FunctionParameter && target.ty.is_pointer())
        || matches!(target.op, Op::RawAccessChainNV | Op::BufferPointerEXT);
    let (fits, wanted) = match decoration {
        SpecId => (
            matches!(
                target.op,
                Op::SpecConstant
                    | Op::SpecConstantTrue
                    | Op::SpecConstantFalse
                    | Op::SpecConstantDataKHR
            ),
            "a scalar specialization constant",
        ),
        Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => {
            (target.op == Op::TypeStruct, "a struct type")
        }
        ArrayStride => (
            is_type
                && (target.ty.is_array() || matches!(target.ty.form, Form::Pointer | Form::Opaque)),
            "an array or pointer type",
        ),
        RowMajor | ColMajor | MatrixStride => (false, "a struct's member"),
        BuiltIn if applied.names_workgroup_size() && module.has(self::Capability::Shader) => {
            (target.is_constant(), "a constant")
        }
        BuiltIn => (target.is_variable(), "a variable"),
        FPRoundingMode if module.has(self::Capability::Shader) => {
            (target.op == Op::FConvert, "OpFConvert")
        }
        NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased | Volatile
        | Coherent | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream
        | RestrictPointer | AliasedPointer | PerPrimitiveEXT => {
            (is_memory_object, "a variable or a pointer parameter")
        }
        Invariant | Constant | Location | Index | Binding | DescriptorSet
        | InputAttachmentIndex => (target.is_variable(), "a variable"),
        NoSignedWrap | NoUnsignedWrap => (
            matches!(
                target.op,
                Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate | Op::ExtInst
            ),
            "integer arithmetic that can wrap",
        ),
        Uniform | UniformId => (target.is_value(), "a value"),
        RelaxedPrecision if module.is_full() => (!is_type, "a value, a function or a member"),
        OffsetIdEXT if module.is_full() => (false, "a struct's member"),
        ArrayStrideIdEXT if module.is_full() => (is_type && target.ty.is_array(), "an array type"),
        RelaxedPrecision => {
            (!is_type || target.op == Op::TypeStruct, "a value, a function or a struct")
        }
        _ => return Ok(()),
    };
    ensure!(fits, "{decoration:?} can decorate only {wanted}");

    Ok(())
}

/// Vulkan keeps some decorations to some storage classes.
#[inline]
fn check_vulkan_class(module: &Module, applied: &Applied) -> Check {
    use StorageClass::*;
    let target = module.def(applied.target);
    if applied.decoration == Decoration::PerVertexKHR && module.is_full() {
        ensure!(
            target.ty.points_into(Input) || target.op == Op::DecorationGroup,
            vuid: "StandaloneSpirv-PerVertexKHR-06777",
            "in Vulkan, PerVertexKHR can decorate only an input"
        );
    }
    let Some(class) = target.ty.storage_class() else { return Ok(()) };
    let (fits, wanted, vuid) = match applied.decoration {
        Decoration::Binding | Decoration::DescriptorSet => (
            matches!(class, Uniform | StorageBuffer | UniformConstant | TileAttachmentQCOM)
                || !(module.is_full() || matches!(class, Function | Private | Input | Output)),
            "a resource",
            "StandaloneSpirv-DescriptorSet-06491",
        ),
        _ if !module.is_full() => return Ok(()),
        Decoration::Location | Decoration::Component => (
            matches!(
                class,
                Input
                    | Output
                    | RayPayloadKHR
                    | IncomingRayPayloadKHR
                    | HitAttributeKHR
                    | CallableDataKHR
                    | IncomingCallableDataKHR
                    | ShaderRecordBufferKHR
                    | HitObjectAttributeNV
                    | HitObjectAttributeEXT
                    | TileImageEXT
            ),
            "an input, an output, a tile image or the data of a ray",
            "StandaloneSpirv-Location-06672",
        ),
        Decoration::Flat
        | Decoration::NoPerspective
        | Decoration::Sample
        | Decoration::Centroid => {
            (matches!(class, Input | Output), "an input or an output", "StandaloneSpirv-Flat-04670")
        }
        Decoration::Invariant => (
            matches!(class, Input | Output),
            "an input or an output",
            "StandaloneSpirv-Invariant-04677",
        ),
        Decoration::Index => (class == Output, "an output", ""),
        Decoration::InputAttachmentIndex => (
            class == UniformConstant,
            "a UniformConstant variable",
            "StandaloneSpirv-InputAttachmentIndex-06678",
        ),
        _ => return Ok(()),
    };
    ensure!(fits, vuid: vuid, "in Vulkan, {:?} can decorate only {wanted}", applied.decoration);
    Ok(())
}
