//! `SPV_AMD_shader_ballot`, in terms of the subgroup operations of SPIR-V 1.3.

use super::Builder;
use crate::grammar::spirv::{BuiltIn, Capability, Decoration as Kind, ExecutionModel};
use crate::grammar::spirv::{Scope, StorageClass};
use crate::grammar::{ExtSet, Glsl, Op, Version};
use crate::ir::{Decoration, Draft, Global, Inst, Intern, Module, Ref, Section, View};
use crate::passes::{ModuleContext, Refusal};

const SUBGROUPS_SINCE: Version = Version::v1(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    /// A reduction or a scan, with the core opcode for it.
    Arithmetic(Op),
    Swizzle,
    SwizzleMasked,
    WriteInvocation,
    CountBitsBelow,
}

impl Instruction {
    /// The extension also brings the uniform group operations to shaders.
    pub fn of(inst: Inst) -> Option<Self> {
        use Op::*;
        if inst.set == ExtSet::AmdBallot {
            let all =
                [Self::Swizzle, Self::SwizzleMasked, Self::WriteInvocation, Self::CountBitsBelow];
            return all.get(inst.literal(0)?.checked_sub(1)? as usize).copied();
        }
        Some(Self::Arithmetic(match inst.op {
            GroupIAdd | GroupIAddNonUniformAMD => GroupNonUniformIAdd,
            GroupFAdd | GroupFAddNonUniformAMD => GroupNonUniformFAdd,
            GroupFMin | GroupFMinNonUniformAMD => GroupNonUniformFMin,
            GroupUMin | GroupUMinNonUniformAMD => GroupNonUniformUMin,
            GroupSMin | GroupSMinNonUniformAMD => GroupNonUniformSMin,
            GroupFMax | GroupFMaxNonUniformAMD => GroupNonUniformFMax,
            GroupUMax | GroupUMaxNonUniformAMD => GroupNonUniformUMax,
            GroupSMax | GroupSMaxNonUniformAMD => GroupNonUniformSMax,
            _ => return None,
        }))
    }

    fn capabilities(self) -> &'static [Capability] {
        use Capability::*;
        match self {
            Self::Arithmetic(_) => &[GroupNonUniformArithmetic],
            Self::Swizzle | Self::SwizzleMasked => &[GroupNonUniformBallot, GroupNonUniformShuffle],
            Self::WriteInvocation | Self::CountBitsBelow => &[GroupNonUniform],
        }
    }

    /// `lane_variable` holds the invocation's index in its subgroup.
    pub fn expand(self, b: &mut Builder, lane_variable: Ref) -> Result<Ref, Refusal> {
        let [x, y, z] = b.operands();
        let load_lane = |b: &mut Builder| {
            b.op(Op::Load, b.ed.pointee(b.ed.type_of(lane_variable)), &[lane_variable])
        };
        Ok(match self {
            Self::Arithmetic(_) if b.ed.index_value(x) != Some(Scope::Subgroup as u32) => {
                let cause = "only the subgroup scope has an equal in the core";
                return Err(Refusal::at(b.ed, b.original, cause));
            }
            Self::Arithmetic(op) => {
                let operation = b.ed.literals(b.original).to_vec();
                b.add(Draft::new(op, b.result_type(), &[x, y]).literals(&operation))
            }
            Self::Swizzle => {
                let lane = load_lane(b);
                let source = lane_in_quad(b, lane, y);
                read_if_active(b, x, source)
            }
            Self::SwizzleMasked => {
                let lane = load_lane(b);
                let source = masked_lane(b, lane, y);
                read_if_active(b, x, source)
            }
            Self::WriteInvocation => {
                let lane = load_lane(b);
                let is_chosen = b.test(Op::IEqual, lane, z);
                b.select(is_chosen, y, x)
            }
            Self::CountBitsBelow => {
                let lane = load_lane(b);
                count_bits_below(b, x, lane)
            }
        })
    }
}

fn unsigned(b: &mut Builder, op: Op, args: &[Ref]) -> Ref {
    let uint = b.ed.int_type(32, false);
    b.op(op, uint, args)
}

fn with_constant(b: &mut Builder, op: Op, value: Ref, constant: u32) -> Ref {
    let constant = b.ed.uint(constant);
    unsigned(b, op, &[value, constant])
}

/// `(lane & !3) + offsets[lane & 3]`
fn lane_in_quad(b: &mut Builder, lane: Ref, offsets: Ref) -> Ref {
    let [first, place] = [!3, 3].map(|mask| with_constant(b, Op::BitwiseAnd, lane, mask));
    let offset = unsigned(b, Op::VectorExtractDynamic, &[offsets, place]);
    unsigned(b, Op::IAdd, &[first, offset])
}

/// `((lane & masks.x) | masks.y) ^ masks.z`, within the lane's group of 32.
fn masked_lane(b: &mut Builder, lane: Ref, masks: Ref) -> Ref {
    let [and, or, xor] = [0, 1, 2].map(|index| b.lane(masks, index));
    let and = with_constant(b, Op::BitwiseOr, and, !31);
    let steps = [(Op::BitwiseAnd, and), (Op::BitwiseOr, or), (Op::BitwiseXor, xor)];
    steps.into_iter().fold(lane, |lane, (op, mask)| unsigned(b, op, &[lane, mask]))
}

