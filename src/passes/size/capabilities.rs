//! Removes the capabilities, extensions and imports that the module can be shown not to need.
//!
//! The grammar says what each opcode and enumerant needs, but many capabilities are also required by
//! rules in prose. So only those listed here ever go: for each, the grammar and `PROSE` are the
//! whole story. Where the grammar offers a choice of capabilities, all of them count as needed.

use crate::grammar::spirv::Capability::{self, *};
use crate::grammar::{Context, Entry, Enumeration, Kind, Op, Version};
use crate::grammar::{decode_string, walk_operands, weave};
use crate::hash::HashSet;
use crate::ir::{Decorations, Global, Globals, Inst, Module, Ref, Section, View};

/// Capabilities that only the opcodes and enumerants that name them need.
#[rustfmt::skip]
const GRAMMAR_ONLY: &[Capability] = &[
    ClipDistance, CullDistance, DemoteToHelperInvocation, DerivativeControl, DrawParameters,
    FragmentShaderPixelInterlockEXT, FragmentShaderSampleInterlockEXT,
    FragmentShaderShadingRateInterlockEXT, GroupNonUniformArithmetic, GroupNonUniformBallot,
    GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformVote, ImageQuery, InterpolationFunction, MinLod,
    RayQueryKHR, ShaderClockKHR, SparseResidency, StorageImageExtendedFormats,
];

type Test = fn(Inst) -> bool;

/// Capabilities that any instruction that passes the test may need as well.
#[rustfmt::skip]
const PROSE: &[(&[Capability], Test)] = &[
    (&[Int8, StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8],
        |it| is_number(it, Op::TypeInt, 8) || is_number(it, Op::TypeFloat, 8)),
    (&[StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16,
        StorageInputOutput16],
        |it| is_number(it, Op::TypeInt, 16) || is_number(it, Op::TypeFloat, 16)),
    (&[Int16], |it| is_number(it, Op::TypeInt, 16)),
    (&[Float16], |it| is_number(it, Op::TypeFloat, 16)),
    (&[Int64, Int64Atomics], |it| is_number(it, Op::TypeInt, 64)),
    (&[Float64], |it| is_number(it, Op::TypeFloat, 64)),
    (&[ImageGatherExtended], |it| matches!(it.op, Op::ImageGather | Op::ImageDrefGather
        | Op::ImageSparseGather | Op::ImageSparseDrefGather)),
    (&[StorageImageReadWithoutFormat], |it| matches!(it.op, Op::ImageRead | Op::ImageSparseRead)),
    (&[StorageImageWriteWithoutFormat], |it| it.op == Op::ImageWrite),
    (&[Sampled1D, Image1D, SampledBuffer, ImageBuffer, SampledCubeArray, ImageCubeArray,
        ImageMSArray, StorageImageMultisample, InputAttachment],
        |it| it.op == Op::TypeImage),
];

/// Extensions that bring nothing but entries of the grammar, each with the minor version of SPIR-V
/// that took in all of it.
const EXTENSIONS: &[(&str, Option<u32>)] = &[
    (DEMOTE, Some(6)),
    ("SPV_EXT_fragment_shader_interlock", None),
    ("SPV_KHR_16bit_storage", Some(3)),
    ("SPV_KHR_8bit_storage", Some(5)),
    (NON_SEMANTIC_INFO, Some(6)),
    ("SPV_KHR_ray_query", None),
    ("SPV_KHR_shader_clock", None),
    ("SPV_KHR_shader_draw_parameters", Some(3)),
    ("SPV_KHR_storage_buffer_storage_class", Some(3)),
    ("SPV_KHR_terminate_invocation", Some(6)),
];

/// SPIR-V 1.6 took in all of it but `OpIsHelperInvocationEXT`.
const DEMOTE: &str = "SPV_EXT_demote_to_helper_invocation";
const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";

fn is_number(inst: Inst, op: Op, width: u32) -> bool {
    inst.op == op && inst.literal(0) == Some(width)
}

