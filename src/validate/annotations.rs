//! Names and decorations: that their targets exist and are of the right kind.

use super::error::{Check, Locate};
use super::module::{Def, Module, Role};
use super::scan::Outline;
use super::ty::{Form, Id};
use crate::binary::RawInst;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration, StorageClass};
use crate::grammar::{Context, Enumeration, Kind, Op};
use crate::hash::HashSet;

/// What later checks need to know of the decorations.
#[derive(Default)]
pub struct Decorations {
    /// The object with the `WorkgroupSize` built-in, which overrides the execution modes.
    pub workgroup_size: Option<Id>,
    pub linked: HashSet<Id>,
    /// Each target and member, with each of its decorations.
    present: HashSet<(Id, u32, u32)>,
}

/// In place of a member's index, for a decoration of the target itself.
const WHOLE: u32 = u32::MAX;

pub fn check(module: &Module, outline: &Outline) -> Check<Decorations> {
    for inst in &outline.names {
        name(module, inst).at(inst.at)?;
    }
    let mut decorations = Decorations::default();
    decorations.present.reserve(outline.decorations.len());
    let mut approved = 0;
    for inst in &outline.decorations {
        check_operands(module, inst, &mut approved).at(inst.at)?;
        decorate(module, inst, &mut decorations).at(inst.at)?;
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
fn decorate(module: &Module, inst: &RawInst, decorations: &mut Decorations) -> Check {
    match (inst.op, inst.inputs) {
        (
            Op::Decorate | Op::DecorateId | Op::DecorateString,
            &[target, value, ref parameters @ ..],
        ) => {
            let Some(decoration) = Decoration::from_u32(value) else { return Ok(()) };
            check_opcode(inst.op, value)?;
            check_target(module, module.def(target), decoration, parameters)?;
            if inst.op != Op::Decorate {
                return Ok(());
            }
            decorations.add(target, WHOLE, decoration, parameters)
        }
        (Op::MemberDecorateString, &[target, member, ..]) => {
            let exists = check_member(module, target, member).is_ok();
            rely_on!(exists, "%{target} must be a struct with a member {member}");
            Ok(())
        }
        (Op::MemberDecorate, &[target, member, value, ref parameters @ ..]) => {
            check_member(module, target, member)?;
            let Some(decoration) = Decoration::from_u32(value) else { return Ok(()) };
            ensure!(fits_member(decoration), "{decoration:?} cannot decorate a member");
            decorations.add(target, member, decoration, parameters)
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

fn check_target(
    module: &Module,
    target: &Def,
    decoration: Decoration,
    parameters: &[u32],
) -> Check {
    use Decoration::*;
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
        BuiltIn if names_workgroup_size(parameters) && module.has(self::Capability::Shader) => {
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
        RelaxedPrecision => {
            (!is_type || target.op == Op::TypeStruct, "a value, a function or a struct")
        }
        _ => return Ok(()),
    };
    ensure!(fits, "{decoration:?} can decorate only {wanted}");

    if matches!(decoration, Binding | DescriptorSet) && module.is_vulkan() {
        let is_local = [
            StorageClass::Function,
            StorageClass::Private,
            StorageClass::Input,
            StorageClass::Output,
        ]
        .iter()
        .any(|&class| target.ty.points_into(class));
        ensure!(!is_local, "in Vulkan, {decoration:?} can decorate only a resource");
    }
    Ok(())
}

fn names_workgroup_size(parameters: &[u32]) -> bool {
    parameters == [BuiltIn::WorkgroupSize as u32]
}

impl Decorations {
    fn add(
        &mut self,
        target: Id,
        member: u32,
        decoration: Decoration,
        parameters: &[u32],
    ) -> Check {
        use Decoration::*;
        let mut rival = None;
        match decoration {
            UserSemantic | FuncParamAttr | CacheControlLoadINTEL | CacheControlStoreINTEL => {
                return Ok(());
            }
            BuiltIn if names_workgroup_size(parameters) => self.workgroup_size = Some(target),
            LinkageAttributes => self.linked.extend([target]),
            Block => rival = Some(BufferBlock),
            BufferBlock => rival = Some(Block),
            RowMajor => rival = Some(ColMajor),
            ColMajor => rival = Some(RowMajor),
            Restrict => rival = Some(Aliased),
            Aliased => rival = Some(Restrict),
            _ => {}
        }
        let key = |decoration: Decoration| (target, member, decoration as u32);
        ensure!(
            self.present.insert(key(decoration)),
            "this target is already decorated {decoration:?}"
        );
        if let Some(rival) = rival {
            ensure!(
                !self.present.contains(&key(rival)),
                "{decoration:?} and {rival:?} exclude each other"
            );
        }
        Ok(())
    }
}
