//! Which rules apply. The flags are spirv-val's, and every interface sets them through one table.

use crate::grammar::{TargetEnv, limits};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Adds the environment's own rules and its limit on the version.
    pub target_env: Option<TargetEnv>,
    /// Adds the rules that the passes do not rely on, so that the verdict is spirv-val's.
    pub is_full: bool,
    /// Adds the rules of order that spirv-val lets pass: `DebugSourceContinued` directly follows what
    /// it continues, and all parameters precede the first block.
    pub is_strict: bool,
    /// Tolerates what HLSL front ends leave for legalization. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// Leaves out the rules for the types of null constants and of instructions in blocks.
    pub tolerates_wrong_types: bool,
    /// Lets logical pointers be stored, loaded, selected and returned.
    pub relax_logical_pointer: bool,
    /// Lets a struct be stored through a pointer to another struct with the same members.
    pub relax_struct_store: bool,
    /// `VK_KHR_relaxed_block_layout`, which Vulkan 1.1 has whether or not this is set.
    pub relax_block_layout: bool,
    /// `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// The scalar rules for blocks in the `Workgroup` storage class.
    pub workgroup_scalar_block_layout: bool,
    pub skip_block_layout: bool,
    /// Lets `LocalSizeId` be used before Vulkan 1.3, as `VK_KHR_maintenance4` does.
    pub allow_local_size_id: bool,
    /// Lets any image instruction take an `Offset`, as `VK_KHR_maintenance8` does.
    pub allow_offset_texture_operand: bool,
    /// Lets the base of a bit instruction have any width, as `VK_KHR_maintenance9` does.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// The layout of each kind of descriptor in a descriptor heap, where it is known.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    pub image_descriptor_layout: Option<DescriptorLayout>,
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
    /// Replaces the universal limit on the id bound.
    pub max_id_bound: Option<u32>,
    pub limits: Limits,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
}

/// The most that a module may have of each thing. The defaults are the universal limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    pub struct_members: usize,
    pub struct_depth: u8,
    pub local_variables: usize,
    pub global_variables: usize,
    pub switch_branches: usize,
    pub function_args: usize,
    pub control_flow_nesting_depth: usize,
    pub access_chain_indexes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: limits::MAX_MEMBERS,
            struct_depth: limits::MAX_STRUCT_DEPTH,
            local_variables: limits::MAX_LOCAL_VARIABLES,
            global_variables: limits::MAX_GLOBAL_VARIABLES,
            switch_branches: limits::MAX_SWITCH_CASES,
            function_args: limits::MAX_PARAMETERS,
            control_flow_nesting_depth: limits::MAX_NESTING,
            access_chain_indexes: limits::MAX_INDEXES,
        }
    }
}

impl Options {
    pub fn with_right_types(&self) -> Self {
        Self { tolerates_wrong_types: false, ..self.clone() }
    }

    /// What to tell one who asks for every rule of an environment that is known only in part.
    pub fn shortfall(&self) -> Option<String> {
        let env =
            self.target_env.filter(|env| self.is_full && (env.is_opencl() || env.is_opengl()))?;
        Some(format!(
            "the check is partial: most of the rules that {env} adds to SPIR-V are left out"
        ))
    }

    /// Applies `--NAME` or `--NAME=VALUE`.
    pub fn apply(&mut self, flag: &str) -> Result<(), String> {
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let outcome = match (Flag::named(name), value) {
            (None, _) => Err("the validator has no such flag".to_owned()),
            (Some(Flag { value: None, .. }), Some(_)) => Err("it takes no value".to_owned()),
            (Some(Flag { value: Some(_), .. }), None) => Err("it needs a value".to_owned()),
            (Some(known), _) => (known.apply)(self, value.unwrap_or_default()),
        };
        outcome.map_err(|cause| format!("{flag}: {cause}"))
    }
}

#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Flag {
    /// With its dashes.
    pub name: &'static str,
    /// What the help calls its value, if it takes one.
    pub value: Option<&'static str>,
    pub help: &'static str,
    apply: fn(&mut Options, &str) -> Result<(), String>,
}

impl Flag {
    pub fn named(name: &str) -> Option<&'static Self> {
        FLAGS.iter().find(|flag| flag.name == name)
    }
}

macro_rules! switch {
    ($name:literal, $field:ident, $help:literal) => {
        Flag {
            name: $name,
            value: None,
            help: $help,
            apply: |options, _| {
                options.$field = true;
                Ok(())
            },
        }
    };
}

macro_rules! valued {
    ($name:literal, $value:literal, $($field:ident).+ = $parse:expr, $help:literal) => {
        Flag { name: $name, value: Some($value), help: $help, apply: |options, text| {
            options.$($field).+ = $parse(text)?.into();
            Ok(())
        } }
    };
}