pub fn trim_capabilities(module: &mut Module) {
    let mut needs = Needs::of(module);
    let globals = &mut module.globals;
    retain(globals, Section::Imports, |_, import| needs.imports.contains(&import.into()));

    // What a capability implies goes with it, unless one that stays implies it too.
    let declared = globals.section(Section::Capabilities).flat_map(|it| globals.literals(it));
    let needed = declared.copied().filter(|&capability| needs.has_capability(capability));
    let provided: HashSet<u32> = needed.flat_map(with_implied).collect();
    retain(globals, Section::Capabilities, |globals, declaration| {
        let Some(own) = globals.inst(declaration).literal(0) else { return true };
        let would_be_missed =
            |it| needs.has_capability(it) && (it == own || !provided.contains(&it));
        let stays = with_implied(own).into_iter().any(would_be_missed);
        if stays {
            with_implied(own).into_iter().for_each(|it| needs.add_extensions_of_capability(it));
        }
        stays
    });

    let name = |globals: &Globals, global| decode_string(globals.literals(global));
    if globals.section(Section::Imports).any(|it| name(globals, it).starts_with(b"NonSemantic.")) {
        needs.extensions.insert(NON_SEMANTIC_INFO);
    }
    retain(globals, Section::Extensions, |globals, extension| {
        let name = name(globals, extension);
        EXTENSIONS.iter().find(|(known, _)| known.as_bytes() == name).is_none_or(|(name, core)| {
            let is_core = core.is_some_and(|minor| module.version >= Version::v1(minor));
            let is_still_needed = *name == DEMOTE && needs.asks_if_helper;
            (needs.extensions.contains(name) && !is_core) || is_still_needed
        })
    });
}

fn retain(globals: &mut Globals, section: Section, mut keep: impl FnMut(&Globals, Global) -> bool) {
    let unneeded: Vec<Global> = globals.section(section).filter(|&it| !keep(globals, it)).collect();
    unneeded.into_iter().for_each(|global| globals.remove(global));
}

fn with_implied(capability: u32) -> Vec<u32> {
    let implied = Enumeration::Capability.find(capability).map_or(&[][..], |it| it.capabilities);
    implied.iter().flat_map(|&next| with_implied(next)).chain([capability]).collect()
}

#[derive(Default)]
struct Needs {
    capabilities: HashSet<u32>,
    extensions: HashSet<&'static str>,
    imports: HashSet<Ref>,
    decorations: HashSet<Decorations>,
    asks_if_helper: bool,
}

impl Needs {
    fn of(module: &Module) -> Self {
        let (globals, mut needs) = (&module.globals, Self::default());
        let outside = globals.all().map(|global| globals.inst(global));
        let inside = module.functions.iter();
        let inside = inside.flat_map(|f| f.locals().chain(f.notes()).map(|inst| f.local(inst)));
        for inst in outside.chain(inside).filter(|inst| inst.op != Op::Capability) {
            needs.add_instruction(inst);
        }
        for set in std::mem::take(&mut needs.decorations) {
            for decoration in globals.decoration_sets().get(set) {
                let operands = [&[0, decoration.kind], &decoration.parameters[..]].concat();
                needs.add_entry(decoration.op.entry());
                needs.add_enumerants(Op::Decorate, &operands);
            }
        }
        needs
    }

    fn has_capability(&self, capability: u32) -> bool {
        let mut listed = GRAMMAR_ONLY.iter().chain(PROSE.iter().flat_map(|&(listed, _)| listed));
        self.capabilities.contains(&capability) || !listed.any(|&it| it as u32 == capability)
    }

    fn add_instruction(&mut self, inst: Inst) {
        self.add_entry(inst.op.entry());
        self.asks_if_helper |= inst.op == Op::IsHelperInvocationEXT;
        self.decorations.extend(Some(inst.decorations).filter(|set| !set.is_empty()));
        for (capabilities, _) in PROSE.iter().filter(|(_, needs)| needs(inst)) {
            self.capabilities.extend(capabilities.iter().map(|&capability| capability as u32));
        }
        if matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            self.imports.insert(inst.arg(0));
            inst.literal(0)
                .and_then(|it| inst.set.find(it))
                .into_iter()
                .for_each(|it| self.add_entry(it));
        } else if inst.op.inputs().iter().any(|input| matches!(input.kind, Kind::Enum(_))) {
            let mut operands = Vec::new();
            weave(inst.op, inst.set, &vec![0; inst.args().len()], inst.literals(), &mut operands);
            self.add_enumerants(inst.op, &operands);
        }
    }

    fn add_enumerants(&mut self, op: Op, operands: &[u32]) {
        // The reader has walked these operands already, so this walk cannot fail.
        let _ = walk_operands(op, operands, Context::None, |kind, words| {
            let (Kind::Enum(enumeration), &[value]) = (kind, words) else { return };
            if enumeration.is_mask() {
                let bits = enumeration.entries().iter().filter(|bit| bit.value & value != 0);
                bits.for_each(|bit| self.add_entry(bit));
            } else if let Some(entry) = enumeration.find(value) {
                self.add_entry(entry);
            }
        });
    }

    fn add_entry(&mut self, entry: &Entry) {
        self.capabilities.extend(entry.capabilities);
        self.extensions.extend(entry.extensions);
    }

    fn add_extensions_of_capability(&mut self, capability: u32) {
        let entry = Enumeration::Capability.find(capability);
        self.extensions.extend(entry.map_or(&[][..], |entry| entry.extensions));
    }
}