/// The data of another lane, or zero if that is inactive.
fn read_if_active(b: &mut Builder, data: Ref, source: Ref) -> Ref {
    let (ty, uint) = (b.result_type(), b.ed.int_type(32, false));
    let (scope, all, ballot_type) =
        (b.ed.uint(Scope::Subgroup as u32), b.ed.boolean(true), b.ed.vector_type(uint, 4));
    let active = b.op(Op::GroupNonUniformBallot, ballot_type, &[scope, all]);
    // The source may lie beyond a small subgroup, where `BallotBitExtract` is undefined.
    let word_index = with_constant(b, Op::ShiftRightLogical, source, 5);
    let word = unsigned(b, Op::VectorExtractDynamic, &[active, word_index]);
    let (place, one) = (with_constant(b, Op::BitwiseAnd, source, 31), b.ed.uint(1));
    let bit = unsigned(b, Op::BitFieldUExtract, &[word, place, one]);
    let is_active = b.test(Op::IEqual, bit, one);
    let (read, zero) =
        (b.op(Op::GroupNonUniformShuffle, ty, &[scope, data, source]), b.ed.null(ty));
    b.select(is_active, read, zero)
}

/// The extension gives the mask 32 bits, and GLSL gives it 64. Vulkan counts only in 32.
fn count_bits_below(b: &mut Builder, mask: Ref, lane: Ref) -> Ref {
    let (uint, zero, word_size) = (b.ed.int_type(32, false), b.ed.uint(0), b.ed.uint(32));
    let count_in = |b: &mut Builder, word, bits| {
        let width = b.glsl(Glsl::UMin, uint, &[bits, word_size]);
        let below = unsigned(b, Op::BitFieldUExtract, &[word, zero, width]);
        (unsigned(b, Op::BitCount, &[below]), width)
    };
    if b.ed.width(b.ed.type_of(mask)) != Some(64) {
        return count_in(b, mask, lane).0;
    }
    let pair = b.ed.vector_type(uint, 2);
    let words = b.op(Op::Bitcast, pair, &[mask]);
    let [low, high] = [0, 1].map(|index| b.lane(words, index));
    let (in_low, counted) = count_in(b, low, lane);
    let rest = unsigned(b, Op::ISub, &[lane, counted]);
    let (in_high, _) = count_in(b, high, rest);
    unsigned(b, Op::IAdd, &[in_low, in_high])
}

/// Declares what the instructions will need, and returns the lane variable if that is among it.
pub fn declare_needs(
    module: &mut Module,
    cx: &ModuleContext,
    instructions: impl Iterator<Item = Instruction>,
) -> Result<Ref, Refusal> {
    let mut lane_variable = Ref::NONE;
    for instruction in instructions {
        if let Some(env) = cx.settings.target_env.filter(|env| env.max_version() < SUBGROUPS_SINCE)
        {
            let cause =
                format!("subgroup operations need SPIR-V {SUBGROUPS_SINCE}, which {env} lacks");
            return Err(Refusal::Unsupported(cause));
        }
        module.globals.set_version(module.globals.version().max(SUBGROUPS_SINCE));
        instruction.capabilities().iter().for_each(|&it| module.globals.declare_capability(it));
        if lane_variable.is_none() && !matches!(instruction, Instruction::Arithmetic(_)) {
            lane_variable = declare_lane_variable(module, cx)?.into();
        }
    }
    Ok(lane_variable)
}

fn declare_lane_variable(module: &mut Module, cx: &ModuleContext) -> Result<Global, Refusal> {
    let (features, globals) = (cx.features(module), &mut module.globals);
    let is_flat = features.has_model(ExecutionModel::Fragment);
    if is_flat && features.has_model(ExecutionModel::Vertex) {
        let cause = "a vertex and a fragment shader cannot share SubgroupLocalInvocationId";
        return Err(Refusal::Unsupported(cause.to_owned()));
    }
    let built_in = [BuiltIn::SubgroupLocalInvocationId as u32];
    let is_lane = |&it: &Global| globals.decoration(it, Kind::BuiltIn) == Some(&built_in);
    let found = globals.with_op(Op::Variable).find(is_lane);
    let variable = found.unwrap_or_else(|| {
        let flat = is_flat.then(|| Decoration::new(Kind::Flat, &[]));
        let list = [Decoration::new(Kind::BuiltIn, &built_in)].into_iter().chain(flat);
        let (decorations, uint) = (globals.intern_decorations(list), globals.int_type(32, false));
        let (ty, class) =
            (globals.pointer_type(StorageClass::Input, uint), [StorageClass::Input as u32]);
        globals.add(Draft::new(Op::Variable, ty, &[]).literals(&class).decorated(decorations))
    });
    for entry_point in globals.section(Section::EntryPoints).collect::<Vec<_>>() {
        if !globals.args(entry_point).contains(&variable.into()) {
            globals.extend_operands(entry_point, &[variable.into()], &[]);
        }
    }
    Ok(variable)
}

/// Vulkan allows `Groups` only with AMD's extension, so it goes unless something still needs it.
pub fn drop_groups_capability(module: &mut Module) {
    let groups = [Capability::Groups as u32];
    let mut insts = module.functions.iter().flat_map(|f| f.all_insts());
    if !insts.any(|inst| inst.op.entry().capabilities == groups) {
        let globals = &mut module.globals;
        let declared =
            globals.section(Section::Capabilities).filter(|&it| globals.literals(it) == groups);
        declared.collect::<Vec<_>>().into_iter().for_each(|capability| globals.remove(capability));
    }
}
