//! Capabilities, extensions and versions: which opcodes and enumerants a module may use.

use std::fmt;

use super::Invalid;
use super::error::Check;
use crate::grammar::spirv::{AddressingModel, BuiltIn, Capability, Decoration};
use crate::grammar::{Entry, Enumeration, Op, OperandError, TargetEnv, Version};
use crate::hash::HashSet;

/// Above every capability that the grammar knows.
const CAPABILITY_LIMIT: usize = 1 << 14;

pub struct Features {
    pub version: Version,
    pub addressing: AddressingModel,
    /// The width of a bindless image or sampler.
    pub handle_bits: u32,
    capabilities: [u64; CAPABILITY_LIMIT / 64],
    extensions: HashSet<Vec<u8>>,
}

impl Features {
    pub fn new(version: Version) -> Self {
        Self {
            version,
            addressing: AddressingModel::Logical,
            handle_bits: 0,
            capabilities: [0; _],
            extensions: HashSet::default(),
        }
    }

    #[inline]
    pub fn has(&self, capability: u32) -> bool {
        let word = self.capabilities.get(capability as usize / 64);
        word.is_some_and(|word| word >> (capability % 64) & 1 != 0)
    }

    pub fn has_named(&self, capability: &str) -> bool {
        let mut entries = Enumeration::Capability.entries().iter().rev();
        let entry = entries.find(|entry| entry.name == capability);
        self.has(entry.expect("the grammar has the capability").value)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name.as_bytes())
    }

    /// Adds the capability and all that it implies.
    pub fn add_capability(&mut self, capability: u32) -> Check {
        let entry = find(Enumeration::Capability, capability)?;
        self.capabilities[capability as usize / 64] |= 1 << (capability % 64);
        entry.capabilities.iter().try_for_each(|&implied| self.add_capability(implied))
    }

    pub fn add_extension(&mut self, name: Vec<u8>) {
        self.extensions.insert(name);
    }

    /// Vulkan takes the capabilities of shaders that its version of SPIR-V has in the core, and
    /// those of any extension that the module declares.
    pub fn allow_in_vulkan(&self, capability: u32, env: TargetEnv) -> Check {
        use Capability::*;
        let entry = find(Enumeration::Capability, capability)?;
        let is_foreign = matches!(
            Capability::from_u32(capability),
            Some(
                Addresses
                    | Linkage
                    | Kernel
                    | Vector16
                    | Float16Buffer
                    | ImageBasic
                    | ImageReadWrite
                    | ImageMipmap
                    | Pipes
                    | Groups
                    | DeviceEnqueue
                    | LiteralSampler
                    | AtomicStorage
                    | ImageRect
                    | SampledRect
                    | GenericPointer
                    | SubgroupDispatch
                    | NamedBarrier
                    | PipeStorage
                    | UniformDecoration
            )
        );
        let since = Version::v1(core_since(Enumeration::Capability, entry));
        // spirv-val has no list for Vulkan 1.1 with SPIR-V 1.4.
        let is_allowed = env.max_version() == Version::v1(4)
            || (!is_foreign && since <= env.max_version())
            || entry.extensions.iter().any(|name| self.has_extension(name));
        ensure!(
            is_allowed,
            vuid: "VkShaderModuleCreateInfo-pCode-08739",
            "{env} does not allow the capability {}",
            entry.name
        );
        Ok(())
    }

    pub fn allow_opcode(&self, op: Op) -> Check {
        let (entry, name) = (op.entry(), op.name());
        let (first, last) = match op {
            Op::LessOrGreater => (0, 5),
            Op::AtomicCompareExchangeWeak => (0, 3),
            Op::ModuleProcessed => (1, 6),
            Op::ExecutionModeId | Op::DecorateId => (2, 6),
            Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual => (4, 6),
            Op::DecorateString | Op::MemberDecorateString => (4, 6),
            Op::TerminateInvocation => (6, 6),
            Op::ExtInstWithForwardRefsKHR => (NEVER, 6),
            _ => (0, 6),
        };
        ensure!(self.version <= Version::v1(last), "Op{name} was removed after SPIR-V 1.{last}");
        // This extension lends the group instructions to shaders.
        let is_lent = entry.capabilities == [Capability::Groups as u32]
            && self.has_extension("SPV_AMD_shader_ballot");
        if !is_lent {
            self.need_capability(format_args!("Op{name}"), entry)?;
        }
        self.need_version(format_args!("Op{name}"), entry, first)
    }

    /// Checks an enumerant, or each bit of a mask.
    #[inline]
    pub fn allow_operand(&self, enumeration: Enumeration, mut value: u32) -> Check {
        if !enumeration.is_mask() {
            return self.allow_enumerant(enumeration, value);
        }
        while value != 0 {
            self.allow_enumerant(enumeration, 1 << value.trailing_zeros())?;
            value &= value - 1;
        }
        Ok(())
    }

    fn allow_enumerant(&self, enumeration: Enumeration, value: u32) -> Check {
        let entry = find(enumeration, value)?;
        if self.is_exempt(enumeration, value) {
            return Ok(());
        }
        let what = format_args!("{enumeration:?} {}", entry.name);
        if enumeration != Enumeration::Capability {
            self.need_capability(what, entry)?;
        }
        if enumeration == Enumeration::Decoration && value == Decoration::BufferBlock as u32 {
            ensure!(self.version <= Version::v1(3), "{what} was removed after SPIR-V 1.3");
        }
        self.need_version(what, entry, core_since(enumeration, entry))
    }

    fn is_exempt(&self, enumeration: Enumeration, value: u32) -> bool {
        match enumeration {
            // Front ends declare these in gl_PerVertex whether or not the shader uses them.
            Enumeration::BuiltIn => matches!(
                BuiltIn::from_u32(value),
                Some(BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
            ),
            // glslang writes this hint without its capability.
            Enumeration::LoopControl => {
                enumeration.find(value).is_some_and(|entry| entry.name == "MultipleWaitQueuesQCOM")
            }
            Enumeration::GroupOperation => self.has_extension("SPV_AMD_shader_ballot"),
            _ => false,
        }
    }

    #[inline]
    fn need_capability(&self, what: fmt::Arguments, entry: &Entry) -> Check {
        if entry.capabilities.is_empty() || entry.capabilities.iter().any(|&one| self.has(one)) {
            return Ok(());
        }
        let entries = entry.capabilities.iter().filter_map(|&c| Enumeration::Capability.find(c));
        let names: Vec<_> = entries.map(|entry| entry.name).collect();
        fail!("{what} needs the capability {}", names.join(" or "))
    }

    #[inline]
    fn need_version(&self, what: fmt::Arguments, entry: &Entry, minor: u32) -> Check {
        if self.version >= Version::v1(minor)
            || entry.extensions.iter().any(|name| self.has_extension(name))
        {
            return Ok(());
        }
        let version = (minor != NEVER).then(|| format!("SPIR-V 1.{minor}"));
        let extensions = entry.extensions.iter().map(|name| format!("the extension {name}"));
        fail!(
            "{what} needs {}",
            version.into_iter().chain(extensions).collect::<Vec<_>>().join(" or ")
        )
    }
}