#[rustfmt::skip]
pub static FLAGS: &[Flag] = &[
    switch!("--full", is_full, "Check all that spirv-val checks, not only what optimizing relies on"),
    switch!("--strict", is_strict,
        "Add the rules of order that spirv-val lets pass, such as that of DebugSourceContinued"),
    valued!("--target-env", "ENV", target_env = parsed::<TargetEnv>,
        "Add the rules of an environment, such as vulkan1.3"),
    switch!("--before-hlsl-legalization", before_hlsl_legalization,
        "Accept what HLSL front ends leave for legalization"),
    switch!("--relax-logical-pointer", relax_logical_pointer,
        "Let logical pointers be stored, loaded, selected and returned"),
    switch!("--relax-struct-store", relax_struct_store,
        "Let a struct be stored as another struct with the same members"),
    switch!("--relax-block-layout", relax_block_layout,
        "Lay out blocks as VK_KHR_relaxed_block_layout and Vulkan 1.1 allow"),
    switch!("--uniform-buffer-standard-layout", uniform_buffer_standard_layout,
        "Lay out uniform buffers as storage buffers are"),
    switch!("--scalar-block-layout", scalar_block_layout,
        "Lay out blocks as VK_EXT_scalar_block_layout allows"),
    switch!("--workgroup-scalar-block-layout", workgroup_scalar_block_layout,
        "Use the scalar layout for blocks in the Workgroup storage class"),
    switch!("--skip-block-layout", skip_block_layout, "Do not check the layout of blocks"),
    switch!("--allow-localsizeid", allow_local_size_id,
        "Accept the execution mode LocalSizeId before Vulkan 1.3"),
    switch!("--allow-offset-texture-operand", allow_offset_texture_operand,
        "Accept the image operand Offset outside gathers in Vulkan"),
    switch!("--allow-vulkan-32-bit-bitwise", allow_vulkan_32_bit_bitwise,
        "Accept bit instructions on integers of any width in Vulkan"),
    valued!("--buffer-descriptor-layout", "SIZE:ALIGN", buffer_descriptor_layout = layout,
        "The bytes of a buffer or an acceleration structure in a descriptor heap"),
    valued!("--image-descriptor-layout", "SIZE:ALIGN", image_descriptor_layout = layout,
        "The bytes of an image in a descriptor heap"),
    valued!("--sampler-descriptor-layout", "SIZE:ALIGN", sampler_descriptor_layout = layout,
        "The bytes of a sampler in a descriptor heap"),
    valued!("--tensor-descriptor-layout", "SIZE:ALIGN", tensor_descriptor_layout = layout,
        "The bytes of a tensor in a descriptor heap"),
    valued!("--max-id-bound", "N", max_id_bound = parsed::<u32>,
        "The highest id bound, in place of 4194303"),
    valued!("--max-struct-members", "N", limits.struct_members = parsed::<usize>,
        "The most members of a struct, in place of 16383"),
    valued!("--max-struct-depth", "N", limits.struct_depth = struct_depth,
        "The deepest nesting of structs, up to 255"),
    valued!("--max-local-variables", "N", limits.local_variables = parsed::<usize>,
        "The most variables of a function, in place of 524287"),
    valued!("--max-global-variables", "N", limits.global_variables = parsed::<usize>,
        "The most global variables, in place of 65535"),
    valued!("--max-switch-branches", "N", limits.switch_branches = parsed::<usize>,
        "The most cases of a switch, in place of 16383"),
    valued!("--max-function-args", "N", limits.function_args = parsed::<usize>,
        "The most parameters of a function, in place of 255"),
    valued!("--max-control-flow-nesting-depth", "N", limits.control_flow_nesting_depth = parsed::<usize>,
        "The deepest nesting of control flow, in place of 1023"),
    valued!("--max-access-chain-indexes", "N", limits.access_chain_indexes = parsed::<usize>,
        "The most indexes of an access chain, in place of 255"),
];

fn parsed<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|cause: T::Err| cause.to_string())
}

/// A type holds its depth in a byte, so deeper structs are past a limit whatever is asked for.
fn struct_depth(text: &str) -> Result<u8, String> {
    Ok(parsed::<u32>(text)?.try_into().unwrap_or(u8::MAX))
}

fn layout(text: &str) -> Result<DescriptorLayout, String> {
    let (size, alignment) = text.split_once(':').ok_or("it takes SIZE:ALIGN, such as 32:16")?;
    let positive = |text| parsed::<std::num::NonZeroU32>(text).map(u32::from);
    Ok(DescriptorLayout { size: positive(size)?, alignment: positive(alignment)? })
}