#[inline]
fn find(enumeration: Enumeration, value: u32) -> Check<&'static Entry> {
    enumeration.find(value).ok_or_else(|| {
        Invalid::unknown(format_args!("{}", OperandError::UnknownEnumerant(enumeration, value)))
    })
}

/// The minor version of what only an extension provides.
const NEVER: u32 = 0xff;

/// The minor version that made an enumerant part of the core, which the grammar tables omit.
fn core_since(enumeration: Enumeration, entry: &Entry) -> u32 {
    use Enumeration::*;
    match (enumeration, entry.value) {
        (Capability, 18) => 0,
        (Capability, 58..=60) | (LoopControl, 4 | 8) | (ExecutionMode, 33..=36) => 1,
        (Decoration, 45) => 1,
        (ExecutionMode, 37..=39) | (Decoration, 46 | 47) => 2,
        (Capability, 61..=68 | 4427 | 4433..=4437 | 4439 | 4441 | 4442) => 3,
        (BuiltIn, 4416..=4420 | 4424..=4426 | 4438 | 4440) => 3,
        (StorageClass, 12) | (GroupOperation, 3) => 3,
        (Capability, 4464..=4468) | (ExecutionMode, 4459..=4463) | (StorageClass, 5402) => 4,
        (ImageOperands, 0x1000 | 0x2000) | (LoopControl, 0x10..=0x100) => 4,
        (Decoration, 27 | 4469 | 4470 | 5634 | 5635) => 4,
        (Capability, 69 | 70 | 4448..=4450 | 5301..=5312 | 5345..=5347) => 5,
        (ImageOperands, 0x100..=0x800) | (MemoryAccess, 8..=0x20) => 5,
        (AddressingModel, 5348) | (MemoryModel, 3) | (StorageClass, 5349) => 5,
        (Decoration, 5300 | 5355 | 5356) => 5,
        (Capability, 71 | 5379 | 6016..=6019) | (ImageOperands, 0x4000) => 6,
        (PackedVectorFormat, 0) => 6,
        _ if entry.extensions.is_empty() => 0,
        _ => NEVER,
    }
}
